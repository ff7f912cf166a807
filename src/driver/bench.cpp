#include "driver/bench.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "driver/cache.h"
#include "driver/version.h"
#include "ir/traverse.h"
#include "moves/move.h"
#include "run/check.h"
#include "run/compile.h"
#include "run/limits.h"
#include "support/process.h"
#include "support/text.h"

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
  const auto time = [&](const Library& timed, double seconds) {
    return time_interleaved({{BoundCall(timed, arguments), restore}}, seconds).front();
  };
  result.timing = time(library, kKernelSeconds);
  if (!options.time_plain_loops) return;
  try {
    result.plain_seconds = time(plain_loops(built), kPlainSeconds).median;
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

/// A rate from the cache, or else measured. Another process can only slow a measurement, so one
/// that the kernel has beaten is taken again, and the higher is kept.
double limit(const Build& built, const std::string& what, double reached,
             const std::function<double(const Compiler&)>& measure) {
  const Compiler compiler = find_compiler();
  const Cache cache("limits");
  const Record key{source_fingerprint(), what, target_identity(built.target), compiler.identity,
                   machine_identity()};
  const std::optional<Record> record = cache.load(key);
  const double known = record ? std::stod(record->front()) : 0;
  if (known > reached) return known;
  const double rate = std::round(std::max(known, measure(compiler)));
  // build() has warned already if the cache cannot be written.
  static_cast<void>(cache.store(key, {fmt::format("{:.0f}", rate)}));
  return rate;
}

/// Keeps four significant bits, so that near sizes share a measurement.
std::int64_t rounded_bytes(double bytes) {
  int exponent = 0;
  const double fraction = std::frexp(bytes, &exponent);
  return static_cast<std::int64_t>(std::ldexp(std::floor(fraction * 16) / 16, exponent));
}

/// The source does not show all that a mask makes needless; the expert's first moves do.
Work least_work(const Build& built, const Sizes& sizes) {
  const Names simplifying{"inline", "mask", "border", "narrow"};
  Program simplified = built.program;
  for (const std::string& line : built.artifacts.moves) {
    const Move move = parse_move(line);
    if (!simplifying.contains(move.kind)) break;
    simplified = play(simplified, move).program;
  }
  Work work = count_work(built.program, sizes);
  work.operations = std::min(work.operations, count_work(simplified, sizes).operations);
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

}  // namespace

double Benchmark::share_of_limit() const {
  return std::max(compute_seconds(), memory_seconds()) / timing.median;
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
    const bool too_long =
        work.operations > kMostOperations || work.bytes_read + work.bytes_written > kMostBytes;
    if (!chosen || !too_long) chosen = sizes;
    if (too_long) break;
  }
  if (!chosen) fail("give {} a value with --size or --typical", listed(missing));
  return *chosen;
}

Benchmark bench(const Build& built, const BenchOptions& options) {
  Benchmark result{.work = least_work(built, options.sizes)};
  time_kernel(built, options, result);
  result.limits = limits_for(built, result.work, result.timing.median);
  return result;
}

}  // namespace dojo
