// What keeps the NaNs and infinities of an online softmax's weighted sum those of the plain one.
//
// A running sum can overflow before a later maximum shrinks it, or before it is divided, and a
// skipped block would hide 0 times NaN. So where a sum or a skipped factor is not finite, the
// tile's rows are summed again, term by term, under their final maxima.
#pragma once

#include "core/moves/softmax.h"
#include "core/moves/turn.h"

namespace dojo {

/// One tile of rows, after its last block.
struct FinishedTile {
  const Softmax& softmax;
  /// The tile's one range, or none, and what each of Softmax::rows is in it.
  std::vector<Range> rows;
  Substitution values;
  Facts facts;
  Expr top;
};

/// Adds to `block` a search of the factors that the mask may let a row skip. Returns what is NaN if
/// one of them is not finite. `outside` holds at the maximum.
std::optional<Expr> add_search_of_masked_factors(Turn& turn, const Softmax& softmax,
                                                 const WeightedSum& sum, const Facts& outside,
                                                 Block& block);

struct RunningSum {
  const WeightedSum& sum;
  Expr total;
  /// The row's own copy of what the total will be divided by. A repair divides, and sets it to 1.
  std::optional<Expr> divisor;
  std::optional<Expr> masked_factors;
};

Block repair_of(Turn& turn, const FinishedTile& tile, const RunningSum& running);

}  // namespace dojo
