// What a program seems to expect of its inputs. These are guesses: the reference has the last word.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/ir/program.h"

namespace dojo::check {

/// Of an integer array whose values become subscripts or bounds.
struct IndexNeed {
  /// No value may exceed any of these.
  std::vector<Index> limits;
  /// A subscript takes this much from each value.
  std::int64_t offset = 0;
  /// It gives both ends of a range, as the row pointers of a sparse matrix do.
  bool sorted = false;
  /// No value may exceed the one before by more than any of these.
  std::vector<Index> step_limits;
  /// The program tests for repeats among its neighbours, as among the columns of a sparse row.
  bool distinct = false;
  /// Some subscript is tested as it is used. If none is, values past the limits are safe.
  bool can_fail = false;
};

struct Needs {
  /// Arrays whose sign reaches a logarithm, a root or a fractional power.
  Names positive;
  /// Matrices by whose diagonal something is divided.
  Names pivots;
  std::map<std::string, IndexNeed> indices;
  /// Some subscript is tested as it is used, or it has a `raise`, so a right library may fail.
  bool can_fail = false;
  /// Constants that data is compared with or shifted by, where the program may change its ways.
  std::set<double> landmarks;
  bool tests_for_nan = false;
  /// Some condition may hold only at a landmark, a NaN or a tie, which random values never meet.
  bool has_rare_cases = false;
};

Needs needs_of(const Program& program);

}  // namespace dojo::check
