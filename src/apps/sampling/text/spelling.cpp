#include "apps/sampling/text/spelling.h"

#include <array>
#include <bit>

namespace dojo::sampling {
namespace {

constexpr std::size_t kBytesOfUnit = 6;
constexpr CharacterRange kHighSurrogates{0xD800, 0xDBFF};
constexpr CharacterRange kLowSurrogates{0xDC00, 0xDFFF};

char32_t joined_surrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

Spelling whole_character(char32_t character) { return {{{character, character}}, true}; }

Spelling read_utf8(std::string_view bytes) {
  static const std::array<CharacterSet, 3> of_length{
      CharacterSet{{0x80, 0x7FF}},
      CharacterSet{{0x800, 0xD7FF}, {0xE000, 0xFFFF}},
      CharacterSet{{0x10000, 0x10FFFF}},
  };
  const auto lead = static_cast<unsigned char>(bytes.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || bytes.size() > length) return {};
  char32_t code = lead & (0x7FU >> length);
  for (const unsigned char byte : bytes.substr(1)) {
    if (std::countl_one(byte) != 1) return {};
    code = (code << 6) | (byte & 0x3FU);
  }
  const std::size_t missing_bits = 6 * (length - bytes.size());
  const CharacterRange range{code << missing_bits, ((code + 1) << missing_bits) - 1};
  return {intersection_of({range}, of_length[length - 2]), missing_bits == 0};
}

/// The UTF-16 units that a prefix of `\uXXXX` could become.
CharacterSet units_begun_by(std::string_view bytes) {
  if (!std::string_view("\\u").starts_with(bytes.substr(0, 2))) return {};
  CharacterRange range;
  for (std::size_t position = 2; position < kBytesOfUnit; ++position) {
    const bool is_known = position < bytes.size();
    const std::optional<char32_t> digit = is_known ? hexadecimal_digit(bytes[position]) : 0;
    if (!digit) return {};
    range = {range.first * 16 + *digit, range.last * 16 + (is_known ? *digit : 15)};
  }
  return {range};
}

Spelling read_unicode_escape(std::string_view bytes) {
  static const CharacterSet single_units{{0, 0x1F}, {0x7F, 0xD7FF}, {0xE000, 0xFFFF}};
  const CharacterSet units = units_begun_by(bytes.substr(0, kBytesOfUnit));
  const CharacterSet high = intersection_of(units, {kHighSurrogates});
  const CharacterSet singles = intersection_of(units, single_units);
  if (high.empty()) return {singles, bytes.size() == kBytesOfUnit};

  const std::string_view second = bytes.substr(std::min(bytes.size(), kBytesOfUnit));
  const CharacterSet low = intersection_of(units_begun_by(second), {kLowSurrogates});
  if (low.empty()) return {};
  const CharacterRange pairs{joined_surrogates(high[0].first, low[0].first),
                             joined_surrogates(high[0].last, low[0].last)};
  return {union_of(singles, {pairs}), second.size() == kBytesOfUnit};
}

Spelling read_escape(std::string_view bytes) {
  if (bytes.size() == 1) {
    static const CharacterSet escapable =
        union_of(read_unicode_escape("\\").candidates, {{'"', '"'}, {'/', '/'}, {'\\', '\\'}});
    return {escapable};
  }
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  const std::size_t letter = kLetters.find(bytes[1]);
  if (letter != std::string_view::npos) return whole_character(kMeanings[letter]);
  return read_unicode_escape(bytes);
}

}  // namespace

Spelling read_spelling(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead == '\\') return read_escape(bytes);
  if (lead >= 0x80) return read_utf8(bytes);
  return needs_escape(lead) ? Spelling{} : whole_character(lead);
}

}  // namespace dojo::sampling
