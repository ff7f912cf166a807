// The filters that make text.
#pragma once

#include "apps/chat/jinja/values/arguments.h"

namespace dojo::chat::jinja {

std::span<const NamedBuiltin> text_filters();

}  // namespace dojo::chat::jinja
