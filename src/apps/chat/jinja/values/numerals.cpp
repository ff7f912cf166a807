#include "apps/chat/jinja/values/numerals.h"

#include <charconv>
#include <string>

#include "apps/chat/jinja/values/value.h"
#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

/// Takes the sign off the text, and gives what `from_chars` takes for it.
std::string take_sign(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative ? "-" : "";
}

/// Empty if there is a second sign, or an underscore that is not between digits.
std::string without_underscores(std::string_view text, int base) {
  const std::string_view digits =
      std::string_view("0123456789abcdefghijklmnopqrstuvwxyz").substr(0, base);
  const auto is_digit_at = [&](std::size_t position) {
    return position < text.size() && digits.find(text[position]) != std::string_view::npos;
  };
  if (text.starts_with('-')) return "";
  std::string plain;
  for (std::size_t position = 0; position < text.size(); ++position) {
    if (text[position] != '_') {
      plain += text[position];
    } else if (position == 0 || !is_digit_at(position - 1) || !is_digit_at(position + 1)) {
      return "";
    }
  }
  return plain;
}

}  // namespace

std::optional<std::int64_t> read_integer(std::string_view text, int base) {
  std::string numeral = take_sign(text);
  if ((base == 2 && text.starts_with("0b")) || (base == 8 && text.starts_with("0o")) ||
      (base == 16 && text.starts_with("0x"))) {
    text.remove_prefix(text.substr(2).starts_with('_') ? 3 : 2);
  }
  numeral += without_underscores(text, base);
  const char* const end = numeral.data() + numeral.size();
  std::int64_t number = 0;
  const auto [stop, error] = std::from_chars(numeral.data(), end, number, base);
  if (stop != end || error == std::errc::invalid_argument) return std::nullopt;
  if (error != std::errc()) fail_as_too_large();
  return number;
}

std::optional<double> read_float(std::string_view text) {
  std::string numeral = take_sign(text);
  numeral += without_underscores(text, 10);
  const char* const end = numeral.data() + numeral.size();
  double number = 0;
  const auto [stop, error] = std::from_chars(numeral.data(), end, number);
  if (stop != end || error == std::errc::invalid_argument || text.ends_with(')')) {
    return std::nullopt;
  }
  if (error != std::errc()) fail("numbers beyond the range of a float are not supported");
  return number;
}

}  // namespace dojo::chat::jinja
