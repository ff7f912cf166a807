#pragma once

#include <vector>

#include "core/analysis/facts.h"
#include "core/ir/traverse.h"

namespace dojo {

/// One block that runs independent copies of a body in step. The copies have the same shape, and
/// differ only in their indices and in the names of their temporaries.
Block jam(const std::vector<Block>& copies, const Facts& facts, const Buffers& buffers);

}  // namespace dojo
