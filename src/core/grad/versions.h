#pragma once

#include "core/grad/draft.h"

namespace dojo::grad {

/// Where a statement overwrites all of a temporary of its own block, the earlier values
/// get a temporary of their own. They then need not be saved and put back. The last keeps the name.
Block with_versions(const Block& block, Draft& draft);

}  // namespace dojo::grad
