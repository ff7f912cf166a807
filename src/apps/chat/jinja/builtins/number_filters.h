// The filters that make numbers.
#pragma once

#include "apps/chat/jinja/values/arguments.h"

namespace dojo::chat::jinja {

std::span<const NamedBuiltin> number_filters();

}  // namespace dojo::chat::jinja
