// Reading numbers as Python's `int` and `float` do, from text in lower case.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace dojo::chat::jinja {

/// Nothing if it is no integer. Fails if it is too large.
std::optional<std::int64_t> read_integer(std::string_view text, int base);
std::optional<double> read_float(std::string_view text);

}  // namespace dojo::chat::jinja
