// Recognises a filter that slides over its input: sum[r, ...](input(p + r, ...) * filter(r, ...)).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/facts.h"

namespace dojo {

struct Correlation {
  /// The whole sum, which the statement always evaluates.
  Expr sum;
  Expr input;
  Expr filter;
  /// The statement's index that the filter slides along, and the sum's index over its taps.
  Range along;
  Range taps;
  /// 1 for `p + r`, and -1 for `p - r`.
  int direction = 1;
  /// The sum's other indices.
  std::vector<Range> terms;

  int tap_count() const { return static_cast<int>(taps.extent().as_constant().value_or(0)); }
};

/// Of floats, with a fixed number of taps, in a statement whose ranges are all plain boxes.
std::optional<Correlation> find_correlation(const Assign& statement, const std::string& index);

/// Whether `value` depends on two indices only through `along + direction * taps`.
bool slides(const Expr& value, const std::string& along, const std::string& taps, int direction);

}  // namespace dojo
