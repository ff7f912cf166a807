// From source text to a binary and the verdict on it, wherever the target's code can be run.
#pragma once

#include <functional>

#include "driver/build.h"
#include "driver/cache.h"
#include "run/check.h"

namespace dojo {

/// Checks the code for one of a build's targets.
using LoadedCheck = std::function<CheckReport(const Loaded&, std::size_t variant)>;

/// What decides the outcome beside the source: the targets, their compiler and their venue.
Record toolchain_identity(const Build& built);

/// Compiles the build's source, and fills in its binary, check and warnings. Code for a processor
/// that cannot be reached is checked here in its portable form. Returns whether the outcome will
/// last, as it does not if installing something would change it.
bool compile_and_check(Build& built, const LoadedCheck& check);

}  // namespace dojo
