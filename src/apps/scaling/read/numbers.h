// Numbers as people and spreadsheets write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/scaling/experiment.h"

namespace dojo::scaling {

/// A finite number as C writes it.
std::optional<double> plain_number(std::string_view text);

/// Which of `.` and `,` is a file's decimal mark. `1,024` alone cannot say, so all are seen first.
class NumberStyle {
 public:
  /// `usual` is the mark where no number tells, or 0 to refuse those that could go either way.
  explicit NumberStyle(char usual) : usual_(usual) {}

  void see(std::string_view text);
  /// Fails at the line, naming `what`, unless the text is a number.
  double read(std::string_view text, const std::string& what, const Experiment& file,
              int line) const;

 private:
  char usual_;
  bool has_points_ = false;
  bool has_commas_ = false;
};

/// In either style.
bool looks_numeric(std::string_view text);

std::string without_spaces_around(std::string_view text);
/// The parts between any of the separators, but for empty ones.
std::vector<std::string> split_at(std::string_view text, std::string_view separators);

}  // namespace dojo::scaling
