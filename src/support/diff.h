// The difference between two texts, line by line.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dojo {

struct DiffLine {
  enum class Kind : std::uint8_t { Same, Removed, Added };
  Kind kind = Kind::Same;
  /// Without its newline.
  std::string text;
  bool operator==(const DiffLine&) const = default;
};

/// Every line of both texts, with as few as possible removed and added. Where lines are replaced,
/// the old ones come first.
std::vector<DiffLine> diff_lines(std::string_view before, std::string_view after);

/// Neighbouring changes, and the lines around them.
struct Hunk {
  /// Where it starts in each text, counted from 1.
  int before_line = 1;
  int after_line = 1;
  std::vector<DiffLine> lines;
};

/// Keeps the changes and `context` lines on either side of each. Empty if nothing changed.
std::vector<Hunk> diff_hunks(const std::vector<DiffLine>& lines, int context = 2);

}  // namespace dojo
