#include "support/diff.h"

#include <algorithm>
#include <span>

namespace dojo {
namespace {

using LineSpan = std::span<const std::string_view>;

/// Past this many pairs of lines, a changed part is shown as replaced whole.
constexpr std::size_t kMostLinePairs = std::size_t{1} << 24;

std::vector<std::string_view> lines_to_compare(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

void add_diff_lines(std::vector<DiffLine>& diff, DiffLine::Kind kind, LineSpan lines) {
  for (const std::string_view line : lines) {
    diff.push_back({kind, std::string(line)});
  }
}

/// At [i][j], the length of the longest sequence that before[i..] and after[j..] have in common.
std::vector<std::vector<int>> common_lengths(LineSpan before, LineSpan after) {
  std::vector lengths(before.size() + 1, std::vector<int>(after.size() + 1));
  for (std::size_t i = before.size(); i-- > 0;) {
    for (std::size_t j = after.size(); j-- > 0;) {
      lengths[i][j] = before[i] == after[j] ? lengths[i + 1][j + 1] + 1
                                            : std::max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  return lengths;
}

void add_changed_part(std::vector<DiffLine>& diff, LineSpan before, LineSpan after) {
  std::size_t i = 0;
  std::size_t j = 0;
  if (before.size() * after.size() <= kMostLinePairs) {
    const std::vector<std::vector<int>> lengths = common_lengths(before, after);
    while (i < before.size() && j < after.size()) {
      if (before[i] == after[j]) {
        diff.push_back({DiffLine::Kind::Same, std::string(before[i++])});
        ++j;
      } else if (lengths[i + 1][j] >= lengths[i][j + 1]) {
        diff.push_back({DiffLine::Kind::Removed, std::string(before[i++])});
      } else {
        diff.push_back({DiffLine::Kind::Added, std::string(after[j++])});
      }
    }
  }
  add_diff_lines(diff, DiffLine::Kind::Removed, before.subspan(i));
  add_diff_lines(diff, DiffLine::Kind::Added, after.subspan(j));
}

}  // namespace

std::vector<DiffLine> diff_lines(std::string_view before, std::string_view after) {
  const std::vector<std::string_view> old_lines = lines_to_compare(before);
  const std::vector<std::string_view> new_lines = lines_to_compare(after);
  const LineSpan a = old_lines;
  const LineSpan b = new_lines;
  const std::size_t shorter = std::min(a.size(), b.size());
  std::size_t head = 0;
  while (head < shorter && a[head] == b[head]) {
    ++head;
  }
  std::size_t tail = 0;
  while (head + tail < shorter && a[a.size() - tail - 1] == b[b.size() - tail - 1]) {
    ++tail;
  }
  std::vector<DiffLine> diff;
  add_diff_lines(diff, DiffLine::Kind::Same, a.first(head));
  add_changed_part(diff, a.first(a.size() - tail).subspan(head),
                   b.first(b.size() - tail).subspan(head));
  add_diff_lines(diff, DiffLine::Kind::Same, a.last(tail));
  return diff;
}

std::vector<Hunk> diff_hunks(const std::vector<DiffLine>& lines, int context) {
  const auto is_near_a_change = [&](std::ptrdiff_t position) {
    const auto first = lines.begin() + std::max<std::ptrdiff_t>(position - context, 0);
    const auto last = lines.begin() + std::min(position + context + 1, std::ssize(lines));
    return std::any_of(first, last,
                       [](const DiffLine& line) { return line.kind != DiffLine::Kind::Same; });
  };
  std::vector<Hunk> hunks;
  Hunk next;
  bool is_open = false;
  for (std::ptrdiff_t position = 0; const DiffLine& line : lines) {
    const bool is_shown = is_near_a_change(position++);
    if (is_shown && !is_open) hunks.push_back(next);
    if (is_shown) hunks.back().lines.push_back(line);
    is_open = is_shown;
    if (line.kind != DiffLine::Kind::Added) ++next.before_line;
    if (line.kind != DiffLine::Kind::Removed) ++next.after_line;
  }
  return hunks;
}

}  // namespace dojo
