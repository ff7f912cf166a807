#include "driver/bench/bench.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "backend/run/check.h"
#include "backend/run/compile.h"
#include "backend/run/limits.h"
#include "core/analysis/marks.h"
#include "core/ir/traverse.h"
#include "core/moves/move.h"
#include "driver/bench/rate_log.h"
#include "driver/build/cache.h"
#include "support/cores.h"
#include "support/process.h"
#include "support/text.h"
#include "support/version.h"
#include "tune/expert/expert.h"
#include "tune/expert/simplify.h"

namespace dojo {
namespace {

constexpr double kKernelSeconds = 0.5;
constexpr double kPlainSeconds = 0.1;

Block without_marks(const Stmt& stmt) {
  if (stmt.as<Prefetch>() != nullptr) return {};
  if (const auto* loop = stmt.as<Loop>()) {
    return {Stmt::make(Loop{loop->range, {}, loop->body}, stmt.location())};
  }
  if (const auto* assign = stmt.as<Assign>()) {
    Assign plain = *assign;
    plain.stream = false;
    return {Stmt::make(std::move(plain), stmt.location())};
  }
  return {stmt};
}

Library plain_loops(const Build& built) {
  Program program = open_all(built.program);
  program.body = rewrite_stmts(program.body, without_marks);
  Target target = built.target;
  target.threads = 1;
  return compile_program(program, target);
}

/// Restores the arrays that a call updates, whose values could otherwise drift into the slow
/// subnormal range. Empty if there are none.
std::function<void()> restorer(const Program& program, const Arguments& arguments) {
  std::vector<std::pair<Array, Array>> saved;
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role != Role::InOut) continue;
    const Array& array = arguments.arrays.at(parameter.buffer.name);
    saved.emplace_back(array, array.clone());
  }
  if (saved.empty()) return {};
  return [saved] {
    for (const auto& [array, original] : saved) {
      std::memcpy(array.data(), original.data(), original.bytes());
    }
  };
}

void page_in_results(const Program& program, const Arguments& arguments) {
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role != Role::Result) continue;
    const Array& array = arguments.arrays.at(parameter.buffer.name);
    std::memset(array.data(), 0, array.bytes());
  }
}

void time_kernel(const Build& built, const BenchOptions& options, Benchmark& result) {
  const Library library = load(built);
  const Arguments arguments = make_arguments(built.program, options.sizes, options.seed);
  const std::function<void()> restore = restorer(built.program, arguments);
  page_in_results(built.program, arguments);
  std::vector<TimedTask> tasks{BoundCall(library, arguments).as_task(restore)};
  std::optional<Library> expert;
  if (options.expert_typical) {
    const Plan plan = play_expert(built.program, built.target, *options.expert_typical);
    expert = compile_program(plan.program, built.target);
    tasks.push_back(BoundCall(*expert, arguments).as_task(restore));
  }
  const std::vector<Timing> timings = time_interleaved(tasks, kKernelSeconds);
  result.timing = timings.front();
  if (expert) result.expert_seconds = timings.back().median;
  if (library.is_emulated()) result.warnings.emplace_back(kEmulatedTimes);
  // On a GPU they would have one thread.
  if (!options.time_plain_loops || built.target.is_gpu() || library.is_emulated()) return;
  try {
    const Library plain = plain_loops(built);
    result.plain_seconds =
        time_interleaved({BoundCall(plain, arguments).as_task(restore)}, kPlainSeconds)
            .front()
            .median;
  } catch (const Error& error) {
    // They keep every temporary whole, which may take more memory than there is.
    result.warnings.push_back(fmt::format("the plain loops were not timed: {}", error.what()));
  }
}

/// Machines may share a home directory, and a process may be held to fewer cores than the last.
std::string machine_identity() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  std::string identity;
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    if (line.starts_with("model") || line.starts_with("cpu family")) identity += line;
  }
  return fmt::format("{} {} {}", identity, usable_cores(),
                     environment_variable("OMP_NUM_THREADS").value_or(""));
}

