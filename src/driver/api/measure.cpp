// What a kernel says of its own sizes, work and time.
#include "backend/run/check.h"
#include "dojo/dojo.h"
#include "driver/bench/bench.h"
#include "driver/bench/model_bench.h"
#include "driver/bench/rotation.h"
#include "driver/call/callable.h"
#include "support/process.h"
#include "support/text.h"

namespace dojo {
namespace {

void require_every_size(const Build& built, const Sizes& sizes) {
  for (const std::string& size : built.program.all_sizes()) {
    if (!sizes.contains(size)) fail("{} needs a value for its size {}", built.name, size);
  }
}

void require_accepted(const Build& built, const Sizes& sizes) {
  require_every_size(built, sizes);
  if (!accepts(built.program, sizes))
    fail("{} does not take {}; `dojo check` lists its requirements", built.name,
         assignments(sizes));
}

Arguments drawn_arguments(const Build& built, const Sizes& sizes, std::uint64_t seed) {
  require_accepted(built, sizes);
  if (bytes_of_arguments(built.program, sizes) > static_cast<double>(physical_memory_bytes()) / 8)
    fail("the arrays at {} are too large to time here; vary smaller sizes", assignments(sizes));
  return built.model ? plausible_arguments(built.program, sizes, seed)
                     : make_arguments(built.program, sizes, seed);
}

}  // namespace

const std::string& Kernel::name() const { return callable_->built().name; }

std::vector<std::string> Kernel::open_sizes() const {
  return callable_->built().program.all_sizes();
}

Sizes Kernel::typical_sizes() const {
  const Build& built = callable_->built();
  return built.model ? built.entry().typical : Sizes{};
}

bool Kernel::is_local() const { return executor_of(callable_->built().target).is_this_process(); }

std::vector<std::int64_t> Kernel::cache_bytes() const {
  const Target& target = callable_->built().target;
  if (target.is_gpu()) return {};
  return {target.l1_bytes, target.l2_bytes, target.l3_bytes};
}

bool Kernel::accepts(const Sizes& sizes) const {
  require_every_size(callable_->built(), sizes);
  return dojo::accepts(callable_->built().program, sizes);
}

CallCounts Kernel::count(const Sizes& sizes) const {
  const Build& built = callable_->built();
  require_accepted(built, sizes);
  if (built.entry().steps.empty() && built.source.text.empty() && built.source.path.empty()) {
    fail("{} was loaded without its source, so its work is not known", built.name);
  }
  const Work work = built.model ? work_of(built.entry(), sizes) : count_work(built.program, sizes);
  return {work.operations, work.bytes_read + work.bytes_written,
          bytes_of_arguments(built.program, sizes)};
}

std::size_t Kernel::workspace_bytes(const Sizes& sizes) const {
  require_accepted(callable_->built(), sizes);
  return dojo::load(callable_->built()).workspace_bytes(sizes);
}

std::vector<std::vector<double>> Kernel::time(const std::vector<Sizes>& points,
                                              const TimingOptions& options) const {
  const Build& built = callable_->built();
  require_real_times(executor_of(built.target), "time " + built.name);
  if (!options.working_set.empty()) require_every_size(built, options.working_set);
  const Library library = dojo::load(built);
  std::vector<Rotation> rotations;
  Rotation::Pool pool;
  for (const Sizes& sizes : points) {
    rotations.emplace_back(library, drawn_arguments(built, sizes, options.seed),
                           options.working_set.empty() ? sizes : options.working_set, built.target,
                           pool);
  }
  // Each round goes through all the points, so that a slow spell does not fall on one.
  std::vector<std::vector<double>> seconds(points.size());
  for (int round = 0; round < options.rounds; ++round) {
    for (std::size_t point = 0; point < points.size(); ++point) {
      seconds[point].push_back(rotations[point].seconds_per_call());
    }
  }
  return seconds;
}

}  // namespace dojo
