// What this machine can do at best with a target's instructions and threads: a roofline's two
// sides. Each function compiles a probe and times it, which takes up to a few seconds.
#pragma once

#include <cstdint>

#include "backend/run/compile.h"
#include "core/target/target.h"
#include "support/type.h"

namespace dojo {

/// Operations a second in a compute type, from independent multiply-adds on registers.
double measure_peak(const Compiler& compiler, const Target& target, Type type);

struct Traffic {
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;
  /// The writes land on what was read.
  bool in_place = false;
};

/// Bytes a second, read and written together, for a working set of this size and mix that is
/// swept again and again: the best of several ways to sweep it.
double measure_bandwidth(const Compiler& compiler, const Target& target, const Traffic& traffic);

}  // namespace dojo
