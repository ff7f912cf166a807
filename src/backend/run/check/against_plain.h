// Compares all outputs of one call with the plain program's, within its sensitivity to rounding.
#pragma once

#include <map>
#include <string>

#include "backend/run/check/call.h"
#include "backend/run/check/differences.h"
#include "backend/run/plain/program.h"

namespace dojo::check {

/// Of a trial that found no fault.
struct PlainOutcome {
  /// False if the program fails on the inputs, so that they show nothing.
  bool inputs_suit = false;
  std::int64_t elements = 0;
  std::int64_t close = 0;
  std::map<std::string, Coverage> coverage;
  std::vector<unsigned char> branches;
  /// In nanoseconds, as counted.
  double work = 0;
};

/// `work` is that of one plain run. Throws a CheckFailure if the code is wrong.
PlainOutcome compare_with_plain(const Subject& subject, const Trial& trial,
                                plain::PlainProgram& plain, double work);

}  // namespace dojo::check
