// The backward pass of a `while`, whose number of steps is known only once it has run.
//
// The forward pass keeps the state before the loop, and counts. The backward pass takes the steps
// in stretches from the last to the first: it runs forward to one from the nearest checkpoint on a
// stack, runs it again to keep its values, and reverses it. Checkpoints are spaced binomially
// (Griewank, 1992), so a stack of fixed height serves any number of steps.
#pragma once

#include <functional>

#include "core/grad/draft.h"
#include "core/grad/plan.h"

namespace dojo::grad {

/// The part of a buffer that a loop uses: all, or what some leading subscripts pick.
struct Slice {
  Access first;
  std::vector<Index> shape;
};

Slice slice_used(const Buffer& buffer, const Loop& loop, const Facts& facts);

struct Replay {
  struct State {
    Slice slice;
    /// Where the forward pass has kept it.
    Access at_start;
  };

  const Loop& loop;
  std::vector<State> state;
  /// Where the forward pass has left the number of steps.
  Access count;
  /// Gives the two passes of a loop over one stretch.
  std::function<Block(const Loop& stretch)> reverse;
};

Block replayed_backward(const Replay& replay, const WhileRoom& room, const Facts& facts,
                        Draft& draft);

}  // namespace dojo::grad
