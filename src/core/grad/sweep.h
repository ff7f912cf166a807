// The forward pass, which keeps what is needed, and the backward pass, which uses it.
#pragma once

#include "core/grad/adjoint.h"
#include "core/grad/plan.h"
#include "core/grad/recipes.h"

namespace dojo::grad {

/// A normalised program, and what is known of it before any plan is made.
struct Subject {
  Block body;
  Facts facts;
  SlopeBuffers slopes;
  Adjoints adjoints;
  Recipes recipes;
  /// What starts the backward pass: it adds the seeds to the slopes of the results.
  Block seeding;
  std::vector<RuledCall> ruled_calls;
  WhileRoom while_room;
};

/// Why the passes have a buffer that the program does not.
struct Purpose {
  enum class Kind : std::uint8_t { Tape, Remade, Helper };
  Kind kind = Kind::Tape;
  /// The program's own buffer, of which it holds values.
  std::string original;
  /// The outermost loop that it serves, if any.
  std::string loop;
};

struct Passes {
  Block forward;
  /// It declares the slopes of the temporaries, but not of what the body does not declare.
  Block backward;
  std::map<std::string, Purpose> purposes;
};

Passes sweep(const Subject& subject, const Plan& plan, Draft& draft);

/// The buffers that a checkpoint of a loop holds.
Names state_of(const Loop& loop, const Names& undone_assignments);

}  // namespace dojo::grad
