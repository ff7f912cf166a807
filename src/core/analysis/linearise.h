#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "core/ir/index.h"

namespace dojo {

/// A constant, then a coefficient for each unknown; it says that their sum is not negative.
/// Missing coefficients are 0.
using Row = std::vector<std::int64_t>;
using Rows = std::vector<Row>;

/// Linear constraints over integers, in which each atom and each product of atoms is an unknown.
struct LinearSystem {
  /// Maps each unknown to its place in a Row.
  std::map<std::vector<Atom>, std::size_t> columns;
  Rows rows;
  /// For each entry, at least one of its alternatives holds.
  std::vector<std::vector<Rows>> choices;
};

/// A system that has a solution if the indices can all be non-negative at once. The converse holds
/// too, unless they multiply variables or read data.
LinearSystem linearise(const std::vector<Index>& nonnegative);

}  // namespace dojo
