// Which windows of the corpus each step learns from, and which are kept for validation.
#pragma once

#include "apps/training/corpus.h"
#include "apps/training/forward.h"
#include "apps/training/recipe.h"

namespace dojo::training {

/// A model's inputs.
class Batch {
 public:
  explicit Batch(BatchShape shape);

  /// Sequences that are left over count for nothing.
  void fill(const Corpus& corpus, std::span<const std::int64_t> starts);
  /// `tokens`, `positions`, `targets` and `shares`, and room for `losses`.
  const NamedArrays& arrays() const { return arrays_; }
  /// How many tokens are to be predicted, and the sum of their losses.
  std::int64_t counted() const { return counted_; }
  double total_loss() const;

 private:
  BatchShape shape_;
  NamedArrays arrays_;
  std::int64_t counted_ = 0;
};

class Data {
 public:
  /// Fails if there is too little for one window of each kind.
  Data(const Recipe& recipe, const Vocabulary& vocabulary);

  const Corpus& training() const { return training_; }
  const Corpus& validation() const { return validation_; }

  /// It depends on the step and the seed alone, so a run can go on from any.
  void fill_for_step(std::int64_t step, Batch& batch);
  /// The starts of windows that do not overlap, spread evenly, with about so many tokens.
  std::vector<std::int64_t> validation_starts(std::int64_t tokens) const;

 private:
  std::vector<std::int64_t> starts_in_epoch(std::int64_t epoch) const;

  const Recipe& recipe_;
  Corpus training_;
  Corpus validation_;
  /// The windows of each epoch start up to so much later, so their ends fall elsewhere.
  std::int64_t slack_ = 0;
  std::int64_t epoch_ = 0;
  std::vector<std::int64_t> starts_;
};

}  // namespace dojo::training
