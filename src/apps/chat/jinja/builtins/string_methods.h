// The methods of Python's strings.
#pragma once

#include "apps/chat/jinja/values/arguments.h"

namespace dojo::chat::jinja {

std::span<const NamedBuiltin> string_methods();

}  // namespace dojo::chat::jinja
