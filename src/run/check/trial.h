// One call of the code under test, on one set of sizes and inputs.
#pragma once

#include <cstdint>
#include <string>

#include "run/check.h"
#include "run/check/child.h"
#include "run/check/inputs.h"
#include "run/check/survey.h"

namespace dojo::check {

/// What all trials of one check share.
struct Subject {
  const Program& source;
  const Needs& needs;
  const Candidate& candidate;
  const Watch& watch;
};

struct Trial {
  Sizes sizes;
  Distribution distribution;
  Effort effort;
  std::uint64_t seed = 0;
  /// Decides how the arrays are placed, and whether the call gets a workspace.
  int variant = 0;
  double patience_seconds = 0;
};

/// Of a trial that found no fault.
struct Outcome {
  /// False if the program fails on the inputs, or may do so, so that they show nothing.
  bool inputs_suit = false;
  bool called = false;
  /// The reference could not run all statements within its budget.
  bool cut_short = false;
  Tally tally;
  std::int64_t work = 0;
};

/// Throws an Error if the code is wrong.
Outcome run_trial(const Subject& subject, const Trial& trial);

}  // namespace dojo::check
