// Times small calls as the parts of a large one would run: each finds its data no nearer than
// there.
#pragma once

#include "backend/run/library.h"
#include "core/target/target.h"

namespace dojo {

/// Calls go round copies of the arrays that would grow, which together take as much memory as those
/// would, up to several times the last cache.
class Rotation {
 public:
  /// The copies' memory, which rotations share since only one runs at a time.
  using Pool = Array;

  /// The library and the pool must outlive it.
  Rotation(const Library& library, Arguments arguments, const Sizes& large, const Target& target,
           Pool& pool);

  /// The median of a few laps, or of short stretches of one.
  double seconds_per_call() const;

 private:
  /// The pointers of each call.
  std::vector<std::vector<void*>> lay_out_copies() const;

  const Library& library_;
  Arguments arguments_;
  Pool& pool_;
  Names growing_;
  std::int64_t copies_ = 1;
  std::int64_t bytes_per_copy_ = 0;
};

}  // namespace dojo
