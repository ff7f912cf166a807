#include "driver/report/manual.h"

#include <fmt/format.h>

#include "core/moves/kinds.h"

namespace dojo {
namespace {

struct ManualRow {
  std::string usage;
  std::string effect;
  std::string refusals;
};

std::string without_markup(std::string_view markdown) {
  std::string text(markdown);
  std::erase(text, '`');
  return text;
}

/// A move has a row for each of its forms.
std::vector<ManualRow> rows_of(const std::string& name) {
  std::vector<ManualRow> rows;
  for (const MoveKind* kind : kMoveKinds) {
    if (kind->name != name) continue;
    for (const MoveForm& form : kind->forms) {
      rows.push_back(
          {name + " " + form.usage(), without_markup(form.effect), without_markup(form.refusals)});
    }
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

std::string table_of_moves(MoveGroup group) {
  std::string table = "| Move | What it does | Refused when |\n|---|---|---|\n";
  for (const MoveKind* kind : kMoveKinds) {
    for (const MoveForm& form : kind->forms) {
      if (form.group != group) continue;
      table += fmt::format("| `{} {}` | {} | {} |\n", kind->name, form.usage(), form.effect,
                           form.refusals);
    }
  }
  return table;
}

}  // namespace dojo
