// The whole check of one kernel: its library, and stand-ins where that cannot show enough.
#pragma once

#include <optional>

#include "backend/run/check.h"
#include "core/moves/move.h"
#include "driver/build/finish.h"

namespace dojo {

struct ScheduledKernel {
  /// With no move played, and before its `fixed` sizes are given their values.
  Program source;
  Sizes fixed;
  Sizes typical;
  Optimised optimised;
};

/// `code` is the kernel within the site's library, if that has one. Throws a CheckFailure if the
/// kernel is wrong.
CheckReport verify(const ScheduledKernel& kernel, const CheckSite& site, std::uint64_t seed,
                   const std::optional<worker::Staged>& code);

/// Compiles a kernel alone, and fails unless it passes its check.
void check_alone(const Task& task, const Schedule& schedule, std::uint64_t seed);

/// What a kernel is built with, in turn, once the expert's schedule has failed its check.
enum class Fallback : std::uint8_t { SimpleNests, PlainLoops };

Optimised play_fallback(Fallback fallback, const Program& program, const Target& target,
                        const Sizes& typical);
/// The warning for a kernel that `failure` has led to a fallback.
std::string warning_of_fallback(const std::string& kernel, Fallback fallback,
                                const std::string& failure);

}  // namespace dojo
