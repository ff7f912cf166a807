#include "core/graph/single.h"

#include <algorithm>

#include "core/ir/traverse.h"

namespace dojo::graph {
namespace {

/// A second kernel with weights would need them packed a second time.
bool gains_from_one(const Program& kernel) {
  const auto reduces = [](const Stmt& stmt) {
    return stmt.as<Assign>() && has_reduction(stmt.as<Assign>()->value);
  };
  return any_stmt(kernel.body, reduces) &&
         std::ranges::none_of(kernel.parameters, &Parameter::is_constant);
}

/// Nothing if the kernel cannot take that size.
std::optional<Program> with_size_one(const Program& kernel, const std::string& size) {
  try {
    return fix_sizes(kernel, {{size, 1}});
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

void add_steps_for_one(ExecutionPlan& model, const std::string& size) {
  for (Step step : std::exchange(model.steps, {})) {
    const Program kernel = model.kernels[step.kernel];
    const auto place = std::ranges::find(step.sizes, size) - step.sizes.begin();
    const bool is_open = place < std::ssize(step.sizes) && step.conditions.empty();
    const std::optional<Program> single = is_open && gains_from_one(kernel)
                                              ? with_size_one(kernel, kernel.all_sizes()[place])
                                              : std::nullopt;
    if (single) {
      step.conditions = {{size, false}};
      model.steps.push_back(step);
      step.conditions = {{size, true}};
      step.sizes.erase(step.sizes.begin() + place);
      step.kernel = std::ranges::find(model.kernels, *single) - model.kernels.begin();
      if (step.kernel == model.kernels.size()) model.kernels.push_back(*single);
    }
    model.steps.push_back(step);
  }
}

}  // namespace dojo::graph
