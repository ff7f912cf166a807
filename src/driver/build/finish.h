// From source text to a binary and the verdict on it, wherever the target's code can be run.
#pragma once

#include <functional>
#include <optional>

#include "backend/worker/worker.h"
#include "driver/build/build.h"
#include "driver/build/cache.h"

namespace dojo {

/// Where the code for one of a build's targets is checked.
struct CheckSite {
  worker::Worker& worker;
  /// Without it, each kernel is compiled alone, for `runs_as`.
  std::optional<worker::Code> code;
  Target scheduled_for;
  /// The same target, or else one that stands in for it on this machine.
  Target runs_as;
};

using VariantCheck = std::function<CheckReport(const CheckSite&, std::size_t variant)>;

/// What decides the outcome beside the source: the targets, their compiler and their executor.
Record toolchain_identity(const Build& built);

/// Compiles the build's source, and fills in its binary, verdict and warnings. Code for a processor
/// or GPU that cannot be reached is checked on this machine. Returns whether the outcome will
/// last, as it does not if installing something would change it.
bool compile_and_check(Build& built, const VariantCheck& check);

/// Fails if the library could not be checked, unless the options accept that.
void require_checked(Build& built, const BuildOptions& options);

}  // namespace dojo
