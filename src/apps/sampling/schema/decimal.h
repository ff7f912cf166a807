// Exact decimal numbers, to compare what is being written with a schema's bounds.
#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace dojo::sampling {

/// 0.DIGITS times 10 to the power of `point`.
struct Decimal {
  /// Zero is not negative, and has no digits.
  bool is_negative = false;
  /// With no zero at either end.
  std::string digits;
  int point = 0;

  static Decimal of_digits(std::string_view whole, std::string_view fraction);
  /// As in `-12.5e3`.
  static Decimal of_text(std::string_view text);
  /// The shortest that reads back as the value, or where doubles are integers, that integer.
  static Decimal of(double value);

  Decimal operator-() const;
  /// Times a power of ten.
  Decimal shifted(int places) const;
  /// Towards zero.
  Decimal truncated(int fraction_digits) const;
  int fraction_digits() const;

  bool operator==(const Decimal&) const = default;
  std::strong_ordering operator<=>(const Decimal& other) const;
};

}  // namespace dojo::sampling
