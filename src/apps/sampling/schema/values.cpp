#include "apps/sampling/schema/values.h"

#include <cmath>

#include "support/text.h"

namespace dojo::sampling {
namespace {

constexpr std::size_t kLargestSchema = std::size_t{1} << 20;
constexpr int kDeepestSchema = 128;
/// The parser looks through an object's keys for each that it adds.
constexpr std::size_t kMostKeys = 10'000;
constexpr double kLargestCount = 1e9;

Decimal decimal_of(const Json& number) {
  if (number.is_number_float()) return Decimal::of(number.get<double>());
  return Decimal::of_text(number.dump());
}

/// The next number up or down that a validator can tell from this one.
Decimal neighbour_of(const Json& number, bool is_up) {
  const double value = number.get<double>();
  // Here doubles have gaps that 64-bit integers fill.
  if (std::abs(value) >= 0x1p53 && std::abs(value) <= 0x1p64) {
    const __int128 whole = number.is_number_float()      ? static_cast<__int128>(value)
                           : number.is_number_unsigned() ? __int128{number.get<std::uint64_t>()}
                                                         : number.get<std::int64_t>();
    return Decimal::of_text(fmt::format("{}", whole + (is_up ? 1 : -1)));
  }
  const double largest = std::numeric_limits<double>::max();
  if (value == (is_up ? largest : -largest)) fail("it is too large");
  return Decimal::of(std::nextafter(value, is_up ? largest : -largest));
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool is_escape = text.size() > 2 && text[0] == '%' && hexadecimal_digit(text[1]) &&
                           hexadecimal_digit(text[2]);
    if (!is_escape) {
      decoded += text[0];
      continue;
    }
    decoded += static_cast<char>(*hexadecimal_digit(text[1]) * 16 + *hexadecimal_digit(text[2]));
    text.remove_prefix(2);
  }
  return decoded;
}

/// Checks the text and its limits, and builds nothing.
class SchemaLimits : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_array(std::size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }

  bool number_float(number_float_t, const string_t& text) override {
    const bool is_rounded_integer = text.find_first_not_of("-0123456789") == std::string::npos;
    if (is_rounded_integer) fail("the integer {} does not fit in 64 bits", printable(text));
    return true;
  }

  bool start_object(std::size_t) override {
    if (keys_.size() == kDeepestSchema) fail("it is nested more than {} deep", kDeepestSchema);
    keys_.push_back(0);
    return true;
  }

  bool key(string_t&) override {
    if (++keys_.back() > kMostKeys) fail("it has an object of more than {} keys", kMostKeys);
    return true;
  }

  bool end_object() override {
    keys_.pop_back();
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    // Its message starts with a code in brackets, and may end with bytes that are not UTF-8.
    const std::string message = error.what();
    const std::size_t start = message.find("] ") + 2;
    fail("it is not JSON: {}", printable(message.substr(start, message.find("; last") - start)));
  }

 private:
  std::vector<std::size_t> keys_;
};

}  // namespace

Json parse_schema_json(std::string_view text) {
  if (text.size() > kLargestSchema) fail("it is larger than {} bytes", kLargestSchema);
  SchemaLimits limits;
  Json::sax_parse(text, &limits);
  return Json::parse(text);
}

std::string pointer_step(const std::string& key) {
  return printable((Json::json_pointer() / key).to_string());
}

std::vector<std::string> keys_of_reference(const std::string& reference) {
  if (reference != "#" && !reference.starts_with("#/")) {
    fail("{} is not supported: a reference must be '#' or start with '#/'", in_quotes(reference));
  }
  std::vector<std::string> keys;
  try {
    Json::json_pointer pointer(percent_decoded(reference).substr(1));
    for (; !pointer.empty(); pointer.pop_back()) {
      keys.push_back(pointer.back());
    }
  } catch (const Json::exception&) {
    fail("{} is not a JSON pointer", in_quotes(reference));
  }
  std::ranges::reverse(keys);
  return keys;
}

unsigned kinds_of_type(const Json& type) {
  static const std::map<std::string, unsigned> kinds_of_name{
      {"null", kNullValue},       {"boolean", kTrueValue | kFalseValue},
      {"integer", kIntegerValue}, {"number", kIntegerValue | kFractionValue},
      {"string", kStringValue},   {"array", kArrayValue},
      {"object", kObjectValue},
  };
  unsigned kinds = 0;
  for (const Json& name : type.is_array() ? type : Json::array({type})) {
    const auto known = kinds_of_name.find(name.is_string() ? name.get<std::string>() : "");
    if (known == kinds_of_name.end()) {
      fail("{} is not one of null, boolean, integer, number, string, array and object",
           printable(name.dump()));
    }
    kinds |= known->second;
  }
  return kinds;
}

std::uint32_t count_of(const Json& count) {
  const double value = count.is_number() ? count.get<double>() : -1;
  if (value < 0 || value != std::floor(value)) fail("it must be a whole number of at least 0");
  return value > kLargestCount ? kUnlimited : static_cast<std::uint32_t>(value);
}

Interval interval_of_bound(std::string_view keyword, const Json& bound) {
  if (!bound.is_number()) fail("it must be a number");
  const bool is_lower = keyword.ends_with("inimum");
  const bool is_open = keyword.starts_with("exclusive");
  Interval interval;
  (is_lower ? interval.least : interval.most) =
      is_open ? neighbour_of(bound, is_lower) : decimal_of(bound);
  return interval;
}

Interval interval_of_constant(const Json& number) {
  return {decimal_of(number), decimal_of(number)};
}

}  // namespace dojo::sampling
