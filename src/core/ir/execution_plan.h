// Kernels that run one after another, on arguments, constants and a shared workspace.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/ir/program.h"
#include "support/array.h"

namespace dojo {

/// Where an array lives. A kernel may see it in any shape that has as many elements.
struct Place {
  enum class Kind : std::uint8_t { Nowhere, Argument, Constant, Slot };
  Kind kind = Kind::Nowhere;
  /// Among the interface's parameters other than sizes, the constants, or the slots.
  std::size_t number = 0;
  auto operator<=>(const Place&) const = default;
};

/// A size that a step finds in the data. Memory is set aside for its bound, which is in terms of
/// the open sizes.
struct FoundSize {
  std::string name;
  Index bound;
};

/// What one of the `i64` values that a step has written means.
struct Finding {
  /// Unless this is empty, the size takes the value.
  std::string size;
  /// Unless this is empty, a negative value ends the call with it.
  std::string error;
};

/// That one of the model's sizes, open or found, is 1, or that it is not.
struct StepCondition {
  std::string size;
  bool is_one = false;
  bool holds_at(const Sizes& sizes) const { return (sizes.at(size) == 1) == is_one; }
  bool operator==(const StepCondition&) const = default;
};

/// One call of a kernel.
struct Step {
  std::size_t kernel = 0;
  /// For each of the kernel's parameters other than sizes.
  std::vector<Place> arrays;
  /// The model's size for each of the kernel's Program::all_sizes().
  std::vector<std::string> sizes;
  /// What the user knows it by. It may be any text.
  std::string layer;
  /// Unless all these hold, the step is skipped.
  std::vector<StepCondition> conditions;
  std::vector<Finding> findings;
  /// The array that holds their values.
  Place found_at;
  /// It ends a loop, which goes round again if the size that it finds is 1.
  bool repeats = false;

  bool runs_at(const Sizes& sizes) const {
    return std::ranges::all_of(conditions, [&](const auto& each) { return each.holds_at(sizes); });
  }
};

/// The first step of the loop that `last` ends.
inline std::size_t start_of_loop(const std::vector<Step>& steps, const Step& last) {
  const StepCondition goes_on{last.findings.front().size, true};
  const auto is_inside = [&](const Step& step) {
    return std::ranges::count(step.conditions, goes_on) > 0;
  };
  return std::ranges::find_if(steps, is_inside) - steps.begin();
}

/// The values of the sizes of the step's kernel, given the model's.
inline Sizes sizes_of(const Step& step, const Program& kernel, const Sizes& of_model) {
  Sizes sizes;
  for (const std::string& size : kernel.all_sizes()) {
    sizes.emplace(size, of_model.at(step.sizes[sizes.size()]));
  }
  return sizes;
}

struct ExecutionPlan {
  /// The signature and the requirements, with no body. Its names may be any text.
  Program interface;
  std::vector<Program> kernels;
  std::vector<Step> steps;
  std::vector<Array> constants;
  /// The bytes of each part of the workspace. Arrays share one if they are not live together.
  std::vector<Index> slots;
  std::vector<FoundSize> found_sizes;
};

}  // namespace dojo
