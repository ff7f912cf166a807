// Choosing and ordering the ranges of new statements.
#pragma once

#include "core/ir/traverse.h"

namespace dojo {

std::vector<Range> followed_by(std::vector<Range> ranges, const std::vector<Range>& more);

/// The element that an array with a dimension for each range has for these values of them.
Expr element_for(const Buffer& buffer, const std::vector<Range>& ranges,
                 const Substitution& values = {});

/// The ranges of the `needed` indices, and of those that their bounds use.
std::vector<Range> ranges_needed(Names needed, std::vector<Range> around);

/// In the order of the subscripts that they move, so that loops over them walk along memory.
std::vector<Range> in_memory_order(const Expr& value, std::vector<Range> ranges);

}  // namespace dojo