/// The best recent measurement of a rate. One that the kernel has beaten is taken again at once.
double limit(const Build& built, const std::string& what, double reached,
             const std::function<double(const Compiler&)>& measure) {
  const Compiler compiler = find_compiler(built.target);
  const Cache cache("limits");
  const Record key{source_fingerprint(), what, target_identity(built.target), compiler.identity,
                   machine_identity()};
  RateLog log(cache.load(key).value_or(Record{}),
              std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
  if (log.wants_another() || log.best() <= reached) {
    log.add(std::round(measure(compiler)));
    // build() has warned already if the cache cannot be written.
    static_cast<void>(cache.store(key, log.record()));
  }
  return log.best();
}

/// Keeps four significant bits, so that near sizes share a measurement.
std::int64_t rounded_bytes(double bytes) {
  int exponent = 0;
  const double fraction = std::frexp(bytes, &exponent);
  return static_cast<std::int64_t>(std::ldexp(std::floor(fraction * 16) / 16, exponent));
}

/// The source does not show all that a mask makes needless; the expert's simplifications do.
Work least_work(const Build& built, const Sizes& sizes) {
  expert::Player player(built.program, built.target, sizes);
  if (!has_marks(built.program.body)) expert::simplify_statements(player);
  Work work = count_work(built.program, sizes);
  work.operations = std::min(work.operations, count_work(player.program(), sizes).operations);
  return work;
}

Limits limits_for(const Build& built, const Work& work, double seconds) {
  const auto is_inout = [](const Parameter& parameter) { return parameter.role == Role::InOut; };
  const Traffic traffic{rounded_bytes(work.bytes_read), rounded_bytes(work.bytes_written),
                        std::ranges::any_of(built.program.parameters, is_inout)};
  const auto peak = [&](const Compiler& compiler) {
    return measure_peak(compiler, built.target, work.type);
  };
  const auto bandwidth = [&](const Compiler& compiler) {
    return measure_bandwidth(compiler, built.target, traffic);
  };
  const std::string sweep =
      fmt::format("sweep {} {} {}", traffic.bytes_read, traffic.bytes_written, traffic.in_place);
  return {
      limit(built, fmt::format("peak {}", type_name(work.type)), work.operations / seconds, peak),
      limit(built, sweep, (work.bytes_read + work.bytes_written) / seconds, bandwidth)};
}

}  // namespace

double Benchmark::share_of_limit() const {
  return std::max(compute_seconds(), memory_seconds()) / timing.median;
}

double bytes_of_arguments(const Program& program, const Sizes& sizes) {
  double total = 0;
  for (const Parameter& parameter : program.parameters) {
    double bytes = byte_size(parameter.buffer.type);
    for (const Index& dimension : parameter.buffer.shape) {
      bytes *= static_cast<double>(evaluate(dimension, sizes).value_or(0));
    }
    total += bytes;
  }
  return total;
}

bool accepts(const Program& program, const Sizes& sizes) {
  for (const Parameter& parameter : program.parameters) {
    for (const Index& dimension : parameter.buffer.shape) {
      if (evaluate(dimension, sizes).value_or(-1) < 0) return false;
    }
  }
  return std::ranges::all_of(program.requirements, [&](const Expr& requirement) {
    return holds(requirement, sizes).value_or(false);
  });
}

Sizes complete_sizes(const Program& program, const Sizes& given) {
  constexpr double kMostOperations = 1e9;
  constexpr double kMostBytes = 64e6;
  std::vector<std::string> missing = program.all_sizes();
  std::erase_if(missing, [&](const std::string& name) { return given.contains(name); });
  if (missing.empty()) return given;

  std::optional<Sizes> chosen;
  for (std::int64_t value = 1; value <= std::int64_t{1} << 22; value *= 2) {
    Sizes sizes = given;
    for (const std::string& name : missing) {
      sizes[name] = value;
    }
    if (!accepts(program, sizes)) continue;
    const Work work = count_work(program, sizes);
    // A sparse array's count of blocks makes it larger, but no more of it is read.
    const double bytes =
        std::max(work.bytes_read + work.bytes_written, bytes_of_arguments(program, sizes));
    const bool too_long = work.operations > kMostOperations || bytes > kMostBytes;
    if (!chosen || !too_long) chosen = sizes;
    if (too_long) break;
  }
  if (!chosen) fail("give {} a value with --size or --typical", listed(missing));
  return *chosen;
}

Benchmark bench(const Build& built, const BenchOptions& options) {
  Benchmark result{.work = least_work(built, options.sizes)};
  time_kernel(built, options, result);
  if (executor_of(built.target).is_this_process()) {
    result.limits = limits_for(built, result.work, result.timing.median);
  }
  return result;
}

}  // namespace dojo
