// The first pass of lowering for a GPU, from one Program to another.
#pragma once

#include "core/ir/program.h"

namespace dojo::lowering {

/// Gives each loop that is bound to threads just one iteration for each, which holds that thread's
/// copies of the body, with their tails. Each fill of a joint array becomes one flat loop, marked
/// `parallel`; no other loop keeps that mark, or `vector`.
Program spread_over_threads(const Program& program);

/// Of a statement that this made: all the threads of a block must reach it together.
bool is_collective(const Stmt& stmt);

}  // namespace dojo::lowering
