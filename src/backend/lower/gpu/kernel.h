#pragma once

#include "backend/lower/statements.h"

namespace dojo::lowering {

/// One kernel, with a block of threads for each point of `grid`. Fails if a block would have more
/// threads or shared memory than the target allows.
code::Launch lower_kernel(const std::vector<Range>& grid, const Block& body, const Setting& host);

}  // namespace dojo::lowering
