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

struct CallKernel {
  /// That one of the model's sizes is 1, or that it is not.
  struct Test {
    std::size_t size = 0;
    bool is_one = false;
    auto operator<=>(const Test&) const = default;
  };

  std::size_t kernel = 0;
  std::vector<ArrayAddress> arrays;
  /// Among the interface's Program::all_sizes().
  std::vector<std::size_t> sizes;
  /// These come first.
  std::vector<Upload> uploads;
  /// Unless this holds, the kernel is not called.
  std::optional<Test> test;
  std::string layer;
};

struct HostFunction {
  /// It has no body. The kernels' own workspace follows the parts of its workspace.
  Function interface;
  std::vector<Function> kernels;
  std::vector<CallKernel> calls;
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
