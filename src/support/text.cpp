#include "support/text.h"

namespace dojo {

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

std::string bracketed(std::span<const std::int64_t> shape) {
  std::string text;
  for (const std::int64_t extent : shape) {
    if (!text.empty()) text += ", ";
    text += std::to_string(extent);
  }
  return '[' + text + ']';
}

}  // namespace dojo
