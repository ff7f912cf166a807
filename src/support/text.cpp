#include "support/text.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>
#include <sstream>

namespace dojo {

std::string printable(const std::string& text) {
  constexpr std::size_t kLongest = 200;
  std::string shown = text.size() > kLongest ? text.substr(0, kLongest) + "..." : text;
  for (char& character : shown) {
    if (static_cast<unsigned char>(character) < ' ' || character == '\x7f') character = '?';
  }
  return shown;
}

std::string in_quotes(const std::string& text) { return '\'' + printable(text) + '\''; }

std::string listed(const std::vector<std::string>& words) {
  std::string text;
  for (std::size_t position = 0; position < words.size(); ++position) {
    if (position > 0) text += position + 1 == words.size() ? " and " : ", ";
    text += words[position];
  }
  return text;
}

std::string assignments(const std::map<std::string, std::int64_t>& values) {
  std::string text;
  for (const auto& [name, value] : values) {
    if (!text.empty()) text += ", ";
    text += name + '=' + std::to_string(value);
  }
  return text;
}

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) {
    words.push_back(word);
  }
  return words;
}

std::string bracketed(std::span<const std::int64_t> shape) {
  std::string text;
  for (const std::int64_t extent : shape) {
    if (!text.empty()) text += ", ";
    text += std::to_string(extent);
  }
  return '[' + text + ']';
}

std::string bytes_text(double bytes) {
  const std::array units{"B", "kB", "MB", "GB", "TB"};
  std::size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < units.size(); ++unit) {
    bytes /= 1000;
  }
  const double scale = bytes >= 100 ? 1 : (bytes >= 10 ? 10 : 100);
  return fmt::format("{:g}{}", std::ceil(bytes * scale) / scale, units[unit]);
}

bool is_identifier_character(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || character == '_';
}

std::optional<Character> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return Character{lead, 1};
  if (length == 1 || length > 4 || length > text.size()) return std::nullopt;

  char32_t code = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    const auto bits = static_cast<unsigned char>(byte);
    if (std::countl_one(bits) != 1) return std::nullopt;
    code = (code << 6) | (bits & 0x3FU);
  }
  constexpr std::array<char32_t, 3> kLeastOfLength{0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLeastOfLength[length - 2] || code > 0x10FFFF || is_surrogate) return std::nullopt;
  return Character{code, length};
}

}  // namespace dojo
