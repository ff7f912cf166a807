#pragma once

#include "core/ir/program.h"

namespace dojo {

/// Writes out the copies that `interleave` and `unroll` ask for, with the tails that can be
/// reached. Loops may then share a name, and the copies of an interleaved assignment do.
Program expand_copies(const Program& program);

}  // namespace dojo
