// The matrices of a fast short correlation, found by evaluating polynomials at a few points.
#pragma once

#include <vector>

namespace dojo {

/// More points than this lose too many digits.
inline constexpr int kMostToomCookPoints = 8;

/// `y[i] = sum[r](x[i + r] * w[r])` is `output * ((input * x) . (filter * w))`, where the product
/// in the middle is element by element, and has `outputs + taps - 1` of them.
struct ToomCook {
  using Matrix = std::vector<std::vector<double>>;
  Matrix input;
  Matrix filter;
  Matrix output;
};

ToomCook toom_cook(int outputs, int taps);

}  // namespace dojo
