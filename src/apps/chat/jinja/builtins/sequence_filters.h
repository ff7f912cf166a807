// The filters that go through a value's items.
#pragma once

#include "apps/chat/jinja/values/arguments.h"

namespace dojo::chat::jinja {

std::span<const NamedBuiltin> sequence_filters();

}  // namespace dojo::chat::jinja
