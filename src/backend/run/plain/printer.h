// Prints a program as the simplest C that computes it. This shares nothing with the moves, the
// lowering or the emitter, so that a fault in those cannot be in both sides of a comparison.
#pragma once

#include <string>

#include "core/ir/program.h"

namespace dojo::plain {

/// Exports `plain_run`, of host.h. It is compiled with NOISY defined as 0 or 1.
std::string print_c(const Program& program);

/// Conditions are numbered in the order of for_each_stmt(). The branches of number n are 2n, for
/// where it holds, and 2n + 1.
int branch_count(const Program& program);

}  // namespace dojo::plain
