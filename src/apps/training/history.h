#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace dojo::training {

struct History {
  /// One for each step.
  std::vector<double> losses;
  std::vector<double> gradient_norms;
  std::vector<double> rates;
  /// By the number of steps before each.
  std::map<std::int64_t, double> validation_losses;

  std::int64_t steps() const { return std::ssize(losses); }
};

}  // namespace dojo::training
