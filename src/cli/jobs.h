// For the commands that take several kernels and one set of flags.
#pragma once

#include "cli/commands.h"
#include "driver/build/source.h"

namespace dojo::cli {

struct Job {
  Source source;
  BuildOptions options;
  /// A value for every open size.
  Sizes timed;
};

/// Each file takes the sizes that its kernel has. Every file is read, so that a mistake in the last
/// shows before any is built.
std::vector<Job> jobs_of(const Invocation& invocation);

}  // namespace dojo::cli
