#include "apps/chat/jinja/syntax/cursor.h"

#include <algorithm>

#include "support/text.h"

namespace dojo::chat::jinja {

void fail_as_too_deep(Location location) {
  fail_at(location, "this is nested beyond the limit of {} levels", kDeepestSyntax);
}

const Token& TokenCursor::peek(std::size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& TokenCursor::take() {
  const Token& token = peek();
  ++position_;
  return token;
}

bool TokenCursor::is_at(std::string_view word, std::size_t ahead) const {
  const Token& token = peek(ahead);
  return (token.kind == TokenKind::kName || token.kind == TokenKind::kSymbol) && token.text == word;
}

bool TokenCursor::is_at_any(std::initializer_list<std::string_view> words) const {
  return std::ranges::any_of(words, [this](std::string_view word) { return is_at(word); });
}

bool TokenCursor::skip(std::string_view word) {
  if (!is_at(word)) return false;
  take();
  return true;
}

void TokenCursor::expect(std::string_view word) {
  if (!skip(word)) fail_expecting(fmt::format("'{}'", word));
}

const Token& TokenCursor::take_name() {
  if (!is_at(TokenKind::kName)) fail_expecting("a name");
  return take();
}

void TokenCursor::fail_expecting(std::string_view what) const {
  const std::string found = is_at(TokenKind::kEnd) ? "the end" : in_quotes(peek().text);
  fail_at(peek().location, "expected {}, not {}", what, found);
}

bool TokenCursor::has_item_before(std::string_view closing, bool is_first) {
  if (!is_first && !is_at(closing) && !skip(","))
    fail_expecting(fmt::format("',' or '{}'", closing));
  return !skip(closing);
}

TokenCursor::Nesting::Nesting(TokenCursor& cursor) : cursor_(cursor) {
  if (++cursor.depth_ > kDeepestSyntax) fail_as_too_deep(cursor.peek().location);
}

}  // namespace dojo::chat::jinja
