#include "driver/pipeline.h"

#include <algorithm>

#include "driver/cache.h"
#include "driver/version.h"
#include "ir/traverse.h"
#include "moves/kinds.h"

namespace dojo {

Target target_for(const Options& options) {
  constexpr int kMostThreads = 1024;
  if (options.threads < 0 || options.threads > kMostThreads) {
    fail("the number of threads must be from 1 to {}, and is {}", kMostThreads, options.threads);
  }
  Target target = target_named(options.target);
  if (options.threads > 0) target.threads = options.threads;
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

CheckOptions check_options_for(const Schedule& schedule, const Sizes& typical, std::uint64_t seed) {
  CheckOptions checking{typical, seed};
  checking.tries_wide_inputs =
      std::ranges::none_of(schedule, [](const Move& move) { return move.kind == kWinograd.name; });
  return checking;
}

std::string lack_of_check(const Build& built) {
  return fmt::format("{} is unchecked: this processor cannot run the target {}", built.name,
                     built.target.name);
}

std::string lack_of_openmp(const Build& built, const Compiler& compiler) {
  return fmt::format(
      "{} runs on one thread: the C compiler {} has no OpenMP (for Clang on Debian: "
      "apt install libomp-dev)",
      built.name, compiler.command.front());
}

}  // namespace dojo
