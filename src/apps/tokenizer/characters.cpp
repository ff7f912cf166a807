#include "apps/tokenizer/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <functional>

#include "support/error.h"
#include "support/text.h"

namespace dojo::tokenizer {
namespace {

/// Printable bytes stand for themselves, and the rest are numbered from 256.
constexpr auto kCharacterOfByte = [] {
  std::array<char32_t, 256> characters{};
  char32_t next = 256;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool is_printable = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    characters[byte] = is_printable ? byte : next++;
  }
  return characters;
}();

constexpr auto kByteOfCharacter = [] {
  std::array<int, 512> bytes{};
  bytes.fill(-1);
  for (int byte = 0; byte < 256; ++byte) {
    bytes[kCharacterOfByte[byte]] = byte;
  }
  return bytes;
}();

}  // namespace

bool has_plain(TextView text) { return std::ranges::any_of(text, is_plain); }

bool starts_with_codes(TextView text, TextView start) {
  return std::ranges::equal(text.substr(0, start.size()), start, std::equal_to{}, code_of);
}

Text from_utf8(std::string_view bytes) {
  Text text;
  text.reserve(bytes.size());
  for (std::size_t offset = 0; offset < bytes.size();) {
    const std::optional<Character> character = first_character(bytes.substr(offset));
    if (!character) fail("the text is not valid UTF-8 at byte {}", offset);
    text += character->code;
    offset += character->bytes;
  }
  return text;
}

std::string to_utf8(TextView text) {
  std::string bytes;
  for (const char32_t character : text) {
    std::array<utf8proc_uint8_t, 4> buffer{};
    const auto code = static_cast<utf8proc_int32_t>(code_of(character));
    const auto count = static_cast<std::size_t>(utf8proc_encode_char(code, buffer.data()));
    bytes.append(reinterpret_cast<const char*>(buffer.data()), count);
  }
  return bytes;
}

char32_t character_for_byte(unsigned char byte) { return kCharacterOfByte[byte]; }

std::string bytes_for_characters(std::string_view token) {
  std::string bytes;
  for (const char32_t code : from_utf8(token)) {
    if (code >= kByteOfCharacter.size() || kByteOfCharacter[code] < 0) return std::string(token);
    bytes += static_cast<char>(kByteOfCharacter[code]);
  }
  return bytes;
}

}  // namespace dojo::tokenizer
