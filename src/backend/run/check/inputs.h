#pragma once

#include <cstdint>
#include <vector>

#include "backend/run/check/needs.h"
#include "core/interpreter/arguments.h"
#include "core/ir/program.h"

namespace dojo::check {

/// How values are drawn. The reference tries them in this order, up to AboveOne.
enum class Spread : std::uint8_t {
  Wide,      ///< Magnitudes from 1/64 to 256, to reach clamps and saturation.
  Unit,      ///< From -1 to 1.
  Dominant,  ///< Square matrices have a dominant diagonal, so they are well conditioned.
  Positive,  ///< From 0 to 1; integers are small from here on.
  Small,     ///< A product with a matrix shrinks, so recurrences are stable.
  AboveOne,
  Balanced,    ///< A product with a matrix keeps its size, as in a network before training.
  SmallSteps,  ///< Arrays are positive and scalars are about 0.01, as in a simulation.
  Stochastic,  ///< Rows are positive and sum to about 1.
  TinySteps,   ///< Arrays are Small, and scalars are about 1e-5.
  Large,       ///< Above every landmark.
  Landmarks,   ///< At and around those, with zeros and ties, and NaNs if it tests for them.
};

struct Distribution {
  Spread spread = Spread::Unit;
  /// How far indices keep from their limits: 0 not at all, and at the most they are all 0.
  int caution = 0;

  /// False if they are as narrow as can be.
  bool narrow_indices(const Needs& needs);
  /// Moves on, after the program failed or else its values were loose. False if none is left.
  bool advance(const Needs& needs, bool failed);
};

std::vector<std::int64_t> shape_at(const Buffer& buffer, const Sizes& sizes);

/// Fills the arrays of the program's inputs, those that it updates too.
void fill_inputs(const Program& program, const Needs& needs, const Distribution& distribution,
                 std::uint64_t seed, const Arguments& arguments);
/// The same from the first distribution on which the reference finds that the program works.
void fill_suitably(const Program& source, const Arguments& arguments, std::uint64_t seed);

}  // namespace dojo::check
