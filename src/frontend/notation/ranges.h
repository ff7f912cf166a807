// Which indices a statement has, and what each ranges over.
#pragma once

#include <vector>

#include "frontend/notation/context.h"

namespace dojo::notation {

/// The new names in the target's subscripts and those after `for`, in the order that they nest.
std::vector<Binder> statement_binders(const Context& context, const Assignment& assignment);

/// Binds the indices in the scope's current block. One without a range takes it from the
/// dimensions that it subscripts alone in `uses`, or failing that in the others' bounds.
std::vector<Range> bind_indices(Context& context, const std::vector<Binder>& binders,
                                const Nodes& uses);

/// The range that was written, without its name.
Range read_range(Context& context, const Binder& binder);

}  // namespace dojo::notation
