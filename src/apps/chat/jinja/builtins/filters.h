// What may follow a `|`.
#pragma once

#include "apps/chat/jinja/values/arguments.h"

namespace dojo::chat::jinja {

/// Fails if there is none.
const NamedBuiltin& filter_named(std::string_view name);

}  // namespace dojo::chat::jinja
