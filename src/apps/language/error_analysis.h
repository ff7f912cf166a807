// Runs a model and its quantised form side by side, for an ErrorReport.
#pragma once

#include <functional>

#include "apps/language/error_report.h"
#include "apps/language/network.h"
#include "apps/language/stages.h"

namespace dojo::language {

struct RoundedMatrix {
  /// In f32, and as the architecture takes it.
  Array values;
  int bits = 0;
};

struct ModelPair {
  const checkpoint::Checkpoint& checkpoint;
  const Blueprint& blueprint;
  Stages& exact;
  /// The same, unless inputs are rounded too.
  Stages& quantised;
  /// Nothing for a tensor that stays as it is.
  std::function<std::optional<RoundedMatrix>(const NamedTensor&)> rounded;
};

ErrorReport analyse_errors(const ModelPair& models, const std::vector<Array>& windows);

}  // namespace dojo::language
