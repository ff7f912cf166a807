#include "backend/emit/text.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace dojo::emit {
namespace {

constexpr std::size_t kColumns = 100;
constexpr std::size_t kDeepestIndent = 40;
constexpr char32_t kReplacement = 0xfffd;

int nesting_change(char character) {
  if (character == '(' || character == '[') return 1;
  return character == ')' || character == ']' ? -1 : 0;
}

/// The space at which to fold: after a comma or an operator, least nested and then latest.
std::size_t fold_position(std::string_view line, std::size_t room) {
  constexpr std::string_view kFoldAfter = ",;+-*/&|?:=";
  std::size_t best = std::string_view::npos;
  int best_nesting = std::numeric_limits<int>::max();
  int nesting = 0;
  for (std::size_t at = 1; at < line.size() && (at <= room || best > room); ++at) {
    nesting += nesting_change(line[at - 1]);
    if (line[at] != ' ' || kFoldAfter.find(line[at - 1]) == std::string_view::npos) continue;
    if (at > room) return at;
    if (at < room / 4 || nesting > best_nesting) continue;
    best = at;
    best_nesting = nesting;
  }
  return best;
}

/// Excludes controls, and the marks that reorder or hide text.
bool is_visible(char32_t point) {
  if (point < 0x80) return point >= ' ' && point != 0x7f;
  return point > 0xa0 && point != 0x61c && (point < 0x2000 || point > 0x206f) && point < 0xd800;
}

}  // namespace

void Writer::add(std::string_view line) {
  if (line.starts_with('}')) --depth_;
  std::size_t indent = line.starts_with('#') ? 0 : std::min(2 * depth_, kDeepestIndent);
  const std::size_t folded_indent = indent + 4;
  if (line.ends_with('{')) ++depth_;
  const bool may_fold = !line.starts_with('#') && line.find('"') == std::string_view::npos;
  while (may_fold && indent + line.size() > kColumns) {
    const std::size_t fold = fold_position(line, kColumns - indent);
    if (fold == std::string_view::npos) break;
    text_.append(indent, ' ').append(line.substr(0, fold)) += '\n';
    line.remove_prefix(fold + 1);
    indent = folded_indent;
  }
  text_.append(indent, ' ').append(line) += '\n';
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::string parameter_list(const std::vector<std::string>& declarations) {
  return declarations.empty() ? "void" : joined(declarations);
}

std::string array_literal(std::string_view type, const std::vector<std::string>& elements) {
  return elements.empty() ? "NULL" : fmt::format("({}[]){{{}}}", type, joined(elements));
}

std::string octal_lines(const Array& bytes) {
  constexpr std::size_t kBytesPerLine = 64;
  std::string text;
  text.reserve((bytes.bytes() * 33 / 8) + 8);
  for (std::size_t position = 0; position < bytes.bytes(); ++position) {
    if (position % kBytesPerLine == 0) text += position == 0 ? "  \"" : "\"\n  \"";
    const auto byte = static_cast<unsigned>(bytes.data()[position]);
    text += '\\';
    for (const unsigned shift : {6U, 3U, 0U}) {
      text += static_cast<char>('0' + ((byte >> shift) & 7U));
    }
  }
  return text + '"';
}

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \n") - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  std::size_t start = 0;
  int nesting = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size()) {
      nesting += nesting_change(text[at]);
      if (text[at] != separator || nesting > 0) continue;
    }
    const std::string_view part = trimmed(text.substr(start, at - start));
    if (!part.empty()) parts.emplace_back(part);
    start = at + 1;
  }
  return parts;
}

std::string filled(std::string_view text, const std::map<std::string_view, std::string>& values) {
  std::string result;
  for (std::size_t open = 0; (open = text.find('$')) != std::string_view::npos;) {
    const std::size_t close = text.find('$', open + 1);
    result += text.substr(0, open);
    result += values.at(text.substr(open + 1, close - open - 1));
    text.remove_prefix(close + 1);
  }
  return result.append(text);
}

char32_t take_code_point(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text.front());
  const int length = std::countl_one(first);
  text.remove_prefix(1);
  if (length == 0) return first;
  if (length == 1 || length > 4) return kReplacement;
  char32_t point = first & (0x7fU >> length);
  for (int count = 1; count < length; ++count) {
    if (text.empty() || (text.front() & 0xc0) != 0x80) return kReplacement;
    point = (point << 6) | (text.front() & 0x3f);
    text.remove_prefix(1);
  }
  return point < 0x80 ? kReplacement : point;
}

std::string comment_text(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view before = text;
    const char32_t point = take_code_point(text);
    const char last = result.empty() ? '*' : result.back();
    const bool makes_token = (last == '*' && point == '/') || (last == '/' && point == '*') ||
                             (last == '?' && point == '?');
    if (makes_token) result += ' ';
    const bool is_kept = is_visible(point) && point != '\\';
    result += is_kept ? before.substr(0, before.size() - text.size()) : "_";
  }
  return result;
}

std::string string_literal(std::string_view text) {
  std::string result = "\"";
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte == '"' || byte == '\\' || byte == '?') result += '\\';
    result +=
        byte >= ' ' && byte < 0x7f ? std::string(1, character) : fmt::format("\\{:03o}", byte);
  }
  return result + '"';
}

}  // namespace dojo::emit
