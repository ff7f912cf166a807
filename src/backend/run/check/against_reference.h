// Compares a sample of one call's outputs with the reference, within its bounds.
#pragma once

#include <cstdint>

#include "backend/run/check/call.h"
#include "backend/run/check/survey.h"

namespace dojo::check {

/// Of a trial that found no fault.
struct ReferenceOutcome {
  /// False if the program fails on the inputs, or may do so, so that they show nothing.
  bool inputs_suit = false;
  bool called = false;
  /// The reference could not run all statements within its budget.
  bool cut_short = false;
  Tally tally;
  std::int64_t work = 0;

  Power power() const { return inputs_suit ? tally.power : Power::Loose; }
};

/// Throws a CheckFailure if the code is wrong.
ReferenceOutcome compare_with_reference(const Subject& subject, const Trial& trial,
                                        const Effort& effort);

}  // namespace dojo::check
