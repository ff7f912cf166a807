#include "apps/chat/jinja/values/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "apps/chat/jinja/values/unicode.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::chat::jinja {
namespace {

TextView without(TextView text, std::size_t count, Side side) {
  return side == Side::kLeft ? text.subspan(count) : text.first(text.size() - count);
}

TextView end_of(TextView text, std::size_t count, Side side) {
  return side == Side::kLeft ? text.first(count) : text.last(count);
}

/// How many characters in a row, from one side, pass the test.
template <class Test>
std::size_t run_length(TextView text, Side side, Test test) {
  std::size_t count = 0;
  while (count < text.size() && test(text[side == Side::kLeft ? count : text.size() - 1 - count])) {
    ++count;
  }
  Budget::spend_on_characters(count);
  return count;
}

Pieces split_at_spaces(TextView text, std::int64_t most_cuts, Side from) {
  Pieces pieces;
  for (text = stripped(text, from); !text.empty(); text = stripped(text, from)) {
    const auto is_in_word = [](Char character) { return !is_space(character.code); };
    const bool is_rest = std::ssize(pieces) == most_cuts;
    const std::size_t length = is_rest ? text.size() : run_length(text, from, is_in_word);
    pieces.push_back(end_of(text, length, from));
    text = without(text, length, from);
  }
  return pieces;
}

Pieces split_at(TextView text, TextView separator, std::int64_t most_cuts, Side from) {
  if (separator.empty()) fail("the separator is empty");
  Pieces pieces;
  while (std::ssize(pieces) != most_cuts) {
    const bool is_forward = from == Side::kLeft;
    const auto found = is_forward ? find_first(text, separator) : find_last(text, separator);
    if (!found) break;
    const std::size_t length = is_forward ? *found : text.size() - *found - separator.size();
    pieces.push_back(end_of(text, length, from));
    text = without(text, length + separator.size(), from);
  }
  pieces.push_back(text);
  return pieces;
}

}  // namespace

std::size_t valid_utf8_bytes(std::string_view bytes) {
  std::size_t position = 0;
  while (position < bytes.size()) {
    const std::optional<Character> character = first_character(bytes.substr(position));
    if (!character) break;
    position += character->bytes;
  }
  return position;
}

Text decode(std::string_view utf8, bool is_from_data) {
  Text text;
  text.reserve(utf8.size());
  append(text, utf8, is_from_data);
  return text;
}

std::string encode(TextView text) {
  Budget::spend_on_characters(text.size());
  std::string bytes;
  for (const Char character : text) {
    append_utf8(bytes, character.code);
  }
  return bytes;
}

void append_utf8(std::string& bytes, char32_t code) {
  std::array<utf8proc_uint8_t, 4> units{};
  const auto count = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), units.data());
  bytes.append(reinterpret_cast<const char*>(units.data()), static_cast<std::size_t>(count));
}

void append(Text& text, TextView more) {
  Budget::spend_on_characters(more.size());
  text.insert(text.end(), more.begin(), more.end());
}

void append(Text& text, std::string_view utf8, bool is_from_data) {
  while (!utf8.empty()) {
    const Character character = first_character(utf8).value();
    text.push_back({character.code, is_from_data});
    utf8.remove_prefix(character.bytes);
  }
}

Text copy_of(TextView text) { return {text.begin(), text.end()}; }

Text repeated(TextView text, std::int64_t times) {
  Text result;
  for (std::int64_t done = 0; done < times && !text.empty(); ++done) {
    append(result, text);
  }
  return result;
}

bool has_data(TextView text) {
  return std::ranges::any_of(text, [](Char character) { return character.is_from_data != 0; });
}

void mark_as_data(std::span<Char> text) {
  for (Char& character : text) {
    character.is_from_data = true;
  }
}

bool starts_with(TextView text, TextView start) {
  if (text.size() < start.size()) return false;
  const auto difference = std::mismatch(start.begin(), start.end(), text.begin()).first;
  Budget::spend_on_characters(static_cast<std::size_t>(difference - start.begin()));
  return difference == start.end();
}

std::optional<std::size_t> find_first(TextView text, TextView part, std::size_t from) {
  for (std::size_t position = from; position + part.size() <= text.size(); ++position) {
    if (position % 8 == 0) Budget::spend();
    if (part.empty()) return position;
    if (text[position] == part[0] && starts_with(text.subspan(position), part)) return position;
  }
  return std::nullopt;
}

std::optional<std::size_t> find_last(TextView text, TextView part) {
  for (std::size_t length = part.size(); length <= text.size(); ++length) {
    if (starts_with(text.last(length), part)) return text.size() - length;
  }
  return std::nullopt;
}

TextView stripped(TextView text, Side side, std::optional<TextView> characters) {
  if (side == Side::kBoth) {
    return stripped(stripped(text, Side::kLeft, characters), Side::kRight, characters);
  }
  const auto is_unwanted = [&](Char character) {
    if (!characters) return is_space(character.code);
    return find_first(*characters, {&character, 1}).has_value();
  };
  return without(text, run_length(text, side, is_unwanted), side);
}

Pieces split(TextView text, std::optional<TextView> separator, std::int64_t most_cuts, Side from) {
  Pieces pieces = separator ? split_at(text, *separator, most_cuts, from)
                            : split_at_spaces(text, most_cuts, from);
  if (from == Side::kRight) std::reverse(pieces.begin(), pieces.end());
  return pieces;
}

Pieces split_lines(TextView text, bool keeps_ends) {
  const auto is_in_line = [](Char character) { return !is_line_break(character.code); };
  Pieces lines;
  while (!text.empty()) {
    const std::size_t length = run_length(text, Side::kLeft, is_in_line);
    std::size_t next = std::min(length + 1, text.size());
    if (next < text.size() && text[length].code == '\r' && text[next].code == '\n') ++next;
    lines.push_back(text.first(keeps_ends ? next : length));
    text = text.subspan(next);
  }
  return lines;
}

Text replaced(TextView text, TextView old_part, TextView new_part, std::int64_t most) {
  const bool has_any_data = has_data(text);
  Text result;
  std::size_t copied = 0;
  std::size_t from = 0;
  for (std::int64_t done = 0; done != most; ++done) {
    const std::optional<std::size_t> found = find_first(text, old_part, from);
    if (!found) break;
    append(result, text.subspan(copied, *found - copied));
    append(result, new_part);
    if (old_part.empty() ? has_any_data : has_data(text.subspan(*found, old_part.size()))) {
      mark_as_data(std::span(result).last(new_part.size()));
    }
    copied = *found + old_part.size();
    from = old_part.empty() ? copied + 1 : copied;
  }
  append(result, text.subspan(copied));
  return result;
}

}  // namespace dojo::chat::jinja
