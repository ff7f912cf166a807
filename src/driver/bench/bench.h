// How fast a built kernel is, against its plain loops and against the machine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/run/timing.h"
#include "core/analysis/work.h"
#include "driver/build/build.h"

namespace dojo {

inline constexpr const char* kEmulatedTimes =
    "these times are an emulator's, and say nothing of real hardware";

struct BenchOptions {
  /// A value for every open size.
  Sizes sizes;
  std::uint64_t seed = 0;
  bool time_plain_loops = true;
  /// If set, the expert's code for these typical sizes is timed too, in turn with the build.
  std::optional<Sizes> expert_typical;
};

/// The two sides of the roofline.
struct Limits {
  double operations_per_second = 0;
  double bytes_per_second = 0;
};

struct Benchmark {
  Timing timing;
  Work work;
  /// Measured only of this machine's processor.
  Limits limits;
  /// Of the program as it was written, on one thread.
  std::optional<double> plain_seconds;
  std::optional<double> expert_seconds;
  std::vector<std::string> warnings;

  bool has_limits() const { return limits.operations_per_second > 0; }
  double compute_seconds() const { return work.operations / limits.operations_per_second; }
  double bytes() const { return work.bytes_read + work.bytes_written; }
  double memory_seconds() const { return bytes() / limits.bytes_per_second; }
  const char* limited_by() const {
    return compute_seconds() > memory_seconds() ? "compute" : "memory";
  }
  /// The least time that the limits allow, over the time taken.
  double share_of_limit() const;
};

double bytes_of_arguments(const Program& program, const Sizes& sizes);
/// Whether a value for every open size meets the requirements.
bool accepts(const Program& program, const Sizes& sizes);
/// `given`, and for each other open size one common value that makes a run of moderate length.
Sizes complete_sizes(const Program& program, const Sizes& given);

Benchmark bench(const Build& built, const BenchOptions& options);

}  // namespace dojo
