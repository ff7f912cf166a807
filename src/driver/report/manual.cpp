#include "driver/report/manual.h"

#include <fmt/format.h>

#include <sstream>

#include "core/moves/kinds.h"
#include "move_tables.h"

namespace dojo {
namespace {

struct ManualRow {
  std::string usage;
  std::string effect;
  std::string refusals;
};

std::string next_cell(std::istream& row) {
  std::string cell;
  std::getline(row >> std::ws, cell, '|');
  std::erase(cell, '`');
  return cell.erase(cell.find_last_not_of(' ') + 1);
}

/// A move has a row for each of its forms.
std::vector<ManualRow> rows_of(const std::string& name) {
  std::vector<ManualRow> rows;
  std::istringstream lines(kMoveTables);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("| `" + name + " ")) continue;
    std::istringstream row(line.substr(1));
    rows.push_back({next_cell(row), next_cell(row), next_cell(row)});
  }
  return rows;
}

}  // namespace

std::vector<std::string> move_names() {
  std::vector<std::string> names;
  names.reserve(kMoveKinds.size());
  for (const MoveKind* kind : kMoveKinds) {
    names.emplace_back(kind->name);
  }
  return names;
}

std::string purpose_of(const std::string& name) {
  std::vector<std::string> effects;
  for (const ManualRow& row : rows_of(name)) {
    effects.push_back(row.effect);
  }
  return fmt::format("{}", fmt::join(effects, "; or "));
}

std::string summary_of_moves() {
  Names lines;
  for (const std::string& name : move_names()) {
    for (const ManualRow& row : rows_of(name)) {
      lines.insert(fmt::format("  {:<34} {}", row.usage, row.effect));
    }
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string manual_of_move(const std::string& name) {
  std::vector<std::string> entries;
  for (const ManualRow& row : rows_of(name)) {
    entries.push_back(
        fmt::format("{}\n  {}\n  refused when: {}", row.usage, row.effect, row.refusals));
  }
  return fmt::format("{}", fmt::join(entries, "\n"));
}

}  // namespace dojo
