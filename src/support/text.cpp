#include "support/text.h"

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

}  // namespace dojo
