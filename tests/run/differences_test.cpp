#include "backend/run/check/differences.h"

#include <gtest/gtest.h>

namespace dojo::check {
namespace {

/// Ones, of which the first is moved by `first` and all others by `rest`.
Array ones_moved_by(double first, double rest) {
  const Array array(Type::F64, {32});
  for (std::int64_t at = 0; at < array.count(); ++at) {
    array.set_real(at, 1 + (at == 0 ? first : rest));
  }
  return array;
}

/// Noise moves every element by 5%, and the library is 100% off in one.
std::optional<std::string> fault_when_shaking_moves_by(double shaken) {
  Differences differences("y", ones_moved_by(1, 0.05), ones_moved_by(0, 0), std::nullopt, {});
  differences.observe(ones_moved_by(0.05, 0.05));
  differences.observe(ones_moved_by(-0.05, -0.05));
  differences.observe_shaken(ones_moved_by(shaken, shaken));
  return differences.fault();
}

TEST(Differences, ExcusesAnOutlierOnlyWhereErrorsHaveStoppedGrowing) {
  EXPECT_FALSE(fault_when_shaking_moves_by(0.5));
  EXPECT_TRUE(fault_when_shaking_moves_by(200));
}

}  // namespace
}  // namespace dojo::check
