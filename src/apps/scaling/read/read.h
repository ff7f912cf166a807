// Files of measurements: Extra-P's text, JSON and JSON Lines, and CSV.
#pragma once

#include <string_view>

#include "apps/scaling/experiment.h"

namespace dojo::scaling {

/// The names of a table's columns, in any letter case. Those left empty are guessed.
struct Columns {
  std::vector<std::string> regions;
  std::vector<std::string> parameters;
  std::vector<std::string> values;
  /// Read too, if there is such a column.
  std::string prior;
  /// What a guess looks for first.
  std::vector<std::string> usual_regions{"region", "callpath"};
  std::vector<std::string> usual_parameters;
  std::vector<std::string> usual_values{"value", "time", "seconds"};
};

/// The content tells the format. Every error names its line.
Experiment parse_measurements(std::string text, const std::string& file, const Columns& columns);

/// What a file that names no region or metric is of.
inline constexpr const char* kUnnamedRegion = "main";
inline constexpr const char* kUnnamedMetric = "time";

// The reader of each format, for text with plain line ends.
bool is_extrap_text(std::string_view text);
void read_extrap_text(std::string_view text, Experiment& experiment);
void read_json_measurements(std::string text, Experiment& experiment);
void read_table(std::string_view text, const Columns& columns, Experiment& experiment);

/// Fails at the line unless they are one to four, and distinct.
void set_parameters(const std::vector<std::string>& names, Experiment& experiment, int line);

}  // namespace dojo::scaling
