// Lexical matters of C: layout, comments and strings.
#pragma once

#include <fmt/core.h>

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/array.h"
#include "support/text.h"

namespace dojo::emit {

/// Collects lines of C, indented by their braces and folded where they are long.
class Writer {
 public:
  explicit Writer(std::size_t depth = 0) : depth_(depth) {}

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add(fmt::format(format, std::forward<Args>(args)...));
  }
  /// Writes the line and an opening brace.
  template <class... Args>
  void open(fmt::format_string<Args...> format, Args&&... args) {
    add(fmt::format(format, std::forward<Args>(args)...) + " {");
  }
  void close() { add("}"); }
  void blank() { text_ += '\n'; }
  /// Adds text as it is.
  void paste(std::string_view text) { text_ += text; }
  const std::string& text() const { return text_; }

 private:
  void add(std::string_view line);

  std::string text_;
  std::size_t depth_;
};

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");
/// Joins declarations of parameters, of which there may be none.
std::string parameter_list(const std::vector<std::string>& declarations);
/// A compound literal, or NULL, since C does not allow one to be empty.
std::string array_literal(std::string_view type, const std::vector<std::string>& elements);
std::string_view trimmed(std::string_view text);
/// The trimmed, non-empty parts between the separators that lie outside parentheses.
std::vector<std::string> split(std::string_view text, char separator);

/// One of the files under c/, with a value for each of its `$name$`.
std::string filled(std::string_view text, const std::map<std::string_view, std::string>& values);

/// Removes the first code point from UTF-8 text. An invalid byte counts as U+FFFD.
char32_t take_code_point(std::string_view& text);
/// Any text, made harmless on one line of a block comment.
std::string comment_text(std::string_view text);
/// Any text as a string literal in ASCII.
std::string string_literal(std::string_view text);
/// Bytes as a string literal, which a compiler takes many times faster than a list of numbers.
std::string octal_lines(const Array& bytes);

}  // namespace dojo::emit
