// Choosing which loops of a nest run in step: the register tile.
#pragma once

#include <string>
#include <vector>

#include "tune/expert/nest.h"

namespace dojo::expert {

/// Lanes that are at most this many elements apart are loaded whole and shuffled.
inline constexpr double kLongestShuffledStride = 4;
/// The taps of a window stay in cache for its next place, unless it is as large as a whole image.
inline constexpr double kLongestWindow = 64;

/// With no more rows than this, the panels are read too few times to be worth keeping in cache.
inline constexpr double kThinRows = 16;

struct Interleaving {
  std::string loop;
  int copies = 1;
};

struct Shape {
  /// The vector loop. If there is none, each inner loop gets a shape of its own.
  std::string vector;
  int registers = 1;
  int lanes = 1;
  std::vector<Interleaving> interleaved;
  /// The innermost loop's vector operands are copied into contiguous panels first.
  bool packs = false;
  /// Its sums are in a matrix unit's tile registers, and not in vectors.
  bool is_on_tiles = false;
  /// An estimate for the whole nest.
  double cycles = 0;

  int width() const { return registers * lanes; }
  int copies_of(const std::string& loop) const;
};

/// Every shape that fits the registers. The first is the one that a model of the core's ports,
/// latency and registers finds fastest.
std::vector<Shape> possible_shapes(const Nest& nest, int lanes, const Target& target);

/// Whether the innermost loop reads the operand a vector at a time, afresh in each iteration.
bool is_panel(const Operand& operand, const Nest& innermost, const std::string& vector);
/// Whether it is a panel of constant bytes or nibbles, which the sum converts before it multiplies.
bool is_quantised_panel(const Operand& operand, const Nest& innermost, const std::string& vector);
/// The nest's innermost shared loops, as far out as every panel stays the same.
std::vector<SharedLoop> sharing_loops(const Nest& nest, const std::string& vector);
/// The free loops, other than the vector one, along which every panel stays the same.
std::vector<const Nest*> reusing_loops(const Nest& nest, const std::string& vector);

}  // namespace dojo::expert
