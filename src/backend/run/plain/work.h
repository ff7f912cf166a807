#pragma once

#include "core/ir/program.h"

namespace dojo::plain {

/// What one run of a plain program takes. It is counted, not timed, so a check repeats exactly.
struct Work {
  double nanoseconds = 0;
  double temporary_bytes = 0;
};

Work work_of(const Program& program, const Sizes& sizes);

}  // namespace dojo::plain
