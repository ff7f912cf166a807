// How one character of a JSON string is written: in UTF-8, or as an escape.
#pragma once

#include <string_view>

#include "apps/sampling/text/characters.h"

namespace dojo::sampling {

struct Spelling {
  /// The characters whose spelling could begin so.
  CharacterSet candidates;
  bool is_whole = false;
};

/// `bytes` may stop short of the character's end. A surrogate needs its partner, and printable
/// ASCII has no `\u` form, since that would only hide a key or a name from whoever reads it.
Spelling read_spelling(std::string_view bytes);

inline bool needs_escape(char32_t character) {
  return character < ' ' || character == '"' || character == '\\';
}

}  // namespace dojo::sampling
