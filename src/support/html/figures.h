// Numbers as the page words them.
#pragma once

#include <string>
#include <string_view>

namespace dojo::report {

/// To three significant digits, and with no exponent: `0.0123`, `4.5`, `1230`.
std::string rounded(double value);
/// `12.3 ms`.
std::string duration(double seconds);
/// `4.5 GB/s`, with a prefix that suits the value.
std::string amount(double value, std::string_view unit);

}  // namespace dojo::report
