#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace dojo::notation {

enum class TokenKind : std::uint8_t { Word, Number, String, Symbol, Newline, Indent, Dedent, End };

struct Token {
  TokenKind kind = TokenKind::End;
  std::string_view text;
  Location location;
  /// For an opening bracket, how many tokens later it closes.
  std::size_t span = 0;
};

/// Splits a cleaned source by Python's rules of layout. The tokens point into the source, their
/// brackets are balanced, and the last is End.
std::vector<Token> tokenize(std::string_view source);

}  // namespace dojo::notation
