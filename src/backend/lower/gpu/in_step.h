// One thread's iterations of a loop, side by side.
#pragma once

#include <optional>

#include "core/analysis/facts.h"
#include "core/ir/traverse.h"

namespace dojo::lowering {

/// The program's names and buffers, to which each copy adds its temporaries.
struct Stock {
  Names names;
  Buffers buffers;
  Names joint;
  Names inputs;
};

/// The loop's body at each of `indices`, statement by statement. What fills a joint array appears
/// once. If the indices come from `widened`, those past the loop's end are kept from any effect,
/// but still reach all that threads do together. `facts` hold outside the loop.
Block in_step(const Loop& loop, const std::vector<Index>& indices,
              const std::optional<Range>& widened, const Facts& facts, Stock& stock);

}  // namespace dojo::lowering
