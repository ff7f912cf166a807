#include "apps/chat/jinja/builtins/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "apps/chat/jinja/builtins/format.h"
#include "apps/chat/jinja/values/print.h"
#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

std::int64_t checked_product(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) fail_as_too_large();
  return product;
}

std::int64_t whole_power(std::int64_t base, std::int64_t exponent) {
  std::int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = checked_product(result, base);
    if (exponent > 1) base = checked_product(base, base);
  }
  return result;
}

std::int64_t whole_result(std::string_view symbol, std::int64_t left, std::int64_t right) {
  if (symbol == "*") return checked_product(left, right);
  if (symbol == "**") return whole_power(left, right);
  if (symbol == "+" || symbol == "-") {
    std::int64_t result = 0;
    const bool overflows = symbol == "+" ? __builtin_add_overflow(left, right, &result)
                                         : __builtin_sub_overflow(left, right, &result);
    if (overflows) fail_as_too_large();
    return result;
  }
  if (right == 0) fail("division by zero");
  if (right == -1) return symbol == "%" ? 0 : checked_product(left, -1);
  // C++ rounds towards zero, and Python down.
  const bool was_rounded_up = left % right != 0 && (left < 0) != (right < 0);
  if (symbol == "%") return left % right + (was_rounded_up ? right : 0);
  return left / right - (was_rounded_up ? 1 : 0);
}

double float_power(double base, double exponent) {
  const double result = std::pow(base, exponent);
  if (!std::isfinite(result) && std::isfinite(base) && std::isfinite(exponent)) {
    fail("{} ** {} is not a finite real number", base, exponent);
  }
  return result;
}

double float_result(std::string_view symbol, double left, double right) {
  if (symbol == "+") return left + right;
  if (symbol == "-") return left - right;
  if (symbol == "*") return left * right;
  if (symbol == "**") return float_power(left, right);
  if (right == 0) fail("division by zero");
  if (symbol == "/") return left / right;
  const double remainder = std::fmod(left, right);
  const bool was_rounded_up = remainder != 0 && (remainder < 0) != (right < 0);
  if (symbol == "%") return was_rounded_up ? remainder + right : std::copysign(remainder, right);
  const double quotient = std::round((left - remainder) / right) - (was_rounded_up ? 1 : 0);
  return quotient == 0 ? std::copysign(0.0, left / right) : quotient;
}

Value number_result(std::string_view symbol, const Value& left, const Value& right) {
  const bool has_fraction = symbol == "/" || (symbol == "**" && right.number() < 0);
  if (left.is_whole() && right.is_whole() && !has_fraction) {
    return Value::integer(whole_result(symbol, left.whole(), right.whole()));
  }
  const bool is_inexact = std::max(std::abs(left.number()), std::abs(right.number())) >= 0x1p53;
  if (symbol == "/" && left.is_whole() && right.is_whole() && is_inexact) {
    fail("'/' on integers beyond 53 bits is not supported");
  }
  return Value::real(float_result(symbol, left.number(), right.number()));
}

bool is_joinable(const Value& value) { return value.is_sequence() && !value.is(Kind::kRange); }

Value sequence_sum(const Value& left, const Value& right) {
  if (left.is_markup() || right.is_markup()) {
    return html_escaped(left).followed_by(html_escaped(right)).as_markup();
  }
  if (left.is(Kind::kString)) return left.followed_by(right);
  List items;
  items.reserve(left.items().size() + right.items().size());
  items.insert(items.end(), left.items().begin(), left.items().end());
  items.insert(items.end(), right.items().begin(), right.items().end());
  return Value::list(std::move(items), left.kind());
}

Value sequence_product(const Value& sequence, std::int64_t times) {
  if (sequence.is(Kind::kString)) {
    return Value::string(repeated(sequence.text(), times)).as_markup(sequence.is_markup());
  }
  List items;
  for (std::int64_t done = 0; done < times && sequence.is_true(); ++done) {
    items.insert(items.end(), sequence.items().begin(), sequence.items().end());
  }
  return Value::list(std::move(items), sequence.kind());
}

}  // namespace

Value apply_operator(std::string_view symbol, const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) {
    return number_result(symbol, left, right).marked(left.is_from_data() || right.is_from_data());
  }
  if (symbol == "+" && is_joinable(left) && left.kind() == right.kind()) {
    return sequence_sum(left, right);
  }
  if (symbol == "*" && is_joinable(left)) return sequence_product(left, right.whole());
  if (symbol == "*" && is_joinable(right)) return sequence_product(right, left.whole());
  if (symbol == "%" && left.is(Kind::kString)) return format_with_percents(left, right);
  fail("'{}' cannot take {} and {}", symbol, left.description(), right.description());
}

Value negated(const Value& value) {
  const Value result = value.is_whole() ? Value::integer(checked_product(value.whole(), -1))
                                        : Value::real(-value.number());
  return result.marked(value.is_from_data());
}

std::int64_t truncated(double number) {
  if (!(number >= -0x1p63 && number < 0x1p63)) fail_as_too_large();
  return static_cast<std::int64_t>(number);
}

}  // namespace dojo::chat::jinja
