#include "driver/build/pipeline.h"

#include <algorithm>

#include "core/analysis/constant_work.h"
#include "core/analysis/teams.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "core/target/host.h"
#include "driver/build/cache.h"
#include "support/text.h"
#include "support/version.h"
#include "tune/expert/expert.h"

namespace dojo {

std::string name_of_variant(const std::string& exports, const Build& built, std::size_t variant) {
  return built.variants.size() == 1 ? exports : variant_name(exports, built.variants[variant]);
}

std::string text_of_variant(Program optimised, const Build& built, std::size_t variant) {
  if (built.variants.size() > 1)
    optimised.name = variant_name(optimised.name, built.variants[variant]);
  return to_text(optimised);
}

Compiler last_known_compiler(const Target& target) {
  if (!target.compiler.empty() || target.is_gpu() || is_foreign(target))
    return find_compiler(target);
  const Cache cache("compilers");
  const Record key{"last", std::string(host_architecture())};
  const std::optional<Record> last = cache.load(key);
  try {
    Compiler compiler = find_compiler(target);
    const Record found{compiler.identity, compiler.command.front()};
    if (last != found) static_cast<void>(cache.store(key, found));
    return compiler;
  } catch (const Error&) {
    if (!last) throw;
    return {{last->at(1)}, last->at(0)};
  }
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

Task task_for(Program kernel, const Sizes& fixed, const Sizes& typical, const Target& target) {
  Task task{std::move(kernel), fixed, typical, target};
  try {
    task.compiler = compiler_name(last_known_compiler(task.target));
  } catch (const MissingCompiler&) {
    task.compiler = "none";
  }
  const Executor executor = executor_of(task.target);
  if (!executor.processor.empty()) task.processor = executor.processor;
  return task;
}

Program sized_kernel(const Task& task) {
  return task.fixed.empty() ? task.kernel : fix_sizes(task.kernel, task.fixed);
}

Optimised cached_expert(const Task& task) {
  const Cache cache("schedules");
  const Program kernel = sized_kernel(task);
  const Record key{source_fingerprint(), to_text(kernel), assignments(task.typical),
                   target_identity(task.target)};
  if (const auto moves = cache.load(key)) return play_and_open(kernel, schedule_from(*moves));
  const Plan plan = play_expert(kernel, task.target, task.typical);
  // The library's own entry warns if the cache cannot be written.
  static_cast<void>(cache.store(key, lines_of(plan.schedule)));
  return {plan.program, plan.schedule};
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
  fail("{0} is const; give its value with --const {0}=FILE.npy, or in `constants`", parameter);
}

std::optional<std::string> warning_of_one_thread(const Program& optimised, const Target& target) {
  const std::vector<std::string> loops = unbound_nests(run_time_statements(optimised));
  if (!target.is_gpu() || loops.empty()) return std::nullopt;
  return fmt::format("one thread of the GPU runs all of {} {}, which is slow",
                     loops.size() == 1 ? "loop" : "loops", listed(loops));
}

}  // namespace dojo
