// One step of training as one model: forward, the loss, backward, clipping and the update.
#pragma once

#include "apps/training/forward.h"
#include "apps/training/optimisers.h"

namespace dojo::training {

/// A weight, and how it is updated. Its methods name the step's parameters.
struct Learner {
  std::string weight;
  const Update* update = nullptr;
  /// It is one of the layers' matrices, which take `rate`. The others take `outer_rate`.
  bool is_inner = false;
  bool is_pruned = false;

  /// The weight itself, where a vector is one row.
  std::string matrix() const { return weight + ".matrix"; }
  std::string state(const StateArray& array) const { return weight + "." + array.name; }
  /// If it is pruned: which elements are live, and the gradient of them all, which is a result.
  std::string live() const { return weight + ".live"; }
  std::string slope() const { return weight + ".slope"; }
};

struct StepRequest {
  const Optimiser* optimiser = nullptr;
  std::vector<Learner> learners;
  /// The width of a teacher's features, or 0 if there is none.
  std::int64_t teacher_width = 0;
  /// So many attentions and MLPs, from the first on, are computed again in the backward pass.
  std::size_t recomputed = 0;
};

/// Beside the learners' arrays it takes `tokens`, `positions`, `targets` and `shares`; the scalars
/// `done`, `rate`, `outer_rate`, `decay` and `most_norm`; and any `teacher.features` and
/// `teacher.head`. It gives `losses`, and `gradient.norm` before clipping.
Outline step_of(const Trunk& trunk, const StepRequest& request);

}  // namespace dojo::training
