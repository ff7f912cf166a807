// Code that looks for the NaN which a skipped product with 0 would have given.
//
// It is all written as loops, since a schedule goes on to open only the statements that it knows.
#pragma once

#include "core/moves/turn.h"

namespace dojo {

/// `body` in a loop for each range, with any reduction opened. The loops' names derive from `stem`.
Block opened_nest(Turn& turn, const std::string& stem, const std::vector<Range>& ranges,
                  const Block& body, const Facts& facts);

/// A term that is always 0 or NaN, at each point of some ranges.
struct NanSearch {
  Expr term;
  std::vector<Range> ranges;
  /// The last range may be run in lanes.
  bool takes_lanes = false;
};

/// Adds to `block` the sum of the terms, and returns what reads it. `facts` hold in the block.
Expr add_nan_search(Turn& turn, const std::string& stem, const NanSearch& search,
                    const Facts& facts, Block& block);

/// The same search along memory, and in lanes unless it is in a loop that might take them.
NanSearch along_memory(Expr term, std::vector<Range> ranges, const Facts& facts);

/// What follows code that has taken `factor` to be finite over `ranges`, in place of `statement`:
/// a search, and the statement itself if that finds otherwise. It must not read its target.
Block rerun_unless_finite(Turn& turn, const Stmt& statement, const Expr& factor,
                          const std::vector<Range>& ranges, const Facts& facts);

/// The terms of a reduction over `ranges` in which the last index is outside `live`.
struct SkippedTerms {
  /// The indices of the statement, and of the reductions around this one.
  std::vector<Range> around;
  std::vector<Range> ranges;
  Range live;
};

/// Whether `term` can be searched before the statement, where `facts` hold.
bool can_find_nan(const Program& program, const SkippedTerms& skipped, const Expr& term,
                  const Facts& facts);

/// Adds to `block` what finds the first and last places where `term` is NaN, once for all the
/// reductions that share it. Returns the condition that one of those is skipped.
Expr add_test_for_skipped_nan(Turn& turn, const std::string& stem, const SkippedTerms& skipped,
                              const Expr& term, const Facts& facts, Block& block);

}  // namespace dojo
