#pragma once

#include "driver/tune/tune.h"

namespace dojo {

/// Shares the budget among a model's kernels by their shares of its time. The report adds up their
/// searches, and its `best` holds the whole model's time as their gains predict it.
Tuning tune_model(const Source& source, const Options& options, Progress progress,
                  const std::function<bool()>& is_interrupted, const Hints& hints);

}  // namespace dojo
