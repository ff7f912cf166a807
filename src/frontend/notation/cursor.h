#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/notation/lexer.h"

namespace dojo::notation {

/// A word that is not reserved. All other words of the notation are told apart by their context.
bool is_name(const Token& token);

/// The parsers' place in the tokens.
class Cursor {
 public:
  explicit Cursor(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  const Token& peek(std::size_t ahead = 0) const;
  Location location() const { return peek().location; }
  bool at(std::string_view text) const { return peek().text == text; }
  bool at(TokenKind kind) const { return peek().kind == kind; }

  const Token& next();
  /// Moves past the token if it is the given one.
  bool accept(std::string_view text);
  bool accept(TokenKind kind);
  void expect(std::string_view text);
  /// `what` says what the name is for.
  std::string expect_name(std::string_view what);

  /// Fails with `expected WHAT, found ...`, and suggests the nearest of `words`.
  [[noreturn]] void expected(std::string_view what,
                             const std::vector<std::string>& words = {}) const;

  /// Reads items up to `closer`, between commas. A last comma is allowed.
  template <class ReadItem>
  void list_until(std::string_view closer, const ReadItem& read_item) {
    while (!accept(closer)) {
      read_item();
      if (!at(closer) && !accept(",")) expected(fmt::format("',' or '{}'", closer));
    }
  }

 private:
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
};

}  // namespace dojo::notation
