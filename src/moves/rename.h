#pragma once

#include "ir/traverse.h"

namespace dojo {

/// Renames each index of an array statement or reduction that has one of the `unwanted` names, to
/// a name that `program` does not use. A block that has none is returned as it is.
Block with_indices_renamed(const Block& block, const Names& unwanted, const Program& program);

}  // namespace dojo
