// Runs a model as it was written, a tensor at a time, for its library to be checked against.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backend/run/library.h"
#include "core/ir/execution_plan.h"

namespace dojo {

class PlainModel {
 public:
  /// The plan must outlive this.
  explicit PlainModel(const ExecutionPlan& plan) : plan_(plan) {}

  /// Arithmetic and bytes moved, added up.
  double work_at(const Sizes& sizes) const;

  /// Fails if a step does. With noise, every float that a step leaves is moved by somewhat more
  /// than rounding would move it, which shows how far the outputs can be trusted.
  void run(const Arguments& arguments, bool is_noisy);

 private:
  /// For each kernel: the work of all its steps, and the sizes of one.
  std::map<std::size_t, std::pair<double, Sizes>> work_by_kernel(const Sizes& sizes) const;
  void compile_heavy_kernels(const Sizes& sizes);

  const ExecutionPlan& plan_;
  /// The others are interpreted.
  std::map<std::size_t, Library> compiled_;
};

/// Moves each float by a small random share of itself.
void add_noise(const Array& array, std::uint64_t seed);

}  // namespace dojo
