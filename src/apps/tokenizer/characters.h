// Text on its way to tokens. Each character is a code point, with flags in its high bits that say
// where it came from. Whatever is made from a character inherits them.
#pragma once

#include <string>
#include <string_view>

namespace dojo::tokenizer {

using Text = std::u32string;
using TextView = std::u32string_view;

/// No special token may be made from it.
inline constexpr char32_t kPlain = 1U << 24;
/// It comes from the input's first character.
inline constexpr char32_t kFirst = 1U << 25;

constexpr char32_t code_of(char32_t character) { return character & (kPlain - 1); }
constexpr char32_t flags_of(char32_t character) { return character & (kPlain | kFirst); }
constexpr bool is_plain(char32_t character) { return (character & kPlain) != 0; }

bool has_plain(TextView text);
/// `start` has no flags.
bool starts_with_codes(TextView text, TextView start);

/// Fails, with the offset, on invalid UTF-8.
Text from_utf8(std::string_view bytes);
std::string to_utf8(TextView text);

/// The printable character that stands for a byte in a byte-level vocabulary.
char32_t character_for_byte(unsigned char byte);
/// The reverse, for each character. A token with any other character stands for itself.
std::string bytes_for_characters(std::string_view token);

}  // namespace dojo::tokenizer
