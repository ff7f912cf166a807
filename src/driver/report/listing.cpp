#include "driver/report/listing.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <span>
#include <vector>

#include "support/diff.h"

namespace dojo::report {
namespace {

/// An edited line is looked for among this many changed lines on either side.
constexpr std::size_t kNearLines = 40;

using Tokens = std::vector<std::string_view>;

bool is_in_word(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || byte >= 0x80;
}

/// Words and numbers, with their dots; a comment; and any other character alone.
Tokens tokens_of(std::string_view line) {
  Tokens tokens;
  while (!line.empty()) {
    std::size_t size = line.front() == '#' ? line.size() : 1;
    const auto goes_on = [&] {
      const bool is_inner_dot =
          line[size] == '.' && size + 1 < line.size() && is_in_word(line[size + 1]);
      return is_in_word(line[size]) || is_inner_dot;
    };
    while (is_in_word(line.front()) && size < line.size() && goes_on()) {
      ++size;
    }
    tokens.push_back(line.substr(0, size));
    line.remove_prefix(size);
  }
  return tokens;
}

Html coloured(std::span<const std::string_view> tokens) {
  static const std::set<std::string_view> keywords{"kernel", "for", "in",  "step",  "if",   "else",
                                                   "and",    "or",  "not", "inout", "size", "as"};
  static const std::set<std::string_view> marks{"grid",     "block",   "warp",       "shared",
                                                "parallel", "vector",  "interleave", "unroll",
                                                "stream",   "prefetch"};
  Html result;
  for (const std::string_view token : tokens) {
    if (token.starts_with('#')) {
      result += html("<i>{}</i>", token);
    } else if (keywords.contains(token)) {
      result += html("<b>{}</b>", token);
    } else if (marks.contains(token)) {
      result += html("<em>{}</em>", token);
    } else {
      result += escaped(token);
    }
  }
  return result;
}

/// The tokens at each end of a line that another has too, whatever their indentation.
struct Kept {
  std::size_t indentation = 0;
  std::size_t head = 0;
  std::size_t tail = 0;
  std::size_t shared() const { return head + tail; }
};

std::size_t indentation_of(const Tokens& line) {
  const auto first =
      std::ranges::find_if(line, [](std::string_view token) { return token != " "; });
  return static_cast<std::size_t>(first - line.begin());
}

Kept kept_from(const Tokens& line, const Tokens& other) {
  Kept kept{indentation_of(line)};
  const auto a = std::span(line).subspan(kept.indentation);
  const auto b = std::span(other).subspan(indentation_of(other));
  const std::size_t most = std::min(a.size(), b.size());
  while (kept.head < most && a[kept.head] == b[kept.head]) {
    ++kept.head;
  }
  while (kept.shared() < most && a[a.size() - 1 - kept.tail] == b[b.size() - 1 - kept.tail]) {
    ++kept.tail;
  }
  return kept;
}

/// Marks what differs from the most similar line on the other side of the diff, if one is close.
Html changed_line(const Hunk& hunk, const std::vector<Tokens>& tokens, std::size_t at) {
  Kept best{indentation_of(tokens[at])};
  const std::size_t stop = std::min(tokens.size(), at + kNearLines);
  for (std::size_t other = at - std::min(at, kNearLines); other < stop; ++other) {
    const DiffLine::Kind kind = hunk.lines[other].kind;
    if (kind == DiffLine::Kind::Same || kind == hunk.lines[at].kind) continue;
    const Kept kept = kept_from(tokens[at], tokens[other]);
    if (kept.shared() > best.shared()) best = kept;
  }
  const std::span<const std::string_view> line = tokens[at];
  const std::size_t edited = line.size() - best.indentation - best.shared();
  if (edited == 0) return coloured(line);
  if (2 * best.shared() < edited) best = {best.indentation};
  const std::size_t start = best.indentation + best.head;
  return html("{}<mark>{}</mark>{}", coloured(line.first(start)),
              coloured(line.subspan(start, line.size() - start - best.tail)),
              coloured(line.last(best.tail)));
}

Html hunk_lines(const Hunk& hunk) {
  std::vector<Tokens> tokens;
  tokens.reserve(hunk.lines.size());
  for (const DiffLine& line : hunk.lines) {
    tokens.push_back(tokens_of(line.text));
  }
  Html result;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    switch (hunk.lines[at].kind) {
      case DiffLine::Kind::Same: result += html("<span>  {}\n</span>", coloured(tokens[at])); break;
      case DiffLine::Kind::Removed:
        result += html("<del>- {}\n</del>", changed_line(hunk, tokens, at));
        break;
      case DiffLine::Kind::Added:
        result += html("<ins>+ {}\n</ins>", changed_line(hunk, tokens, at));
        break;
    }
  }
  return result;
}

Html scrolling(const Html& code) { return html("<pre tabindex='0'><code>{}</code></pre>\n", code); }

}  // namespace

Html listing(std::string_view text) {
  Html lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines += html("<span>{}\n</span>", coloured(tokens_of(line)));
  }
  return scrolling(lines);
}

Html diff_listing(std::string_view before, std::string_view after) {
  Html lines;
  for (const Hunk& hunk : diff_hunks(diff_lines(before, after))) {
    if (!lines.markup.empty()) lines += html("<span class='gap'>  ⋯\n</span>");
    lines += hunk_lines(hunk);
  }
  if (lines.markup.empty()) return html("<p class='note'>The program is unchanged.</p>\n");
  return scrolling(lines);
}

}  // namespace dojo::report
