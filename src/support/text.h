// Characters, and lists and names as they appear in messages.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dojo {

/// `a`, `a and b`, `a, b and c`.
std::string listed(const std::vector<std::string>& words);
/// `M=4, N=8`.
std::string assignments(const std::map<std::string, std::int64_t>& values);
/// Text from a file, cut short if it is long, and with no control characters.
std::string printable(const std::string& text);
/// The same between single quotes.
std::string in_quotes(const std::string& text);
/// Between double quotes, with JSON's escapes.
std::string as_json_string(const std::string& text);
/// The reverse. Nothing if it is no such string.
std::optional<std::string> from_json_string(std::string_view literal);
/// The parts between spaces.
std::vector<std::string> words_of(const std::string& text);
/// `[4, 8]`.
std::string bracketed(std::span<const std::int64_t> shape);
/// `12.4MB`. It is rounded up, so that it can be given as a limit.
std::string bytes_text(double bytes);

/// Whether C takes it in a name.
bool is_identifier_character(char character);

struct Character {
  char32_t code = 0;
  std::size_t bytes = 1;
};

/// Nothing unless the text starts with valid UTF-8.
std::optional<Character> first_character(std::string_view text);

}  // namespace dojo
