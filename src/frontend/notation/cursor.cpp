#include "frontend/notation/cursor.h"

#include <algorithm>
#include <array>

#include "support/suggest.h"

namespace dojo::notation {
namespace {

constexpr std::array<std::string_view, 12> kReserved{"and", "elif", "else", "False", "for", "if",
                                                     "in",  "inf",  "nan",  "not",   "or",  "True"};

std::string describe(const Token& token) {
  constexpr std::size_t kLongestNumberShown = 40;
  switch (token.kind) {
    case TokenKind::Newline: return "the end of the line";
    case TokenKind::Indent: return "an indented line";
    case TokenKind::Dedent: return "the end of the block";
    case TokenKind::End: return "the end of the file";
    case TokenKind::Number: return fmt::format("'{}'", token.text.substr(0, kLongestNumberShown));
    default: return fmt::format("'{}'", token.text);
  }
}

}  // namespace

bool is_name(const Token& token) {
  return token.kind == TokenKind::Word && std::ranges::count(kReserved, token.text) == 0;
}

const Token& Cursor::peek(std::size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& Cursor::next() {
  const Token& token = peek();
  ++position_;
  return token;
}

bool Cursor::accept(std::string_view text) {
  const bool found = at(text);
  if (found) next();
  return found;
}

bool Cursor::accept(TokenKind kind) {
  const bool found = at(kind);
  if (found) next();
  return found;
}

void Cursor::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("'{}'", text));
}

std::string Cursor::expect_name(std::string_view what) {
  if (is_name(peek())) return std::string(next().text);
  if (at(TokenKind::Word)) {
    fail_at(location(), "'{}' is a reserved word, so it cannot be {}", peek().text, what);
  }
  expected(what);
}

void Cursor::expected(std::string_view what, const std::vector<std::string>& words) const {
  fail_at(location(), "expected {}, found {}{}", what, describe(peek()),
          did_you_mean(peek().text, words));
}

}  // namespace dojo::notation
