// Builds many kernels into one executable, which saves starting the compiler for each, and runs
// them one by one.
#pragma once

#include <string>
#include <vector>

#include "backend/emit/emit.h"
#include "property/oracle.h"

namespace dojo::property {

/// A C compiler and its flags.
using Command = std::vector<std::string>;

/// A kernel that is ready for the C compiler. No other in its batch has the name.
struct Job {
  std::string name;
  CSource code;
  const Program* program = nullptr;
  const Oracle* oracle = nullptr;
  /// Picks where the arrays of the first call lie in their pages, and who allocates the workspace.
  int turn = 0;
};

/// One answer for each job.
std::vector<Fault> run_batch(const Command& compiler, const std::vector<Job>& jobs);

}  // namespace dojo::property
