#pragma once

#include "core/ir/traverse.h"
#include "core/moves/turn.h"

namespace dojo {

/// Renames each index of an array statement or reduction that has one of the `unwanted` names, to
/// a name that `program` does not use. A block that has none is returned as it is.
Block with_indices_renamed(const Block& block, const Names& unwanted, const Program& program);

Block with_buffer_renamed(const Block& block, const std::string& from, const std::string& to);

/// A copy in which every loop, temporary and assignment has a name of its own.
Block renamed_copy(Turn& turn, const Block& block, const std::string& suffix);

}  // namespace dojo
