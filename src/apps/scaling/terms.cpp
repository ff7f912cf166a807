#include "apps/scaling/terms.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace dojo::scaling {

double Factor::at(double value) const {
  double result =
      numerator == 0 ? 1 : std::pow(value, static_cast<double>(numerator) / denominator);
  for (int count = 0; count < logarithms; ++count) {
    result *= std::log2(value);
  }
  return result;
}

double Factor::plausibility() const {
  constexpr std::array kByDenominator{1.0, 0.6, 0.35, 0.35};
  constexpr std::array kByLogarithms{1.0, 0.6, 0.3};
  const double alone = numerator == 0 && logarithms > 0 ? 1.6 : 1;
  const double power = static_cast<double>(numerator) / denominator;
  const double steepness = power < 0 ? 0.7 : std::exp2(-std::max(power - 1, 0.0));
  return kByDenominator.at(denominator - 1) * kByLogarithms.at(logarithms) * alone * steepness;
}

const std::vector<Factor>& usual_factors() {
  static const std::vector<Factor> kFactors = [] {
    std::vector<Factor> factors{{4, 1, 0}, {5, 1, 0}, {6, 1, 0}, {-3, 1, 0}};
    for (int denominator = 1; denominator <= 4; ++denominator) {
      const int lowest = denominator <= 2 ? -2 * denominator : -denominator;
      for (int numerator = lowest; numerator <= 3 * denominator; ++numerator) {
        if (std::gcd(numerator, denominator) != 1) continue;
        const int most_logarithms = numerator < 0 || numerator > 2 * denominator ? 1 : 2;
        for (int logarithms = numerator == 0 ? 1 : 0; logarithms <= most_logarithms; ++logarithms) {
          factors.push_back({numerator, denominator, logarithms});
        }
      }
    }
    factors.push_back({3, 1, 2});
    return factors;
  }();
  return kFactors;
}

Term Term::of(std::size_t parameter, Factor factor) {
  Term term;
  term.factors.at(parameter) = factor;
  return term;
}

double Term::at(const Point& point) const {
  double product = 1;
  for (std::size_t parameter = 0; parameter < point.size(); ++parameter) {
    product *= factors[parameter].at(point[parameter]);
  }
  return product;
}

double Term::plausibility() const {
  double product = 1;
  for (const Factor& factor : factors) {
    // Of two shapes that fit alike, a sum is simpler than a product.
    product *= factor.is_one() ? 1 : 0.7 * factor.plausibility();
  }
  return product;
}

std::string Term::text(const std::vector<std::string>& parameters) const {
  std::vector<std::string> parts;
  for (std::size_t number = 0; number < parameters.size(); ++number) {
    const auto [numerator, denominator, logarithms] = factors[number];
    const std::string& name = parameters[number];
    if (denominator > 1) {
      parts.push_back(fmt::format("{}^({}/{})", name, numerator, denominator));
    } else if (numerator < 0) {
      parts.push_back(fmt::format("{}^({})", name, numerator));
    } else if (numerator > 0) {
      parts.push_back(numerator == 1 ? name : fmt::format("{}^{}", name, numerator));
    }
    if (logarithms > 0)
      parts.push_back(fmt::format("log2({}){}", name, logarithms > 1 ? "^2" : ""));
  }
  return fmt::format("{}", fmt::join(parts, " * "));
}

std::vector<Term> products_of(const std::vector<std::vector<Factor>>& factors) {
  std::vector<Term> terms(1);
  for (std::size_t parameter = 0; parameter < factors.size(); ++parameter) {
    const std::size_t earlier = terms.size();
    for (const Factor& factor : factors[parameter]) {
      for (std::size_t number = 0; number < earlier; ++number) {
        Term term = terms[number];
        term.factors[parameter] = factor;
        terms.push_back(term);
      }
    }
  }
  terms.erase(terms.begin());
  return terms;
}

}  // namespace dojo::scaling
