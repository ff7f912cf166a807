#pragma once

#include "core/ir/program.h"

namespace dojo {

/// The least that a kernel must do at given sizes: what a roofline is drawn from.
struct Work {
  /// Arithmetic operations on values; a multiply-add is two. Masked-out work is not counted.
  double operations = 0;
  /// The type that most of them compute in.
  Type type = Type::F32;
  /// Each parameter read once and each result written once.
  double bytes_read = 0;
  double bytes_written = 0;
};

Work count_work(const Program& program, const Sizes& sizes);

}  // namespace dojo
