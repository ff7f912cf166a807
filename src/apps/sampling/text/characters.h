// Sets of Unicode characters.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dojo::sampling {

struct CharacterRange {
  char32_t first = 0;
  char32_t last = 0;
};

/// In order, and disjoint.
using CharacterSet = std::vector<CharacterRange>;

/// Surrogates are not characters.
const CharacterSet& all_characters();
CharacterSet union_of(const CharacterSet& left, const CharacterSet& right);
CharacterSet intersection_of(const CharacterSet& left, const CharacterSet& right);
CharacterSet complement_of(const CharacterSet& set);

/// The text must be valid UTF-8.
std::u32string characters_of(std::string_view text);

inline bool is_decimal_digit(char32_t character) { return character >= '0' && character <= '9'; }
std::optional<char32_t> hexadecimal_digit(char32_t character);

template <class Element>
void sort_and_drop_repeats(std::vector<Element>& elements) {
  std::ranges::sort(elements);
  elements.erase(std::unique(elements.begin(), elements.end()), elements.end());
}

}  // namespace dojo::sampling
