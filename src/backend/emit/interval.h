// What values an index can take, so that a GPU can compute most of them in 32 bits.
#pragma once

#include <functional>
#include <string>

#include "core/ir/index.h"

namespace dojo::emit {

/// The ends need not be reached. They are exact wherever that could matter to is_narrow().
struct Interval {
  static constexpr double kFar = 0x1p63;
  double low = -kFar;
  double high = kFar;

  double magnitude() const;
  bool is_narrow() const { return magnitude() < 0x1p31; }
};

using IntervalOfVariable = std::function<Interval(const std::string&)>;

Interval interval_of(const Index& index, const IntervalOfVariable& of_variable);

/// Whether 32 bits hold each product and each partial sum, in any order.
bool computes_narrowly(const Index& index, const IntervalOfVariable& of_variable);

}  // namespace dojo::emit
