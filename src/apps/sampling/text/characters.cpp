#include "apps/sampling/text/characters.h"

#include "support/text.h"

namespace dojo::sampling {

const CharacterSet& all_characters() {
  static const CharacterSet all{{0, 0xD7FF}, {0xE000, 0x10FFFF}};
  return all;
}

CharacterSet union_of(const CharacterSet& left, const CharacterSet& right) {
  CharacterSet both(left.size() + right.size());
  std::ranges::merge(left, right, both.begin(), {}, &CharacterRange::first, &CharacterRange::first);
  CharacterSet merged;
  for (const CharacterRange range : both) {
    if (!merged.empty() && range.first <= merged.back().last + 1) {
      merged.back().last = std::max(merged.back().last, range.last);
    } else {
      merged.push_back(range);
    }
  }
  return merged;
}

CharacterSet intersection_of(const CharacterSet& left, const CharacterSet& right) {
  CharacterSet common;
  auto one = left.begin();
  auto other = right.begin();
  while (one != left.end() && other != right.end()) {
    const CharacterRange range{std::max(one->first, other->first),
                               std::min(one->last, other->last)};
    if (range.first <= range.last) common.push_back(range);
    ++(one->last < other->last ? one : other);
  }
  return common;
}

CharacterSet complement_of(const CharacterSet& set) {
  CharacterSet gaps;
  char32_t next = 0;
  for (const CharacterRange range : set) {
    if (range.first > next) gaps.push_back({next, range.first - 1});
    next = range.last + 1;
  }
  gaps.push_back({next, all_characters().back().last});
  return intersection_of(gaps, all_characters());
}

std::u32string characters_of(std::string_view text) {
  std::u32string characters;
  while (!text.empty()) {
    const Character character = first_character(text).value();
    characters += character.code;
    text.remove_prefix(character.bytes);
  }
  return characters;
}

std::optional<char32_t> hexadecimal_digit(char32_t character) {
  if (is_decimal_digit(character)) return character - '0';
  if (character >= 'a' && character <= 'f') return character - 'a' + 10;
  if (character >= 'A' && character <= 'F') return character - 'A' + 10;
  return std::nullopt;
}

}  // namespace dojo::sampling
