// The escapes of a string in a template.
#pragma once

#include <string>
#include <string_view>

#include "support/error.h"

namespace dojo::chat::jinja {

/// `body` is what stands between the quotes: valid UTF-8, with no lone backslash at its end.
std::string unescaped(std::string_view body, Location location);

}  // namespace dojo::chat::jinja
