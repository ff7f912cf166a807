#include "support/html/html.h"

#include "support/text.h"

namespace dojo::report {
namespace {

bool is_hidden(char32_t code) {
  const bool is_control =
      (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7F && code < 0xA0);
  const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return is_control || reorders;
}

std::string_view entity_or(std::string_view character) {
  switch (character.front()) {
    case '&': return "&amp;";
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '"': return "&quot;";
    case '\'': return "&#39;";
    default: return character;
  }
}

}  // namespace

Html escaped(std::string_view text) {
  Html result;
  while (!text.empty()) {
    const std::optional<Character> character = first_character(text);
    if (!character) {
      result.markup += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else if (is_hidden(character->code)) {
      result.markup += fmt::format("\\u{:04x}", static_cast<unsigned>(character->code));
    } else {
      result.markup += entity_or(text.substr(0, character->bytes));
    }
    text.remove_prefix(character ? character->bytes : 1);
  }
  return result;
}

}  // namespace dojo::report
