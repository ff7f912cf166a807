// The decoder that is trained, with its optimiser's state and its compiled models.
#pragma once

#include "apps/training/batches.h"
#include "apps/training/schedule.h"
#include "apps/training/step.h"

namespace dojo::training {

class Student {
 public:
  /// It compiles nothing yet.
  Student(Decoder decoder, const Recipe& recipe, const Schedule& schedule);

  const Decoder& decoder() const { return decoder_; }
  /// The optimiser's arrays and the live elements, by the names under which they are saved.
  const NamedArrays& state() const { return state_; }
  /// Of the matrices that are pruned.
  double sparsity() const;

  void compile(const std::optional<Decoder>& teacher);
  std::vector<std::string> warnings() const;
  std::size_t workspace_bytes() const { return step_->workspace_bytes(); }
  std::size_t recomputed_blocks() const { return request_.recomputed; }

  /// Leaves the losses in the batch, and returns the gradient's norm.
  double learn(const Batch& batch, std::int64_t done);
  void evaluate(const Batch& batch) const;

 private:
  BatchShape shape() const { return {recipe_.batch, recipe_.context}; }
  void add_learner(const std::string& name, const Array& weight);
  void compile_step(const Trunk& trunk);
  void compile_within(std::int64_t limit, const Trunk& trunk);

  Decoder decoder_;
  const Recipe& recipe_;
  const Schedule& schedule_;
  StepRequest request_;
  NamedArrays state_;
  /// The step's, but for the batch.
  NamedArrays arguments_;
  NamedArrays teacher_arguments_;
  std::optional<language::CompiledOutline> step_;
  std::optional<language::CompiledOutline> losses_;
  std::optional<language::CompiledOutline> teacher_;
};

}  // namespace dojo::training
