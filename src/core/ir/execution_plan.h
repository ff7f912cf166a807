// Kernels that run one after another, on arguments, constants and a shared workspace.
#pragma once

#include <cstdint>
#include <optional>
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

/// That one of the model's sizes is 1, or that it is not.
struct StepCondition {
  std::string size;
  bool is_one = false;
  bool holds_at(const Sizes& sizes) const { return (sizes.at(size) == 1) == is_one; }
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
  /// Unless this holds, the step is skipped.
  std::optional<StepCondition> condition;
};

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
};

}  // namespace dojo
