// Cuts a template into tokens, dropping comments and the white space that Jinja drops with
// `trim_blocks` and `lstrip_blocks`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace dojo::chat::jinja {

enum class TokenKind { kText, kName, kString, kInteger, kFloat, kSymbol, kEnd };

struct Token {
  TokenKind kind = TokenKind::kEnd;
  /// A string is without its quotes and escapes. The symbols include `{{`, `}}`, `{%` and `%}`.
  std::string text;
  Location location;
};

/// The last is of kind kEnd.
std::vector<Token> tokenise(std::string_view source);

}  // namespace dojo::chat::jinja
