#include "frontend/notation/source.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "frontend/notation/limits.h"

namespace dojo::notation {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool looks_like_utf16(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return true;
  // Without a mark, ASCII letters alternate with zeros.
  return bytes.size() >= 4 && (bytes[0] == 0) == (bytes[2] == 0) &&
         (bytes[1] == 0) == (bytes[3] == 0) && (bytes[0] == 0) != (bytes[1] == 0);
}

std::string_view line_of(std::string_view source, int number) {
  for (int line = 1; line < number; ++line) {
    const std::size_t end = source.find('\n');
    if (end == std::string_view::npos) return {};
    source.remove_prefix(end + 1);
  }
  return source.substr(0, source.find('\n'));
}

/// The line's characters, with `?` for those that a terminal would garble or obey.
std::vector<std::string_view> printable_characters(std::string_view line) {
  std::vector<std::string_view> characters;
  while (!line.empty()) {
    const Character next = first_character(line).value_or(Character{});
    const bool is_control = next.code < ' ' || (next.code >= 0x7F && next.code < 0xA0);
    characters.push_back(is_control && next.code != '\t' ? "?" : line.substr(0, next.bytes));
    line.remove_prefix(next.bytes);
  }
  return characters;
}

std::string excerpt(std::string_view line, int column) {
  constexpr std::size_t kReach = 100;
  const std::vector<std::string_view> characters = printable_characters(line);
  const auto caret = std::min(static_cast<std::size_t>(std::max(column, 1) - 1), characters.size());
  const std::size_t first = caret - std::min(caret, kReach);
  const std::size_t last = std::min(characters.size(), caret + kReach);
  std::string text = first > 0 ? "..." : "";
  std::string margin(text.size(), ' ');
  for (std::size_t i = first; i < last; ++i) {
    text += characters[i];
    if (i < caret) margin += characters[i] == "\t" ? '\t' : ' ';
  }
  if (last < characters.size()) text += "...";
  return text + "\n" + margin + "^";
}

}  // namespace

std::string clean_source(std::string_view bytes, const std::string& file) {
  if (bytes.size() > kMaxFileBytes) {
    fail("{}: error: the file is larger than the limit of {} MiB", file, kMaxFileBytes >> 20);
  }
  if (looks_like_utf16(bytes)) fail("{}: error: the file is UTF-16; save it as UTF-8", file);
  if (bytes.find('\0') != std::string_view::npos) {
    fail("{}: error: the file is binary, not text in the notation", file);
  }
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());

  std::string text;
  text.reserve(bytes.size() + 1);
  char previous = 0;
  for (const char byte : bytes) {
    if (byte != '\n' || previous != '\r') text += byte == '\r' ? '\n' : byte;
    previous = byte;
  }
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

std::string render_error(const SourceError& error, std::string_view source,
                         const std::string& file) {
  const Location location = error.location;
  if (location.line == 0) return fmt::format("{}: error: {}", file, error.what());
  return fmt::format("{}:{}: error: {}\n{}", file, place(location), error.what(),
                     excerpt(line_of(source, location.line), location.column));
}

std::string place(Location location) {
  return fmt::format("{}:{}", location.line, location.column);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace dojo::notation
