#pragma once

#include <string>
#include <string_view>

namespace dojo::language {

inline std::string replaced(std::string text, std::string_view old, std::string_view replacement) {
  for (std::size_t at = text.find(old); at != std::string::npos;
       at = text.find(old, at + replacement.size())) {
    text.replace(at, old.size(), replacement);
  }
  return text;
}

}  // namespace dojo::language
