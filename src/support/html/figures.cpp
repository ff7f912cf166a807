#include "support/html/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace dojo::report {
namespace {

/// `units` rise by thousands, and `value` is in the first.
template <std::size_t N>
std::string in_best_unit(double value, const std::array<std::string_view, N>& units) {
  std::size_t unit = 0;
  for (; unit + 1 < N && value >= 999.5; ++unit) {
    value /= 1000;
  }
  return fmt::format("{}\u00a0{}", rounded(value), units[unit]);
}

}  // namespace

std::string rounded(double value) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  const int decimals = std::max(0, 2 - static_cast<int>(std::floor(std::log10(std::abs(value)))));
  std::string text = fmt::format("{:.{}f}", value, decimals);
  if (decimals > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string duration(double seconds) {
  return in_best_unit<4>(seconds * 1e9, {"ns", "µs", "ms", "s"});
}

std::string amount(double value, std::string_view unit) {
  return in_best_unit<5>(value, {"", "k", "M", "G", "T"}).append(unit);
}

}  // namespace dojo::report
