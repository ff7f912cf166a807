#include "apps/chat/jinja/syntax/lexer.h"

#include <algorithm>

#include "apps/chat/jinja/syntax/escapes.h"
#include "apps/chat/jinja/values/unicode.h"
#include "support/text.h"

namespace dojo::chat::jinja {
namespace {

constexpr std::size_t kLongestSource = 1 << 20;
constexpr std::size_t kLongestName = 256;
constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kDecimalDigits = "0123456789";

/// With `\n` at the end of every line but the last.
std::string with_plain_newlines(std::string_view source) {
  std::string text;
  char previous = 0;
  for (const char byte : source) {
    if (byte != '\n' || previous != '\r') text += byte == '\r' ? '\n' : byte;
    previous = byte;
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::size_t leading_space(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size()) {
    const Character character = first_character(text.substr(length)).value();
    if (!is_space(character.code)) break;
    length += character.bytes;
  }
  return length;
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}

  std::vector<Token> run() {
    if (const std::size_t valid = valid_utf8_bytes(rest_); valid < rest_.size()) {
      advance(valid);
      fail_at(location_, "this is not valid UTF-8");
    }
    while (!rest_.empty()) {
      read_text(next_tag());
      if (!rest_.empty()) read_tag();
    }
    emit(TokenKind::kEnd, 0);
    return std::move(tokens_);
  }

 private:
  char at(std::size_t position) const { return position < rest_.size() ? rest_[position] : '\0'; }
  bool is_at(std::size_t position, std::string_view bytes) const {
    return bytes.find(at(position)) != kNowhere;
  }

  void advance(std::size_t count) {
    for (const char byte : rest_.substr(0, count)) {
      if (byte == '\n') {
        location_ = {location_.line + 1, 1};
      } else if ((byte & 0xC0) != 0x80) {
        ++location_.column;
      }
    }
    rest_.remove_prefix(count);
  }

  void emit(TokenKind kind, std::size_t length) {
    tokens_.push_back({kind, std::string(rest_.substr(0, length)), location_});
    advance(length);
  }

  std::size_t next_tag() const {
    std::size_t position = rest_.find('{');
    while (position != kNowhere && !is_at(position + 1, "{%#")) {
      position = rest_.find('{', position + 1);
    }
    return std::min(position, rest_.size());
  }

  /// Reads up to a tag, or to the end.
  void read_text(std::size_t length) {
    std::string text(rest_.substr(0, length));
    const char sign = at(length + 2);
    if (sign == '-') {
      text = encode(stripped(decode(text), Side::kRight));
    } else if (sign != '+' && is_at(length + 1, "%#")) {
      const std::size_t line = text.rfind('\n') + 1;
      const bool starts_line = line > 0 || location_.column == 1;
      if (starts_line && line + leading_space(std::string_view(text).substr(line)) == length) {
        text.resize(line);
      }
    }
    if (!text.empty()) tokens_.push_back({TokenKind::kText, std::move(text), location_});
    advance(length);
  }

  /// Of the tag's opening at `start`, with its sign.
  std::size_t after_opening(std::size_t start) const {
    return start + (is_at(start + 2, "-+") ? 3 : 2);
  }

  /// Where the closing is, with its sign, if the tag at `start` holds only `word`.
  std::size_t closing_of_lone_word(std::size_t start, std::string_view word) const {
    std::size_t position = after_opening(start);
    position += leading_space(rest_.substr(position));
    if (!rest_.substr(position).starts_with(word)) return kNowhere;
    position += word.size();
    position += leading_space(rest_.substr(position));
    return is_closing(position, "%}") ? position : kNowhere;
  }

  bool is_closing(std::size_t position, std::string_view closing) const {
    if (is_at(position, closing == "}}" ? "-" : "-+")) ++position;
    return rest_.substr(position).starts_with(closing);
  }

  void skip_closing(bool trims_newline) {
    const char sign = at(0);
    advance(is_at(0, "-+") ? 3 : 2);
    if (sign == '-') {
      advance(leading_space(rest_));
    } else if (sign != '+' && trims_newline && at(0) == '\n') {
      advance(1);
    }
  }

  void read_tag() {
    if (at(1) == '#') return skip_comment();
    if (at(1) == '{') return read_code("}}");
    const std::size_t closing = closing_of_lone_word(0, "raw");
    if (closing == kNowhere) return read_code("%}");
    if (at(closing) == '+') fail_at(location_, "a 'raw' tag cannot end with '+%}}'");
    read_raw(closing);
  }

  void skip_comment() {
    const std::size_t start = after_opening(0);
    const std::size_t end = rest_.find("#}", start);
    if (end == kNowhere) fail_at(location_, "this comment is never closed");
    advance(end > start && is_at(end - 1, "-+") ? end - 1 : end);
    skip_closing(true);
  }

  void read_raw(std::size_t closing) {
    const Location start = location_;
    advance(closing);
    skip_closing(false);
    std::size_t end = rest_.find("{%");
    while (end != kNowhere && closing_of_lone_word(end, "endraw") == kNowhere) {
      end = rest_.find("{%", end + 1);
    }
    if (end == kNowhere) fail_at(start, "this 'raw' has no 'endraw'");
    read_text(end);
    advance(closing_of_lone_word(0, "endraw"));
    skip_closing(true);
  }

  void read_code(std::string_view closing) {
    const Location start = location_;
    emit(TokenKind::kSymbol, 2);
    if (is_at(0, "-+")) advance(1);
    // The parser sees to it that they match.
    int open_brackets = 0;
    while (true) {
      advance(leading_space(rest_));
      if (rest_.empty()) fail_at(start, "this tag is never closed with '{}'", closing);
      if (open_brackets == 0 && is_closing(0, closing)) break;
      if (is_at(0, "([{")) ++open_brackets;
      if (is_at(0, ")]}") && --open_brackets < 0) fail_at(location_, "unexpected '{}'", at(0));
      read_token();
    }
    tokens_.push_back({TokenKind::kSymbol, std::string(closing), location_});
    skip_closing(closing == "%}");
  }

  void read_token() {
    if (is_at(0, kDecimalDigits)) return read_number();
    if (is_at(0, "'\"")) return read_string();
    if (is_identifier_character(at(0))) return read_name();
    for (const std::string_view symbol : {"**", "//", "==", "!=", "<=", ">="}) {
      if (rest_.starts_with(symbol)) return emit(TokenKind::kSymbol, 2);
    }
    if (is_at(0, "+-*/%~[](){}<>=.:|,")) return emit(TokenKind::kSymbol, 1);
    const std::string character(rest_.substr(0, first_character(rest_).value().bytes));
    fail_at(location_, "unexpected {}", in_quotes(character));
  }

  void read_name() {
    std::size_t length = 0;
    while (is_identifier_character(at(length))) {
      ++length;
    }
    if (length > kLongestName) {
      fail_at(location_, "this name is longer than the limit of {} characters", kLongestName);
    }
    emit(TokenKind::kName, length);
  }

  void read_string() {
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_[0]) {
      end += rest_[end] == '\\' ? 2 : 1;
    }
    if (end >= rest_.size()) fail_at(location_, "this string is never closed");
    tokens_.push_back(
        {TokenKind::kString, unescaped(rest_.substr(1, end - 1), location_), location_});
    advance(end + 1);
  }

