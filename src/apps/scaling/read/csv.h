// The rows of a CSV file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dojo::scaling {

struct TableRow {
  int line = 0;
  /// Without the empty ones at its end.
  std::vector<std::string> cells;

  std::string at(std::size_t column) const { return column < cells.size() ? cells[column] : ""; }
};

/// The first `most` that are not blank, comments or rules.
std::vector<TableRow> rows_in(std::string_view text, char separator, std::size_t most = SIZE_MAX);

}  // namespace dojo::scaling
