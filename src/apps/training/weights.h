// A decoder's weights in f32, from a checkpoint or drawn at random.
#pragma once

#include "apps/language/whole_sequences.h"

namespace dojo::training {

using language::NamedArrays;

struct Decoder {
  language::Architecture architecture;
  /// With the names under which they are saved.
  language::NamedTensors tensors;
  /// By the architecture's names, in memory of their own. A tied head is left out.
  NamedArrays weights;

  /// The weight that gives the logits.
  std::string head() const;
  std::int64_t parameter_count() const;
  /// It differs whenever a weight does.
  std::string hash() const;
};

/// If the checkpoint has no tensors, they are drawn as `transformers` would draw them.
Decoder decoder_of(const checkpoint::Checkpoint& checkpoint, std::uint64_t seed);

}  // namespace dojo::training
