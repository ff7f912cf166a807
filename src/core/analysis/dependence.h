// Whether running iterations or statements in another order could change a result. Each question
// is about one loop or one pair of blocks, and ignores the buffers declared inside.
#pragma once

#include <optional>
#include <string>

#include "core/analysis/facts.h"
#include "core/analysis/uses.h"

namespace dojo {

/// A reason in words, such as "iteration i=1 reads x[0], which iteration i=0 writes (f.dojo:4)".
using Conflict = std::optional<std::string>;

/// Where a question is asked.
struct Setting {
  const Program& program;
  /// What is known just outside the loop or blocks.
  Facts facts;
};

/// Whether accumulations into one element may be reordered.
bool commute(const Program& program, const Use& a, const Use& b);

/// Two iterations of the loop touch one element, and one writes it. `is_exempt` excuses pairs.
Conflict carried_conflict(const Setting& setting, const Loop& loop,
                          const std::function<bool(const Use&, const Use&)>& is_exempt = {});

/// In a loop over `range` that runs `first` and then `second`: `second` conflicts with a later
/// iteration's `first`. That forbids both joining two such loops and separating one.
Conflict backward_conflict(const Setting& setting, const Range& range, const Block& first,
                           const Block& second);

/// Two iterations of a nest conflict that swapping its loops would put in the other order.
Conflict interchange_conflict(const Setting& setting, const Range& outer, const Loop& inner);

/// The blocks touch one element, and one writes it.
Conflict order_conflict(const Setting& setting, const Block& first, const Block& second);

/// The same for blocks that run at once, so that even accumulations conflict.
Conflict race_conflict(const Setting& setting, const Block& first, const Block& second,
                       const std::function<bool(const Use&, const Use&)>& is_exempt);

}  // namespace dojo
