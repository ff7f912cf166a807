// What a model's matrices are multiplied by, on a sample of text.
#pragma once

#include <string>
#include <vector>

#include "apps/language/network.h"
#include "apps/language/stages.h"

namespace dojo::language {

/// Runs of tokens from all over a text, each of which starts a sequence. They have one length.
std::vector<Array> calibration_windows(const checkpoint::Checkpoint& checkpoint,
                                       const Blueprint& blueprint, std::string_view text);

/// The matrices that multiply one input, and the sum of that input's outer products with itself.
struct Gram {
  std::vector<std::string> weights;
  Array sums;
};

/// Takes all the windows through one stage after another.
class Calibrator {
 public:
  Calibrator(const checkpoint::Checkpoint& checkpoint, const Blueprint& blueprint, Stages& stages,
             std::vector<Array> windows);

  /// How many stages are behind it. The head's inputs are not wanted.
  std::size_t done() const { return done_; }
  bool is_finished() const { return done_ + 1 == stages_.size(); }
  /// Those of the next stages, until they take so many bytes.
  std::vector<Gram> next_grams(std::size_t bytes);

 private:
  std::vector<Gram> run_next_stage();

  const checkpoint::Checkpoint& checkpoint_;
  const NamedTensors& tensors_;
  Stages& stages_;
  std::vector<Array> inputs_;
  std::size_t done_ = 0;
  Kernel add_products_;
};

}  // namespace dojo::language
