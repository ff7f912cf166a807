#include "apps/sampling/schema/numbers.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "apps/sampling/text/characters.h"

namespace dojo::sampling {
namespace {

/// A double holds every integer of this many digits, so up to here rounding cannot cross a bound.
constexpr int kExactDigits = 15;
constexpr std::size_t kMostExponentDigits = 3;
/// Beyond this a double would overflow, or lose digits.
constexpr int kLargestPoint = 307;

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_decimal_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// The character that was taken, or 0.
char take_one_of(std::string_view& text, std::string_view characters) {
  if (text.empty() || characters.find(text.front()) == std::string_view::npos) return 0;
  const char taken = text.front();
  text.remove_prefix(1);
  return taken;
}

Decimal rounded_to_double(const Decimal& magnitude) {
  const std::string text = "0." + magnitude.digits + "e" + std::to_string(magnitude.point);
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return Decimal::of(value);
}

}  // namespace

Interval Interval::within(const Interval& other) const {
  const bool is_other_lower = !most || (other.most && other.most < most);
  return {std::max(least, other.least), is_other_lower ? other.most : most};
}

Interval Interval::operator-() const {
  Interval negated;
  if (most) negated.least = -*most;
  if (least) negated.most = -*least;
  return negated;
}

bool Interval::contains(const Decimal& number) const {
  return (!least || *least <= number) && (!most || number <= *most);
}

/// Of the beginning of a number's text.
struct NumberRule::Parts {
  explicit Parts(std::string_view text) {
    is_negative = take_one_of(text, "-") != 0;
    whole = take_digits(text);
    has_point = !whole.empty() && take_one_of(text, ".") != 0;
    fraction = take_digits(text);
    has_exponent = !last_digits().empty() && take_one_of(text, "eE") != 0;
    if (has_exponent) exponent_sign = take_one_of(text, "+-");
    exponent = take_digits(text);
    is_well_formed = text.empty() && (whole.size() == 1 || !whole.starts_with('0'));
  }

  std::string_view last_digits() const {
    if (has_exponent) return exponent;
    return has_point ? fraction : whole;
  }

  bool is_negative = false;
  std::string_view whole;
  bool has_point = false;
  std::string_view fraction;
  bool has_exponent = false;
  char exponent_sign = 0;
  std::string_view exponent;
  bool is_well_formed = false;
};

NumberRule::NumberRule(Interval interval, bool is_integer)
    : interval_(std::move(interval)), negated_(-interval_), is_integer_(is_integer) {
  if (is_satisfiable()) return;
  // All of the interval may be too large or too small for the usual number of digits.
  for (const std::optional<Decimal>& bound : {interval_.least, interval_.most}) {
    if (!bound) continue;
    most_whole_digits_ = std::max<int>(static_cast<int>(most_whole_digits_), bound->point + 1);
    most_fraction_digits_ = std::max(most_fraction_digits_, bound->fraction_digits());
  }
}

bool NumberRule::is_satisfiable() const {
  return std::ranges::any_of(std::string_view("0123456789-"),
                             [&](char first) { return could_begin_with({&first, 1}); });
}

const Interval& NumberRule::magnitudes(const Parts& parts) const {
  return parts.is_negative ? negated_ : interval_;
}

int NumberRule::fraction_digits_after(std::size_t whole_digits) const {
  return is_integer_ || whole_digits > kExactDigits ? 0 : most_fraction_digits_;
}

bool NumberRule::could_begin_with(std::string_view text) const {
  if (text == "-") {
    // Where zero is the least, a minus sign could lead only to -0.
    if (interval_.least && !interval_.least->is_negative) return false;
    return std::ranges::any_of(std::string_view("0123456789"), [&](char digit) {
      return could_begin_with(std::string{'-', digit});
    });
  }
  Parts parts(text);
  if (!parts.is_well_formed) return false;
  if (!parts.has_exponent) return could_reach(parts);
  if (is_integer_) return false;
  if (could_reach_with_exponent(parts, std::string(parts.exponent))) return true;
  if (parts.exponent_sign != 0 || !parts.exponent.empty()) return false;
  parts.exponent_sign = '-';
  return could_reach_with_exponent(parts, "");
}

bool NumberRule::could_reach(const Parts& parts) const {
  const bool is_whole_known = parts.has_point || parts.whole == "0";
  const std::size_t most_digits = is_whole_known ? parts.whole.size() : most_whole_digits_;
  // For each length of the whole part, what can follow runs from all zeros to all nines.
  for (std::size_t digits = parts.whole.size(); digits <= most_digits; ++digits) {
    const int places = fraction_digits_after(digits);
    if (parts.has_point && std::max<int>(parts.fraction.size(), 1) > places) return false;
    const std::size_t missing = digits - parts.whole.size();
    const std::string nines(missing + places - parts.fraction.size(), '9');
    const Interval written{
        Decimal::of_digits(parts.whole, parts.fraction).shifted(missing),
        Decimal::of_digits(parts.whole, std::string(parts.fraction) + nines).shifted(missing)};
    const Interval common = written.within(magnitudes(parts));
    if (!common.most->is_negative && *common.least <= common.most->truncated(places)) return true;
    if (*written.least > *common.most) return false;
  }
  return false;
}

bool NumberRule::could_reach_with_exponent(const Parts& parts, std::string exponent) const {
  if (exponent.size() > kMostExponentDigits) return false;
  if (!exponent.empty() && accepts_exponent(parts, exponent)) return true;
  if (exponent.size() == kMostExponentDigits) return false;
  for (exponent += '0'; exponent.back() <= '9'; ++exponent.back()) {
    if (could_reach_with_exponent(parts, exponent)) return true;
  }
  return false;
}

bool NumberRule::accepts_exponent(const Parts& parts, std::string_view exponent) const {
  const int places = std::stoi(std::string(exponent)) * (parts.exponent_sign == '-' ? -1 : 1);
  const Decimal magnitude = Decimal::of_digits(parts.whole, parts.fraction).shifted(places);
  if (std::abs(magnitude.point) > kLargestPoint) return false;
  if (!magnitudes(parts).contains(magnitude)) return false;
  return magnitude.point <= kExactDigits ||
         magnitudes(parts).contains(rounded_to_double(magnitude));
}

bool NumberRule::accepts(std::string_view text) const {
  const Parts parts(text);
  if (parts.last_digits().empty()) return false;
  if (parts.has_exponent) return accepts_exponent(parts, parts.exponent);
  return magnitudes(parts).contains(Decimal::of_digits(parts.whole, parts.fraction));
}

}  // namespace dojo::sampling
