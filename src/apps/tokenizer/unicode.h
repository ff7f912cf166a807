// Unicode as Hugging Face's `tokenizers` knows it. These take code points, without flags, except
// where they take text.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "apps/tokenizer/characters.h"

namespace dojo::tokenizer {

inline constexpr char32_t kLastCode = 0x10FFFF;
inline constexpr int kCategoryCount = 30;

struct CodeRange {
  char32_t first;
  char32_t last;

  constexpr bool holds(char32_t code) const { return first <= code && code <= last; }
};

inline constexpr auto kWhitespace = std::to_array<CodeRange>({{0x9, 0xD},
                                                              {0x20, 0x20},
                                                              {0x85, 0x85},
                                                              {0xA0, 0xA0},
                                                              {0x1680, 0x1680},
                                                              {0x2000, 0x200A},
                                                              {0x2028, 0x2029},
                                                              {0x202F, 0x202F},
                                                              {0x205F, 0x205F},
                                                              {0x3000, 0x3000}});

/// The general category, which is below kCategoryCount.
int category_of(char32_t code);
/// A bit for each category that a name such as `L` or `Lu` covers. None for any other name.
std::uint32_t categories_named(std::string_view name);

bool is_whitespace(char32_t code);
bool is_word_character(char32_t code);

bool is_bert_control(char32_t code);
bool is_bert_accent(char32_t code);
bool is_bert_punctuation(char32_t code);
bool is_bert_chinese(char32_t code);

Text to_lower_case(TextView text);

int combining_class(char32_t code);
Text to_nfd(TextView text);
Text to_nfc(TextView text);

}  // namespace dojo::tokenizer
