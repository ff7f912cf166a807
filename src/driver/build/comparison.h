// What pruning or rounding does to a model.
#pragma once

#include <array>

#include "driver/build/build.h"

namespace dojo {

struct OutputChange {
  std::string name;
  /// The norm of the change over that of the original, and the largest change of an element.
  double relative = 0;
  double largest = 0;
};

OutputChange change_between(const std::string& name, const Array& before, const Array& after);

/// Each pair has the original's figure first.
struct Comparison {
  std::array<double, 2> seconds{};
  std::array<std::size_t, 2> weight_bytes{};
  std::vector<OutputChange> outputs;
};

Comparison compare_models(const Build& original, const Build& changed, const Arguments& arguments);

}  // namespace dojo
