// `dojo train`.
#pragma once

#include <functional>

#include "apps/training/history.h"
#include "apps/training/recipe.h"

namespace dojo::training {

struct Outcome {
  History history;
  std::int64_t parameters = 0;
  double rate = 0;
  /// The steps that an earlier run had done.
  std::int64_t resumed_after = 0;
  /// Of each of the others, without validation and saving.
  std::vector<double> step_seconds;
  double tokens_per_second = 0;
  std::size_t workspace_bytes = 0;
  std::size_t recomputed_blocks = 0;
  double sparsity = 0;
  /// The validations before the last take fewer tokens.
  bool samples_validation = false;
};

struct Listener {
  std::function<void(const std::string&)> tell;
  /// After each step, and its validation if it has one.
  std::function<void(const Outcome&)> on_step;
  /// Called once, just before the first step. When what it returns says so, the run is saved and
  /// ends with an error.
  std::function<std::function<bool()>()> watch_for_stop;
};

/// All that can be wrong with the input is found before anything is compiled.
Outcome train(const Recipe& recipe, const Listener& listener);

}  // namespace dojo::training
