// What a recipe leaves to the usual values, and what changes from step to step.
#pragma once

#include "apps/training/recipe.h"
#include "apps/training/weights.h"
#include "dojo/pruning.h"

namespace dojo::training {

struct Schedule {
  Schedule(const Recipe& recipe, const language::Architecture& architecture, bool is_pretrained);

  std::int64_t steps = 0;
  /// At their peak: of the layers' matrices, and of the embeddings and vectors.
  double rate = 0;
  double outer_rate = 0;
  std::int64_t warmup_steps = 0;
  std::int64_t decay_steps = 0;
  std::int64_t validate_every = 0;
  /// At the end, and along the way.
  std::int64_t validation_tokens = 0;
  std::int64_t interim_tokens = 0;
  std::optional<PruningCourse> pruning;

  /// The share of the peak in the step that comes after so many.
  double share_after(std::int64_t done) const;
};

}  // namespace dojo::training
