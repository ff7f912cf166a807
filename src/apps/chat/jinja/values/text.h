// Text in which each character remembers where it came from, and Python's ways to search and cut
// it.
#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "apps/chat/jinja/values/budget.h"

namespace dojo::chat::jinja {

/// The mark travels with the code point, so whatever only moves characters keeps it.
struct Char {
  char32_t code : 31 = 0;
  char32_t is_from_data : 1 = 0;

  bool operator==(const Char& other) const { return code == other.code; }
  std::strong_ordering operator<=>(const Char& other) const {
    return char32_t{code} <=> char32_t{other.code};
  }
};

using Text = CountedVector<Char>;
using TextView = std::span<const Char>;
using Pieces = CountedVector<TextView>;

/// The length of the longest start that is valid.
std::size_t valid_utf8_bytes(std::string_view bytes);
/// `utf8` must be valid.
Text decode(std::string_view utf8, bool is_from_data = false);
std::string encode(TextView text);
void append_utf8(std::string& bytes, char32_t code);

void append(Text& text, TextView more);
void append(Text& text, std::string_view utf8, bool is_from_data);
Text copy_of(TextView text);
Text repeated(TextView text, std::int64_t times);

bool has_data(TextView text);
void mark_as_data(std::span<Char> text);

bool starts_with(TextView text, TextView start);
std::optional<std::size_t> find_first(TextView text, TextView part, std::size_t from = 0);
std::optional<std::size_t> find_last(TextView text, TextView part);

enum class Side { kLeft, kRight, kBoth };

/// Of white space, unless there are `characters`.
TextView stripped(TextView text, Side side, std::optional<TextView> characters = std::nullopt);
/// At runs of white space, unless there is a separator. A negative `most_cuts` is no limit.
Pieces split(TextView text, std::optional<TextView> separator, std::int64_t most_cuts, Side from);
Pieces split_lines(TextView text, bool keeps_ends);
/// What takes the place of data is data, or a user could pick where a special token goes.
Text replaced(TextView text, TextView old_part, TextView new_part, std::int64_t most);

}  // namespace dojo::chat::jinja
