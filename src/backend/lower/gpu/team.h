// Lowering what a team of threads runs.
//
// All its threads compute the team's scalars, each in its own registers. Only the first does what
// writes to memory, unless a loop divides that among smaller teams. Every team of a block takes the
// same path past the collective statements, so a barrier there is reached by all.
#pragma once

#include "backend/lower/gpu/storage.h"

namespace dojo::lowering {

void lower_for_block(const Block& body, KernelMemory& memory, const Setting& setting);

}  // namespace dojo::lowering
