// The optimisers, each of which is a text under optimisers/.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dojo::training {

/// The side of the blocks in blocks.dojo.
inline constexpr std::int64_t kPreconditionedSide = 128;

struct StateArray {
  /// It is shaped like the weights; or has a square for each block of them; or for each side of
  /// each block.
  enum class Layout : std::uint8_t { Weights, Blocks, Sides };

  std::string name;
  Layout layout = Layout::Weights;

  std::vector<std::int64_t> shape_for(std::int64_t rows, std::int64_t columns) const;
  /// The same in the notation.
  std::vector<std::string> shape_for(const std::string& rows, const std::string& columns) const;
};

/// A kernel, with the parameters that adamw.dojo describes.
struct Update {
  std::string kernel;
  std::vector<StateArray> state;
  double beta1 = 0.9;
  double beta2 = 0.95;
  double epsilon = 1e-8;
};

struct Optimiser {
  std::string name;
  /// It has the kernels of all three updates.
  std::string text;
  Update of_matrices;
  Update of_embeddings;
  Update of_vectors;
  /// The usual rate for the matrices, from random weights. If it is 0, that is AdamW's.
  double rate = 0;
};

std::vector<std::string> optimiser_names();
/// Fails if there is none.
const Optimiser& optimiser_named(const std::string& name);

}  // namespace dojo::training
