#include "tune/store/archive.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/ir/print.h"
#include "frontend/notation/read.h"
#include "support/files.h"
#include "tune/store/exchange.h"
#include "tune/store/tables.h"

namespace dojo::store {
namespace {

/// From `kernel NAME(`, with which the printer starts.
std::string kernel_name(const Spelling& spelling) {
  const std::string head = spelling.kernel.substr(0, spelling.kernel.find('('));
  return head.substr(head.find(' ') + 1);
}

bool is_strict(const Spelling& spelling) {
  return spelling.kernel.find(":\n    strict\n") != std::string::npos;
}

std::vector<Summary> summarise(Tables& tables) {
  std::vector<Summary> summaries;
  Id previous_task = 0;
  for (const SpellingRow& first : tables.all_spellings()) {
    if (first.task == previous_task) continue;
    previous_task = first.task;
    const std::optional<Entry> best = tables.best(first.task);
    const Spelling spelling = best ? tables.spelling(best->spelling).spelling : first.spelling;
    const std::vector<Entry> history = tables.history(first.task);
    summaries.push_back({kernel_name(spelling), is_strict(spelling), spelling, first.platform,
                         best ? std::optional(best->measurement) : std::nullopt, history.size(),
                         history.empty() ? 0 : history.back().measurement.search_seconds});
  }
  return summaries;
}

Tally tally_of(const std::vector<Summary>& summaries) {
  Tally tally{.tasks = summaries.size()};
  for (const Summary& summary : summaries) {
    tally.measurements += summary.measurements;
    tally.bests += summary.best ? 1 : 0;
  }
  return tally;
}

Results results_of(const SpellingRow& row, Tables& tables) {
  Results results{row.spelling, row.platform};
  const std::optional<Entry> best = tables.best(row.task);
  if (best && best->spelling == row.id) results.best = best->measurement;
  for (Entry& entry : tables.history(row.task)) {
    if (entry.spelling == row.id && tables.complete(entry)) {
      results.history.push_back(std::move(entry.measurement));
    }
  }
  return results;
}

std::vector<Results> all_results(Tables& tables) {
  std::vector<Results> all;
  for (const SpellingRow& row : tables.all_spellings()) {
    all.push_back(results_of(row, tables));
  }
  return all;
}

/// Results from a file, with a key that was computed here.
struct Arrival {
  Key key;
  Results results;
};

Arrival examine(Results results) {
  Spelling& spelling = results.spelling;
  const Program kernel = read_program(spelling.kernel, "kernel");
  spelling.kernel = to_text(kernel);
  const Program program = fix_sizes(kernel, spelling.fixed);
  fix_sizes(program, spelling.typical);
  if (results.best) {
    if (results.best->fate != Fate::Timed) fail("its best was not timed");
    try {
      replay(program, results.best->schedule);
    } catch (const Refusal& refusal) {
      fail("its best schedule does not replay: {}", refusal.what());
    }
  }
  return {key_of(kernel, spelling, results.platform), std::move(results)};
}

std::vector<Arrival> read_arrivals(const std::filesystem::path& source) {
  const std::string text = read_file(source);
  std::vector<Arrival> arrivals;
  std::string place;
  try {
    for (Results& results : from_export_text(text)) {
      place = fmt::format("tasks[{}]: ", arrivals.size());
      arrivals.push_back(examine(std::move(results)));
    }
  } catch (const Error& error) {
    fail("cannot import {}: {}{}", source.string(), place, error.what());
  }
  return arrivals;
}

auto identity_of(const Measurement& measurement) {
  return std::tuple(measurement.program, measurement.fate, measurement.seconds,
                    measurement.expert_seconds, measurement.search_seconds);
}

bool is_faster(const Measurement& a, const Measurement& b) {
  const bool both_raced = a.expert_seconds > 0 && b.expert_seconds > 0;
  return both_raced ? relative_time(a) < relative_time(b) : a.seconds < b.seconds;
}

void merge(const Arrival& arrival, Tables& tables, Tally& added) {
  const Results& results = arrival.results;
  if (tables.find_task(arrival.key) == 0) ++added.tasks;
  const SpellingRow row = tables.enter(arrival.key, results.spelling);
  std::multiset<decltype(identity_of({}))> present;
  for (const Entry& entry : tables.history(row.task)) {
    if (entry.spelling == row.id) present.insert(identity_of(entry.measurement));
  }
  for (const Measurement& measurement : results.history) {
    if (present.extract(identity_of(measurement))) continue;
    tables.add(row.id, measurement);
    ++added.measurements;
  }
  const std::optional<Entry> rival = tables.best(row.task);
  if (results.best && (!rival || is_faster(*results.best, rival->measurement))) {
    tables.set_best(row, *results.best);
    ++added.bests;
  }
}

}  // namespace

std::vector<Summary> Archive::list() {
  std::vector<Summary> summaries;
  database_.transact(Intent::Read, [&](Connection& connection) {
    Tables tables(connection);
    summaries = summarise(tables);
  });
  return summaries;
}

std::vector<Results> Archive::results() {
  std::vector<Results> all;
  database_.transact(Intent::Read, [&](Connection& connection) {
    Tables tables(connection);
    all = all_results(tables);
  });
  return all;
}

Tally Archive::export_to(const std::filesystem::path& destination, const Force& force) {
  std::error_code absent;
  if (file_ && std::filesystem::equivalent(*file_, destination, absent)) {
    fail("cannot export to {}: it is the store itself", destination.string());
  }
  require_replaceable(destination, FileKind::StoreExport, force);
  std::vector<Results> all;
  Tally written;
  database_.transact(Intent::Read, [&](Connection& connection) {
    Tables tables(connection);
    all = all_results(tables);
    written = tally_of(summarise(tables));
  });
  // What is left would replace an earlier export, just when that is needed.
  if (database_.has_found_damage()) fail("nothing was exported, because the store was damaged");
  write_file(destination, to_export_text(all));
  return written;
}

Tally Archive::import_from(const std::filesystem::path& source) {
  const std::vector<Arrival> arrivals = read_arrivals(source);
  Tally added;
  if (arrivals.empty()) return added;
  database_.transact(Intent::Add, [&](Connection& connection) {
    Tables tables(connection);
    added = {};  // After damage this runs again.
    for (const Arrival& arrival : arrivals) {
      merge(arrival, tables, added);
    }
  });
  return added;
}

Tally Archive::clear() {
  Tally forgotten;
  database_.transact(Intent::Change, [&](Connection& connection) {
    Tables tables(connection);
    const Tally held = tally_of(summarise(tables));
    tables.clear();
    forgotten = held;
  });
  return forgotten;
}

}  // namespace dojo::store
