#pragma once

#include "ir/program.h"
#include "moves/move.h"
#include "target/target.h"

namespace dojo {

struct Optimised {
  /// Ready to lower.
  Program program;
  /// The moves that lead to it.
  Schedule schedule;
};

/// Optimises by rule, with no search. `typical` gives likely values of open sizes, which guide
/// choices but never limit what the result accepts. A program that already has marks is only
/// opened.
Optimised play_expert(const Program& program, const Target& target, const Sizes& typical = {});

}  // namespace dojo
