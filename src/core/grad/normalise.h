#pragma once

#include "core/grad/draft.h"

namespace dojo::grad {

/// The same computation in the form that the rest of reverse mode expects:
///
/// - There are no marks, and every range has a step of 1.
/// - No `for` or branch changes what its own bounds or condition read.
/// - An assignment to an `active` buffer either adds, or sets elements that all differ.
/// - Where it can be, a reduction in such an assignment is the whole value of its own.
/// - Every assignment has a name of its own.
Block normalised(const Block& body, const Names& active, const Facts& facts, Draft& draft);

}  // namespace dojo::grad
