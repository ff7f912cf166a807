#include "apps/scaling/read/csv.h"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <new>

#include "apps/scaling/read/numbers.h"

namespace dojo::scaling {
namespace {

bool is_decoration(const TableRow& row) {
  const auto is_rule = [](const std::string& cell) {
    return cell.find_first_not_of("-=:") == std::string::npos;
  };
  return std::ranges::all_of(row.cells, is_rule) || row.cells.front().starts_with("# ");
}

/// Takes what libcsv finds.
struct RowCollector {
  static void end_cell(void* bytes, std::size_t length, void* self) {
    auto& collector = *static_cast<RowCollector*>(self);
    collector.row.cells.push_back(without_spaces_around({static_cast<const char*>(bytes), length}));
  }

  static void end_row(int /*terminator*/, void* self) {
    auto& [rows, row, line] = *static_cast<RowCollector*>(self);
    while (!row.cells.empty() && row.cells.back().empty()) {
      row.cells.pop_back();
    }
    if (!is_decoration(row)) rows.push_back(std::move(row));
    row = {line + 1};
  }

  std::vector<TableRow> rows;
  TableRow row{1};
  int line = 1;
};

}  // namespace

std::vector<TableRow> rows_in(std::string_view text, char separator, std::size_t most) {
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator);
  RowCollector collector;
  // A line at a time, so that each row knows where it starts.
  for (; !text.empty() && collector.rows.size() < most; ++collector.line) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    if (csv_parse(&parser, text.data(), length, RowCollector::end_cell, RowCollector::end_row,
                  &collector) != length)
      throw std::bad_alloc();
    text.remove_prefix(length);
  }
  csv_fini(&parser, RowCollector::end_cell, RowCollector::end_row, &collector);
  return std::move(collector.rows);
}

}  // namespace dojo::scaling
