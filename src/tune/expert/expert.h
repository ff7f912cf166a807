#pragma once

#include "core/ir/program.h"
#include "core/moves/move.h"
#include "core/target/target.h"
#include "tune/expert/choices.h"

namespace dojo {

/// A program that is ready to lower, with the decisions that shaped it, in the order taken.
struct Plan : Optimised {
  std::vector<Decision> decisions;
};

/// Optimises by rule, with no search. `typical` gives likely values of open sizes, which guide
/// choices but never limit what the result accepts. A program that already has marks is only
/// opened.
Plan play_expert(const Program& program, const Target& target, const Sizes& typical = {},
                 const Choices& choices = {});

/// The program with its loops of reductions as whole array statements, where their temporaries
/// stay small. The gradient of those is whole array statements too, which saves far less.
Program with_loops_closed(const Program& program, const Target& target, const Sizes& typical);

inline Hardware hardware_of(const Target& target) {
  return target.is_gpu() ? Hardware::Gpu : Hardware::Cpu;
}

/// For a program that has marks: schedules the nests that have none, and are in no vector loop.
Optimised finish_unmarked_nests(const Program& program, const Target& target, const Sizes& typical);

}  // namespace dojo
