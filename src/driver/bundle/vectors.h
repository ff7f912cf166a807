// Inputs, and what a whole library made of them where it was packed. A build checks each kernel
// against its program; these show that the program, its weights and its steps are still the same.
#pragma once

#include <map>
#include <optional>

#include "driver/build/build.h"

namespace dojo::bundle {

/// A sample of one output.
struct Expected {
  double tolerance = 0;
  /// Flat positions, and the value at each.
  Array positions;
  Array values;
  /// How many may be wrong. An integer that comes of floats, as an argmax does, may fall either way
  /// in a near tie.
  std::int64_t excused = 0;
};

struct TestVector {
  /// A value for every open size.
  Sizes sizes;
  /// Each input is its pattern again and again, so that a large one takes little room.
  std::map<std::string, Array> patterns;
  std::map<std::string, Expected> outputs;
};

/// From a build that gives the same bits on every machine. The smallest comes first. `sample` has
/// a user's own inputs, which are kept whole.
std::vector<TestVector> make_vectors(const Build& reference, const Options& options,
                                     const std::optional<Arguments>& sample);

/// Whether it agrees with the sizes that have been fixed since it was made.
bool applies_at(const TestVector& vector, const Sizes& fixed);

/// Returns how many elements were compared. Fails, naming the first that is wrong.
std::int64_t check_vector(const Library& library, const TestVector& vector);

}  // namespace dojo::bundle
