#include "driver/pipeline.h"

#include <algorithm>

#include "analysis/constant_work.h"
#include "analysis/teams.h"
#include "driver/cache.h"
#include "driver/version.h"
#include "ir/traverse.h"
#include "moves/kinds.h"
#include "support/text.h"

namespace dojo {

Target target_for(const Options& options) {
  constexpr int kMostThreads = 1024;
  if (options.threads < 0 || options.threads > kMostThreads) {
    fail("the number of threads must be from 1 to {}, and is {}", kMostThreads, options.threads);
  }
  Target target = target_named(options.target);
  if (options.threads > 0 && !target.is_gpu()) target.threads = options.threads;
  if (!options.runner.empty()) target.runner = words_of(options.runner);
  return target;
}

std::string compiler_name(const Compiler& compiler) {
  const Cache cache("compilers");
  const Record key{source_fingerprint(), compiler.identity};
  if (const auto known = cache.load(key)) return known->front();
  const std::optional<std::string> name = ask_name_and_version(compiler);
  if (!name) return std::filesystem::path(compiler.command.front()).filename();
  // A build warns if the cache cannot be written.
  static_cast<void>(cache.store(key, {*name}));
  return *name;
}

Task task_for(Program kernel, const Sizes& fixed, const Sizes& typical, const Options& options) {
  Task task{std::move(kernel), fixed, typical, target_for(options)};
  try {
    task.compiler = compiler_name(find_compiler(task.target));
  } catch (const MissingCompiler&) {
    task.compiler = "none";
  }
  const Venue venue = venue_of(task.target);
  if (!venue.processor.empty()) task.processor = venue.processor;
  return task;
}

Optimised play_and_open(const Program& program, Schedule schedule) {
  const Program played = replay(program, schedule);
  if (holds_array_code(played.body)) schedule.push_back({"open"});
  return {open_all(played), std::move(schedule)};
}

std::vector<std::string> lines_of(const Schedule& schedule) {
  std::vector<std::string> lines;
  lines.reserve(schedule.size());
  for (const Move& move : schedule) {
    lines.push_back(to_text(move));
  }
  return lines;
}

Schedule schedule_from(const std::vector<std::string>& lines) {
  Schedule schedule;
  std::ranges::transform(lines, std::back_inserter(schedule), parse_move);
  return schedule;
}

void fail_for_lack_of_constant(const std::string& parameter) {
  fail("{0} is const; give its value with --const {0}=FILE.npy", parameter);
}

std::optional<std::string> warning_of_one_thread(const Program& optimised, const Target& target) {
  const std::vector<std::string> loops = unbound_nests(run_time_statements(optimised));
  if (!target.is_gpu() || loops.empty()) return std::nullopt;
  return fmt::format("one thread of the GPU runs all of {} {}, which is slow",
                     loops.size() == 1 ? "loop" : "loops", listed(loops));
}

CheckOptions check_options_for(const Schedule& schedule, const Sizes& typical, std::uint64_t seed) {
  CheckOptions checking{typical, seed};
  checking.tries_wide_inputs =
      std::ranges::none_of(schedule, [](const Move& move) { return move.kind == kWinograd.name; });
  return checking;
}

}  // namespace dojo
