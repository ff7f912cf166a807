#include "driver/tune/explain.h"

#include <algorithm>

#include "core/ir/traverse.h"

namespace dojo {
namespace {

const char* author_of(Origin origin) {
  switch (origin) {
    case Origin::Expert: return "the expert's";
    case Origin::Store: return "the best that tuning has found";
    case Origin::Given: return "the one given";
    case Origin::Bundle: return "a bundle's";
  }
  internal_error("unknown origin");
}

/// With the `open` that a build adds if a given schedule leaves array statements.
Schedule moves_played(const Build& built) {
  Schedule schedule;
  for (const std::string& line : built.artifacts.moves) {
    schedule.push_back(parse_move(line));
  }
  if (built.origin == Origin::Given && holds_array_code(replay(built.program, schedule).body)) {
    schedule.push_back({"open"});
  }
  return schedule;
}

void add_speeds(Explanation& explanation, const Build& built, const BuildOptions& options) {
  BenchOptions timing{complete_sizes(built.program, options.typical), options.seed};
  if (built.origin != Origin::Expert) timing.expert_typical = options.typical;
  const Benchmark timed = bench(built, timing);
  explanation.sizes.insert(timing.sizes.begin(), timing.sizes.end());
  explanation.speeds = {timed.timing.median,
                        timed.plain_seconds,
                        timed.expert_seconds,
                        timed.work,
                        timed.limits.operations_per_second,
                        timed.limits.bytes_per_second};
  explanation.warnings = timed.warnings;
}

}  // namespace

Explanation explain(const Build& built, const BuildOptions& options) {
  const Task task = task_of(built.source, options);
  Store store;
  Explanation explanation{.name = built.name,
                          .file = built.source.file,
                          .source = built.source.text,
                          .program = built.program,
                          .schedule = moves_played(built),
                          .author = author_of(built.origin),
                          .sizes = options.sizes,
                          .target = built.target,
                          .processor = task.processor,
                          .check = built.artifacts.check,
                          .history = store.history(task)};
  if (is_runnable(built) && executor_of(built.target).is_this_process())
    add_speeds(explanation, built, options);
  std::ranges::copy(store.take_warnings(), std::back_inserter(explanation.warnings));
  return explanation;
}

}  // namespace dojo
