#include "core/moves/toom_cook.h"

#include <cmath>

namespace dojo {
namespace {

/// The last point is infinity. These are short in binary, so `input` and `output` are exact.
std::vector<double> finite_points(int count) {
  // Reciprocal-like pairs keep the powers near 1, which halves the error of 1, -1, 2, -2.
  if (count == 5) return {0, 0.625, -0.625, 1.5, -1.5};
  std::vector<double> points{0, 1, -1, 2, -2, 0.5, -0.5};
  points.resize(count);
  return points;
}

/// The `length` lowest coefficients of the polynomial with these roots.
std::vector<double> polynomial_with_roots(const std::vector<double>& roots, int length) {
  std::vector<double> coefficients(length);
  coefficients[0] = 1;
  for (const double root : roots) {
    for (int power = length - 1; power >= 0; --power) {
      coefficients[power] =
          (power > 0 ? coefficients[power - 1] : 0) - (root * coefficients[power]);
    }
  }
  return coefficients;
}

}  // namespace

ToomCook toom_cook(int outputs, int taps) {
  const int size = outputs + taps - 1;
  const std::vector<double> points = finite_points(size - 1);
  ToomCook matrices{.output = ToomCook::Matrix(outputs)};
  for (const double point : points) {
    std::vector<double> others = points;
    std::erase(others, point);
    matrices.input.push_back(polynomial_with_roots(others, size));
    double scale = 1;
    for (const double other : others) {
      scale *= point - other;
    }
    std::vector<double>& row = matrices.filter.emplace_back();
    for (int tap = 0; tap < taps; ++tap) {
      row.push_back(std::pow(point, tap) / scale);
    }
    for (int output = 0; output < outputs; ++output) {
      matrices.output[output].push_back(std::pow(point, output));
    }
  }
  // At infinity a polynomial is its leading coefficient.
  matrices.input.push_back(polynomial_with_roots(points, size));
  matrices.filter.emplace_back(taps).back() = 1;
  for (int output = 0; output < outputs; ++output) {
    matrices.output[output].push_back(output == outputs - 1 ? 1 : 0);
  }
  return matrices;
}

}  // namespace dojo