  /// Each digit may follow an underscore.
  std::size_t after_digits(std::size_t position, std::string_view digits = kDecimalDigits) const {
    while (is_at(position, digits) || (at(position) == '_' && is_at(position + 1, digits))) {
      ++position;
    }
    return position;
  }

  std::size_t integer_length() const {
    if (at(0) != '0') return after_digits(0);
    std::string_view digits;
    if (is_at(1, "bB")) digits = "01";
    if (is_at(1, "oO")) digits = "01234567";
    if (is_at(1, "xX")) digits = "0123456789abcdefABCDEF";
    const std::size_t length = after_digits(2, digits);
    return length > 2 ? length : after_digits(0, "0");
  }

  void read_number() {
    // In `a.0.1`, both are subscripts.
    const bool is_subscript = rest_.data()[-1] == '.';
    const std::size_t whole = after_digits(0);
    std::size_t end = whole;
    if (at(end) == '.' && is_at(end + 1, kDecimalDigits)) end = after_digits(end + 1);
    const std::size_t exponent = end + (is_at(end + 1, "+-") ? 2 : 1);
    if (is_at(end, "eE") && is_at(exponent, kDecimalDigits)) end = after_digits(exponent);
    if (end > whole && !is_subscript) return emit(TokenKind::kFloat, end);
    emit(TokenKind::kInteger, integer_length());
  }

  std::string_view rest_;
  Location location_{1, 1};
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenise(std::string_view source) {
  if (source.size() > kLongestSource) {
    fail_at({1, 1}, "the template is longer than the limit of {} bytes", kLongestSource);
  }
  const std::string text = with_plain_newlines(source);
  return Lexer(text).run();
}

}  // namespace dojo::chat::jinja
