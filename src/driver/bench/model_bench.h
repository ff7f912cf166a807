#pragma once

#include "backend/run/timing.h"
#include "core/analysis/work.h"
#include "driver/build/build.h"

namespace dojo {

struct LayerTiming {
  std::string layer;
  std::size_t kernel = 0;
  double seconds = 0;
  double operations = 0;
};

struct ModelBenchmark {
  /// Of whole calls.
  Timing timing;
  /// The medians of calls that stop the clock after each layer, so caches are as in a whole call.
  std::vector<LayerTiming> layers;
  std::size_t workspace_bytes = 0;
};

/// Floats are random, integers 0 and bools true, since those are valid for most models.
Arguments plausible_arguments(const Program& interface, const Sizes& sizes, std::uint64_t seed);

/// Of all its steps, each of which reads its operands and writes its results.
Work work_of(const EntrySummary& model, const Sizes& sizes);

/// Times a model at its typical sizes, on such arguments, for about `seconds`.
ModelBenchmark bench_model(const Build& built, std::uint64_t seed, double seconds);

}  // namespace dojo
