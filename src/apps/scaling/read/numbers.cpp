#include "apps/scaling/read/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

constexpr std::string_view kDigits = "0123456789";

void replace_all(std::string& text, std::string_view old, std::string_view replacement) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos;
       at += replacement.size()) {
    text.replace(at, old.size(), replacement);
  }
}

/// Digits with a mark before each three, as in `12,345,678`.
bool is_grouped(std::string_view whole, char mark) {
  const std::size_t first = whole.find(mark);
  if (first == 0 || first > 3 || whole.starts_with('0') || (whole.size() - first) % 4 != 0)
    return false;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    const bool is_place_of_mark = at >= first && (at - first) % 4 == 0;
    if (is_place_of_mark ? whole[at] != mark : kDigits.find(whole[at]) == std::string_view::npos)
      return false;
  }
  return true;
}

std::optional<double> number_with(char decimal, std::string_view written) {
  std::string text = without_spaces_around(written);
  replace_all(text, "\u2212", "-");
  for (const char* space : {"\u00A0", "\u202F", "\u2019", "'"}) {
    replace_all(text, space, " ");
  }
  const std::size_t start = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  const std::string whole = text.substr(start, text.find(decimal) - start);
  for (const char mark : {decimal == '.' ? ',' : '.', ' '}) {
    if (!is_grouped(whole, mark)) continue;
    std::string digits = whole;
    std::erase(digits, mark);
    text.replace(start, whole.size(), digits);
  }
  if (decimal == ',' && text.find('.') != std::string::npos) return std::nullopt;
  std::ranges::replace(text, decimal, '.');
  return plain_number(text);
}

}  // namespace

std::optional<double> plain_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

void NumberStyle::see(std::string_view text) {
  if (text.find_first_of(has_points_ ? "," : ".,") == std::string_view::npos) return;
  const bool suits_point = number_with('.', text).has_value();
  const bool suits_comma = number_with(',', text).has_value();
  has_points_ = has_points_ || (suits_point && !suits_comma);
  has_commas_ = has_commas_ || (suits_comma && !suits_point);
}

double NumberStyle::read(std::string_view text, const std::string& what, const Experiment& file,
                         int line) const {
  const bool trusts_points = !has_commas_ && (has_points_ || usual_ != ',');
  if (const auto plain = trusts_points ? plain_number(text) : std::nullopt) return *plain;
  const std::string shown = in_quotes(without_spaces_around(text));
  if (shown == "''") file.fail_at_line(line, what + " is missing");
  const std::optional<double> with_point = number_with('.', text);
  const std::optional<double> with_comma = number_with(',', text);
  if (!with_point && !with_comma)
    file.fail_at_line(line, fmt::format("{} is {}, which is not a number", what, shown));
  if (!with_point || !with_comma || with_point == with_comma)
    return with_point ? *with_point : *with_comma;
  if (has_points_ != has_commas_) return has_points_ ? *with_point : *with_comma;
  if (!has_points_ && usual_ == ',' && text.find(',') != std::string_view::npos) return *with_comma;
  file.fail_at_line(
      line,
      fmt::format(
          "{} is {}, which may be {} or {}; write it without grouping, or with a fourth decimal",
          what, shown, *with_point, *with_comma));
}

bool looks_numeric(std::string_view text) {
  return number_with('.', text) || number_with(',', text);
}

std::string without_spaces_around(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\u00A0", "\uFEFF", "\u200B"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return std::string(text);
}

std::vector<std::string> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

}  // namespace dojo::scaling
