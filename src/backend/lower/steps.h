// A model's steps as host code, in which every array has its address and every size its number.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/lower/code.h"
#include "core/ir/execution_plan.h"
#include "core/target/target.h"

namespace dojo::code {

struct ArrayAddress {
  enum class Base : std::uint8_t { Nowhere, Argument, Region };
  Base base = Base::Nowhere;
  /// Among the arrays of a call, which end with the weights, or among the parts of the workspace.
  std::size_t number = 0;
  std::int64_t offset = 0;
};

/// Sends an argument that is in the host's memory to a part of a GPU's workspace.
struct Upload {
  std::size_t argument = 0;
  std::size_t region = 0;
  std::int64_t bytes = 0;
};

/// Among the interface's Program::all_sizes(), or among the sizes that are found.
struct SizeAddress {
  bool is_found = false;
  std::size_t number = 0;
  auto operator<=>(const SizeAddress&) const = default;
};

struct CallKernel {
  /// That one of the model's sizes is 1, or that it is not.
  struct Test {
    SizeAddress size;
    bool is_one = false;
  };

  /// As dojo::Finding.
  struct Finding {
    std::optional<SizeAddress> size;
    std::string error;
  };

  std::size_t kernel = 0;
  std::vector<ArrayAddress> arrays;
  std::vector<SizeAddress> sizes;
  /// These come first.
  std::vector<Upload> uploads;
  /// Unless all these hold, the kernel is not called.
  std::vector<Test> tests;
  std::string layer;
  /// Its sizes, or whether it runs, are known only when its turn comes.
  bool is_late = false;
  std::vector<Finding> findings;
  ArrayAddress found_at;
  /// The call to go back to, if its tests still hold after it.
  std::optional<std::size_t> repeats_from;
};

struct HostFunction {
  /// It has no body. The kernels' own workspace follows the parts of its workspace.
  Function interface;
  std::vector<Function> kernels;
  std::vector<CallKernel> calls;
  /// The parts of the workspace that hold the found sizes, and that late calls work in.
  std::size_t found_region = 0;
  std::size_t late_region = 0;
};

}  // namespace dojo::code

namespace dojo {

/// Where a plan's constants lie in the weights.
struct WeightPlaces {
  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
  /// The library has no handle, which could keep them on a GPU from one call to the next.
  bool stay_on_host = false;
};

/// The plan's kernels must have been opened.
code::HostFunction lower_steps(const ExecutionPlan& plan, const WeightPlaces& weights,
                               const Target& target);

}  // namespace dojo
