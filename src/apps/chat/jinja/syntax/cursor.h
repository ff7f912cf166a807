// The parsers' place among the tokens.
#pragma once

#include "apps/chat/jinja/syntax/lexer.h"

namespace dojo::chat::jinja {

/// Of blocks and brackets, and of the tree of one expression.
inline constexpr int kDeepestSyntax = 200;

[[noreturn]] void fail_as_too_deep(Location location);

/// A `word` is a name or a symbol.
class TokenCursor {
 public:
  explicit TokenCursor(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  const Token& peek(std::size_t ahead = 0) const;
  const Token& take();
  bool is_at(TokenKind kind) const { return peek().kind == kind; }
  bool is_at(std::string_view word, std::size_t ahead = 0) const;
  bool is_at_any(std::initializer_list<std::string_view> words) const;
  bool skip(std::string_view word);
  void expect(std::string_view word);
  const Token& take_name();
  [[noreturn]] void fail_expecting(std::string_view what) const;

  /// Goes round a list with commas, perhaps one at its end. False once it has read `closing`.
  bool has_item_before(std::string_view closing, bool is_first);

  /// One level of a parser's recursion.
  class Nesting {
   public:
    explicit Nesting(TokenCursor& cursor);
    ~Nesting() { --cursor_.depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    TokenCursor& cursor_;
  };

 private:
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

}  // namespace dojo::chat::jinja
