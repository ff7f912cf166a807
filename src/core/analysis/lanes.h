#pragma once

#include <map>

#include "core/ir/program.h"

namespace dojo {

/// The size of the elements by which vector code for this block counts its lanes: 4 or 8.
int lane_bytes(const Block& block);

/// The outer scalars that a loop's body only accumulates into, and how.
std::map<std::string, Reduction> carried_reductions(const Block& body);

}  // namespace dojo
