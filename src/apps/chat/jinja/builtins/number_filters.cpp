#include "apps/chat/jinja/builtins/number_filters.h"

#include <cmath>

#include "apps/chat/jinja/builtins/arithmetic.h"
#include "apps/chat/jinja/values/numerals.h"
#include "apps/chat/jinja/values/unicode.h"
#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

/// Without the white space around it.
std::string numeral_in(const Value& string) {
  const TextView text = stripped(string.text(), Side::kBoth);
  for (const Char character : text) {
    if (character.code > '9' && is_decimal(character.code)) {
      fail("reading digits other than 0 to 9 is not supported");
    }
  }
  return encode(lower_cased(text));
}

std::optional<double> float_in(const Value& value) {
  if (value.is(Kind::kUndefined) || value.is_number()) return value.number();
  return value.is(Kind::kString) ? read_float(numeral_in(value)) : std::nullopt;
}

Value float_filter(const Value& subject, const Arguments& arguments) {
  const auto [otherwise] = arguments.bind(0, "default");
  const std::optional<double> number = float_in(subject);
  if (!number) return otherwise.value_or(Value::real(0));
  return Value::real(*number).marked(subject.is_from_data());
}

std::optional<std::int64_t> integer_in(const Value& value, const Argument& base) {
  if (value.is_whole()) return value.whole();
  if (value.is(Kind::kString)) {
    const std::int64_t radix = whole_or(base, 10);
    if (radix < 2 || radix > 36) fail("the base {} is not supported", radix);
    if (const auto whole = read_integer(numeral_in(value), static_cast<int>(radix))) return whole;
  }
  const std::optional<double> number = float_in(value);
  if (!number || std::isnan(*number)) return std::nullopt;
  if (std::isinf(*number) && value.is(Kind::kString)) return std::nullopt;
  return truncated(*number);
}

Value int_filter(const Value& subject, const Arguments& arguments) {
  const auto [otherwise, base] = arguments.bind(0, "default", "base");
  const std::optional<std::int64_t> number = integer_in(subject, base);
  if (!number) return otherwise.value_or(Value::integer(0));
  return Value::integer(*number).marked(subject.is_from_data());
}

Value abs_filter(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return std::signbit(subject.number()) ? negated(subject) : negated(negated(subject));
}

Value rounded(const Value& value, std::int64_t digits, const std::string& method) {
  if (method == "common") {
    if (value.is_whole()) return Value::integer(value.whole());
    // Printing rounds the exact value, where scaling would round twice.
    return Value::real(read_float(fmt::format("{:.{}f}", value.number(), digits)).value());
  }
  if (method != "ceil" && method != "floor") fail("the method must be common, ceil or floor");
  if (value.is_whole()) return Value::real(value.number());
  const double scale = std::pow(10.0, static_cast<double>(digits));
  const double scaled = value.number() * scale;
  const std::int64_t whole = truncated(method == "ceil" ? std::ceil(scaled) : std::floor(scaled));
  return Value::real(static_cast<double>(whole) / scale);
}

Value round_filter(const Value& subject, const Arguments& arguments) {
  const auto [precision, method] = arguments.bind(0, "precision", "method");
  const std::int64_t digits = whole_or(precision, 0);
  if (digits < 0 || digits > 22) fail("rounding to {} digits is not supported", digits);
  return rounded(subject, digits, method ? encode(method->text()) : "common")
      .marked(subject.is_from_data());
}

constexpr NamedBuiltin kNumberFilters[] = {
    {"abs", abs_filter}, {"float", float_filter}, {"int", int_filter}, {"round", round_filter}};

}  // namespace

std::span<const NamedBuiltin> number_filters() { return kNumberFilters; }

}  // namespace dojo::chat::jinja
