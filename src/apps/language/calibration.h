// What a model's matrices are multiplied by, on a sample of text.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "apps/language/network.h"

namespace dojo::language {

using Windows = std::vector<std::vector<Token>>;

/// Runs of tokens from all over a text, each of which starts a sequence.
Windows calibration_windows(const checkpoint::Checkpoint& checkpoint, std::string_view text);

/// The matrices that multiply one input, and the sum of that input's outer products with itself.
struct Gram {
  std::vector<std::string> weights;
  Array sums;
};

class Calibrator {
 public:
  /// Compiles the model with each matrix's input as one more result.
  Calibrator(const checkpoint::Checkpoint& checkpoint, const Blueprint& plain);

  /// What the Gram matrices of one layer take.
  std::int64_t bytes_per_layer() const;
  /// Runs the model over the windows, for the layers from `first` up to `end`.
  std::vector<Gram> grams(const Windows& windows, std::int64_t first, std::int64_t end) const;

 private:
  /// One input in each layer, and the lists of the weights that multiply it.
  struct Tap {
    std::vector<std::string> lists;
    std::int64_t width = 0;
  };

  Architecture tapped(const Blueprint& plain);
  /// For each tap, its input in each layer.
  std::vector<Array> inputs_for(const std::vector<Token>& window) const;

  std::vector<Tap> taps_;
  Network network_;
  Kernel add_products_;
};

}  // namespace dojo::language
