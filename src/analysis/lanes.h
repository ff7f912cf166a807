#pragma once

#include "ir/program.h"

namespace dojo {

/// The size of the elements by which vector code for this block counts its lanes: 4 or 8.
int lane_bytes(const Block& block);

}  // namespace dojo
