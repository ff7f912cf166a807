#include "frontend/notation/lexer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "frontend/notation/limits.h"
#include "frontend/notation/source.h"

namespace dojo::notation {
namespace {

constexpr std::array<std::string_view, 14> kTwoCharacterSymbols{
    "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "->", "..", "+=", "-=", "*=", "/="};
constexpr std::string_view kOneCharacterSymbols = "+-*/%&|^~<>=,:;";
constexpr std::string_view kOpeners = "([";
constexpr std::string_view kClosers = ")]";

/// The blocks of Unicode that are mostly letters: not spaces, punctuation, operators or pictures.
constexpr std::array<std::pair<char32_t, char32_t>, 13> kLetters{{
    {'A', 'Z'},
    {'_', '_'},
    {'a', 'z'},
    {0xB5, 0xB5},
    {0xC0, 0xD6},
    {0xD8, 0xF6},
    {0xF8, 0x1FFF},
    {0x2070, 0x209C},
    {0x2100, 0x214F},
    {0x2C00, 0x2DFF},
    {0x3040, 0xD7FF},
    {0x1D400, 0x1D7FF},
    {0x20000, 0x323AF},
}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool starts_with_letter(std::string_view text) {
  const char32_t code = first_character(text).value_or(Character{}).code;
  return std::ranges::any_of(
      kLetters, [&](const auto& block) { return code >= block.first && code <= block.second; });
}

/// Every rule below stops at the '\n' that ends a cleaned source, so it may look one ahead.
class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}

  std::vector<Token> run() {
    while (!rest_.empty()) {
      line();
    }
    const Location end = tokens_.empty() ? Location{1, 1} : tokens_.back().location;
    for (; indents_.size() > 1; indents_.pop_back()) {
      tokens_.push_back({TokenKind::Dedent, "", end});
    }
    tokens_.push_back({TokenKind::End, "", end});
    return std::move(tokens_);
  }

 private:
  std::string_view take(std::size_t bytes) {
    const std::string_view taken = rest_.substr(0, bytes);
    for (const char byte : taken) {
      if ((static_cast<unsigned char>(byte) & 0xC0) != 0x80) ++here_.column;
      if (byte == '\n') here_ = {here_.line + 1, 1};
    }
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void add(TokenKind kind, std::size_t bytes) {
    const Location start = here_;
    tokens_.push_back({kind, take(bytes), start});
  }

  std::string_view take_spaces() { return take(rest_.find_first_not_of(" \t\f")); }

  /// One logical line: brackets and a backslash carry it past a line break.
  void line() {
    const std::string_view margin = take_spaces();
    if (rest_[0] == '#' || rest_[0] == '\n') {
      take(rest_.find('\n') + 1);
      return;
    }
    indent(margin);
    while (!rest_.empty() && (rest_[0] != '\n' || !open_brackets_.empty())) {
      token();
      take_spaces();
    }
    if (!open_brackets_.empty()) {
      const Token& opener = tokens_[open_brackets_.back()];
      fail_at(opener.location, "this '{}' is never closed", opener.text);
    }
    add(TokenKind::Newline, 1);
  }

  /// The first line sets the outermost margin, so text may come indented from a Python string.
  void indent(std::string_view margin) {
    if (indents_.empty()) indents_.push_back(margin);
    const std::string_view current = indents_.back();
    if (!margin.starts_with(current) && !current.starts_with(margin)) {
      fail_at(here_, "this line mixes tabs and spaces differently from the line before it");
    }
    if (margin.size() > current.size()) {
      indents_.push_back(margin);
      add(TokenKind::Indent, 0);
    }
    for (; indents_.size() > 1 && margin.size() < indents_.back().size(); indents_.pop_back()) {
      add(TokenKind::Dedent, 0);
    }
    if (margin != indents_.back()) fail_at(here_, "this indentation matches no enclosing block");
  }

  void token() {
    const char first = rest_[0];
    if (first == '#') {
      rest_.remove_prefix(rest_.find('\n'));
    } else if (first == '\n' || rest_.starts_with("\\\n")) {
      take(rest_.find('\n') + 1);
    } else if (is_digit(first) || (first == '.' && is_digit(rest_[1]))) {
      add(TokenKind::Number, number_length());
    } else if (first == '"') {
      add(TokenKind::String, string_length());
    } else if (starts_with_letter(rest_)) {
      add(TokenKind::Word, word_length());
    } else if (kOpeners.find(first) != std::string_view::npos) {
      open_bracket();
    } else if (kClosers.find(first) != std::string_view::npos) {
      close_bracket();
    } else {
      add(TokenKind::Symbol, symbol_length());
    }
  }

  /// Takes in stray letters too, so that `1.0f` is refused as one bad number.
  std::size_t number_length() const {
    const bool is_hex = rest_.starts_with("0x") || rest_.starts_with("0X");
    for (std::size_t length = 1;; ++length) {
      const char c = rest_[length];
      const bool follows_exponent = !is_hex && (rest_[length - 1] | 0x20) == 'e';
      const bool is_letter = c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
      const bool is_point = c == '.' && rest_[length + 1] != '.';
      const bool is_sign = (c == '+' || c == '-') && follows_exponent;
      if (!is_digit(c) && !is_letter && !is_point && !is_sign) return length;
    }
  }

  std::size_t string_length() const {
    for (std::size_t length = 1; rest_[length] != '\n'; ++length) {
      if (rest_[length] == '"') return length + 1;
      if (rest_[length] == '\\' && rest_[length + 1] != '\n') ++length;
    }
    fail_at(here_, "this text has no closing '\"' on its line");
  }

  std::size_t word_length() const {
    std::size_t length = 0;
    while (length <= kMaxNameBytes) {
      const std::string_view ahead = rest_.substr(length);
      const bool joins_parts = ahead[0] == '.' && starts_with_letter(ahead.substr(1));
      if (!joins_parts && !is_digit(ahead[0]) && !starts_with_letter(ahead)) return length;
      length += first_character(ahead).value_or(Character{}).bytes;
    }
    fail_at(here_, "this name is longer than the limit of {} bytes", kMaxNameBytes);
  }

  std::size_t symbol_length() const {
    const std::string_view pair = rest_.substr(0, 2);
    if (pair == "&&") fail_at(here_, "write 'and' instead of '&&'");
    if (pair == "||") fail_at(here_, "write 'or' instead of '||'");
    if (std::ranges::count(kTwoCharacterSymbols, pair) != 0) return 2;
    if (kOneCharacterSymbols.find(rest_[0]) != std::string_view::npos) return 1;

    const std::optional<Character> stray = first_character(rest_);
    if (!stray) fail_at(here_, "this is not valid UTF-8; save the file as UTF-8");
    if (stray->code > ' ' && stray->code < 0x7F) {
      fail_at(here_, "unexpected character '{}'", rest_[0]);
    }
    fail_at(here_, "unexpected character U+{:04X}", static_cast<std::uint32_t>(stray->code));
  }

  void open_bracket() {
    if (open_brackets_.size() == kMaxBracketDepth) {
      fail_at(here_, "brackets nest deeper than the limit of {}", kMaxBracketDepth);
    }
    open_brackets_.push_back(tokens_.size());
    add(TokenKind::Symbol, 1);
  }

  void close_bracket() {
    if (open_brackets_.empty()) fail_at(here_, "this '{}' closes nothing", rest_[0]);
    Token& opener = tokens_[open_brackets_.back()];
    if (kOpeners.find(opener.text[0]) != kClosers.find(rest_[0])) {
      fail_at(here_, "this '{}' does not match the '{}' at {}", rest_[0], opener.text,
              place(opener.location));
    }
    opener.span = tokens_.size() - open_brackets_.back();
    open_brackets_.pop_back();
    add(TokenKind::Symbol, 1);
  }

  std::string_view rest_;
  Location here_{1, 1};
  std::vector<Token> tokens_;
  std::vector<std::string_view> indents_;
  std::vector<std::size_t> open_brackets_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) { return Lexer(source).run(); }

}  // namespace dojo::notation
