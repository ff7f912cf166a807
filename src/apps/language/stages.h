// A model cut at its seams, so that each part can be run on any input and with any weights.
#pragma once

#include <memory>

#include "apps/language/whole_sequences.h"

namespace dojo::language {

/// The embeddings, an attention, an MLP, or the head.
struct Stage {
  std::string name;
  std::vector<std::string> weights;
  /// For each input of its products, the matrices that multiply it.
  std::vector<std::vector<std::string>> taps;
};

class Stages {
 public:
  struct Outputs {
    Array result;
    /// One for each tap.
    std::vector<Array> tapped;
  };

  /// They take one sequence of that length. Unless `input_bits` is 0, each row that a layer's
  /// matrix multiplies is scaled by its largest magnitude, and rounded to so many.
  Stages(const Architecture& architecture, const NamedTensors& tensors, std::int64_t length,
         Options options, int input_bits = 0);

  std::size_t size() const { return parts_.size(); }
  const Stage& operator[](std::size_t number) const { return parts_[number].stage; }

  /// The first takes tokens. Stages that are alike are compiled once, at their first use.
  Outputs run(std::size_t number, const NamedArrays& weights, const Array& input);

 private:
  struct Part {
    Stage stage;
    /// With names that are the same in every layer.
    Outline outline;
    /// Of its result, and then of each tap.
    std::vector<std::vector<std::int64_t>> shapes;
  };

  std::vector<Part> parts_;
  SizeValues sizes_;
  Options options_;
  Array positions_;
  std::map<std::string, CompiledOutline> compiled_;
};

/// In f32.
NamedArrays weights_of(const Stage& stage, const NamedTensors& tensors,
                       const checkpoint::Checkpoint& checkpoint);

}  // namespace dojo::language
