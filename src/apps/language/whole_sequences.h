// An architecture as a function of its weights and of whole sequences, with no cache.
#pragma once

#include "apps/language/outlines.h"
#include "apps/language/tensors.h"
#include "dojo/kernel.h"

namespace dojo::language {

using SizeValues = std::map<std::string, std::int64_t>;
using NamedArrays = std::map<std::string, Array>;

struct BatchShape {
  std::int64_t sequences = 1;
  std::int64_t length = 0;

  std::int64_t rows() const { return sequences * length; }
};

/// Fixed sizes give faster code. But the check of a whole model runs at small values of the open
/// ones, which may be those of the batch, or the widths too.
enum class Sizing : std::uint8_t { Fixed, OpenBatch, Open };

struct SequenceModel {
  /// It takes the weights, `tokens` and perhaps `positions`, and has no results yet. Each name is
  /// given a value once, and a tied head goes by the name of the embeddings.
  Outline outline;
  /// The value of each open size.
  SizeValues sizes;
  /// The number of rows, in the notation.
  std::string rows;
  /// What the embeddings give, and then each attention and each MLP, once added to the stream.
  std::vector<std::string> seams;
};

SequenceModel over_whole_sequences(const Architecture& architecture, const NamedTensors& tensors,
                                   BatchShape shape, Sizing sizing);

/// A model whose parameters are all given by name.
class CompiledOutline {
 public:
  CompiledOutline(const Outline& outline, SizeValues sizes, Options options);

  /// The results too must be among the arrays.
  void operator()(const NamedArrays& arrays) const;
  std::size_t workspace_bytes() const { return kernel_.workspace_bytes(sizes_); }
  const std::vector<std::string>& warnings() const { return kernel_.warnings(); }

 private:
  std::vector<std::string> names_;
  SizeValues sizes_;
  Kernel kernel_;
};

/// Each row's place in its sequence.
Array positions_in(BatchShape shape);

}  // namespace dojo::language
