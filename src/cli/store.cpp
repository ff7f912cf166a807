#include <algorithm>
#include <functional>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"
#include "frontend/notation/source.h"
#include "support/text.h"
#include "tune/store/archive.h"

namespace dojo::cli {
namespace {

/// Passes on the archive's warnings, whether or not the work fails.
std::vector<std::string> with_archive(const std::function<void(store::Archive&)>& work) {
  store::Archive archive;
  try {
    work(archive);
  } catch (const Error&) {
    warn(archive.take_warnings());
    throw;
  }
  std::vector<std::string> warnings = archive.take_warnings();
  warn(warnings);
  return warnings;
}

void tally_command(const Invocation& invocation, std::string_view verb,
                   const std::function<store::Tally(store::Archive&)>& work) {
  store::Tally tally;
  const auto warnings = with_archive([&](store::Archive& archive) { tally = work(archive); });
  if (invocation.json) {
    print_store_tally_json(tally, warnings);
    return;
  }
  fmt::print("{} {}, {} and {}\n", verb, notation::counted(tally.tasks, "task"),
             notation::counted(tally.measurements, "measurement"),
             notation::counted(tally.bests, "best schedule"));
}

std::string sizes_cell(const store::Spelling& spelling) {
  std::string cell = assignments(spelling.fixed);
  if (spelling.typical.empty()) return cell.empty() ? "-" : cell;
  if (!cell.empty()) cell += ", ";
  return cell + "typically " + assignments(spelling.typical);
}

Row summary_row(const store::Summary& summary) {
  const std::optional<Measurement>& best = summary.best;
  const bool was_raced = best && best->seconds > 0 && best->expert_seconds > 0;
  return {summary.name + (summary.is_strict ? " (strict)" : ""),
          sizes_cell(summary.spelling),
          summary.platform.target,
          std::to_string(summary.platform.threads),
          best ? duration_text(best->seconds) : "-",
          was_raced ? fmt::format("{:.2f}x", best->expert_seconds / best->seconds) : "-",
          std::to_string(summary.measurements),
          fmt::format("{:.0f} s", summary.search_seconds)};
}

/// One table for each processor and compiler.
void print_summaries(const std::vector<store::Summary>& summaries) {
  std::map<std::string, std::vector<Row>> tables;
  for (const store::Summary& summary : summaries) {
    std::vector<Row>& rows = tables[summary.platform.processor + ", " + summary.platform.compiler];
    if (rows.empty()) {
      rows.push_back(
          {"kernel", "sizes", "target", "threads", "time", "speed-up", "measurements", "searched"});
    }
    rows.push_back(summary_row(summary));
  }
  const char* gap = "";
  for (const auto& [heading, rows] : tables) {
    fmt::print("{}{}:\n", gap, heading);
    print_table(rows, /*text_columns=*/3);
    gap = "\n";
  }
}

}  // namespace

void store_list_command(const Invocation& invocation) {
  std::vector<store::Summary> summaries;
  const auto warnings = with_archive([&](store::Archive& archive) { summaries = archive.list(); });
  if (invocation.json) {
    print_store_list_json(summaries, warnings);
  } else if (summaries.empty()) {
    fmt::print(stderr, "nothing has been tuned\n");
  } else {
    print_summaries(summaries);
  }
}

void store_export_command(const Invocation& invocation) {
  tally_command(invocation, "exported", [&](store::Archive& archive) {
    return archive.export_to(invocation.files.front(), invocation.force);
  });
}

void store_import_command(const Invocation& invocation) {
  tally_command(invocation, "added", [&](store::Archive& archive) {
    return archive.import_from(invocation.files.front());
  });
}

void store_clear_command(const Invocation& invocation) {
  tally_command(invocation, "forgot", [](store::Archive& archive) { return archive.clear(); });
}

}  // namespace dojo::cli
