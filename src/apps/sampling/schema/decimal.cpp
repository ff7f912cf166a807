#include "apps/sampling/schema/decimal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace dojo::sampling {
namespace {

Decimal without_outer_zeros(Decimal number) {
  const std::size_t first = number.digits.find_first_not_of('0');
  if (first == std::string::npos) return {};
  number.digits = number.digits.substr(first, number.digits.find_last_not_of('0') + 1 - first);
  number.point -= static_cast<int>(first);
  return number;
}

}  // namespace

Decimal Decimal::of_digits(std::string_view whole, std::string_view fraction) {
  return without_outer_zeros(
      {.digits = std::string(whole).append(fraction), .point = static_cast<int>(whole.size())});
}

Decimal Decimal::of_text(std::string_view text) {
  if (text.starts_with('-')) return -of_text(text.substr(1));
  if (const std::size_t mark = text.find('e'); mark != std::string_view::npos) {
    return of_text(text.substr(0, mark)).shifted(std::stoi(std::string(text.substr(mark + 1))));
  }
  const std::size_t dot = text.find('.');
  return of_digits(text.substr(0, dot), dot == std::string_view::npos ? "" : text.substr(dot + 1));
}

Decimal Decimal::of(double value) {
  const bool is_sparse = std::abs(value) >= 0x1p53;
  return of_text(is_sparse ? fmt::format("{:.0f}", value) : fmt::format("{}", value));
}

Decimal Decimal::operator-() const { return {!is_negative && !digits.empty(), digits, point}; }

Decimal Decimal::shifted(int places) const {
  return {is_negative, digits, digits.empty() ? 0 : point + places};
}

Decimal Decimal::truncated(int fraction_digits) const {
  const auto kept = static_cast<std::size_t>(std::max(point + fraction_digits, 0));
  return without_outer_zeros({is_negative, digits.substr(0, kept), point});
}

int Decimal::fraction_digits() const {
  return std::max(static_cast<int>(digits.size()) - point, 0);
}

std::strong_ordering Decimal::operator<=>(const Decimal& other) const {
  if (is_negative != other.is_negative) return other.is_negative <=> is_negative;
  const auto magnitude = [](const Decimal& number) {
    return std::tuple(!number.digits.empty(), number.point, std::string_view(number.digits));
  };
  return is_negative ? magnitude(other) <=> magnitude(*this)
                     : magnitude(*this) <=> magnitude(other);
}

}  // namespace dojo::sampling
