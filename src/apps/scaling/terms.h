// The products of x^i * log2(x)^j that a model is a sum of.
#pragma once

#include <array>
#include <compare>

#include "apps/scaling/experiment.h"

namespace dojo::scaling {

struct Factor {
  int numerator = 0;
  int denominator = 1;
  int logarithms = 0;

  bool is_one() const { return numerator == 0 && logarithms == 0; }
  double at(double value) const;
  /// How common such growth is, beside that of x.
  double plausibility() const;
  auto operator<=>(const Factor&) const = default;
};

inline constexpr Factor kLinear{1, 1, 0};
inline constexpr Factor kLogarithm{0, 1, 1};

/// All that are searched, but 1.
const std::vector<Factor>& usual_factors();

struct Term {
  /// One for each parameter.
  std::array<Factor, kMostParameters> factors{};

  static Term of(std::size_t parameter, Factor factor);
  double at(const Point& point) const;
  double plausibility() const;
  /// `p^(3/2) * log2(n)`.
  std::string text(const std::vector<std::string>& parameters) const;
  auto operator<=>(const Term&) const = default;
};

/// Every product, but 1, of at most one of each parameter's factors.
std::vector<Term> products_of(const std::vector<std::vector<Factor>>& factors);

}  // namespace dojo::scaling
