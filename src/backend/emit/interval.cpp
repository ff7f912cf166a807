#include "backend/emit/interval.h"

#include <algorithm>
#include <cmath>

namespace dojo::emit {
namespace {

Interval spanning(std::initializer_list<double> values) {
  const auto [low, high] = std::minmax(values);
  return {std::clamp(low, -Interval::kFar, Interval::kFar),
          std::clamp(high, -Interval::kFar, Interval::kFar)};
}

Interval interval_of_division(AtomKind kind, const Interval& a, const Interval& b) {
  if (b.low < 0) return {};
  if (kind == AtomKind::Remainder) {
    const double most = std::max(b.high - 1, 0.0);
    return {0, a.low >= 0 ? std::min(a.high, most) : most};
  }
  if (b.low == 0) return spanning({a.low, 0, a.high});
  return spanning({std::floor(a.low / b.low), std::floor(a.low / b.high),
                   std::floor(a.high / b.low), std::floor(a.high / b.high)});
}

Interval interval_of_atom(const Atom& atom, const IntervalOfVariable& of_variable) {
  if (atom->kind == AtomKind::Variable) return of_variable(atom->name);
  if (atom->kind == AtomKind::Data) return {};
  Interval result = interval_of(atom->operands.front(), of_variable);
  for (std::size_t at = 1; at < atom->operands.size(); ++at) {
    const Interval next = interval_of(atom->operands[at], of_variable);
    if (atom->kind == AtomKind::Min) {
      result = {std::min(result.low, next.low), std::min(result.high, next.high)};
    } else if (atom->kind == AtomKind::Max) {
      result = {std::max(result.low, next.low), std::max(result.high, next.high)};
    } else {
      result = interval_of_division(atom->kind, result, next);
    }
  }
  return result;
}

}  // namespace

double Interval::magnitude() const { return std::max(std::abs(low), std::abs(high)); }

Interval interval_of(const Index& index, const IntervalOfVariable& of_variable) {
  Interval sum = spanning({static_cast<double>(index.constant_term())});
  for (const Term& term : index.terms()) {
    Interval product = spanning({static_cast<double>(term.coefficient)});
    for (const Atom& factor : term.factors) {
      const Interval next = interval_of_atom(factor, of_variable);
      product = spanning({product.low * next.low, product.low * next.high, product.high * next.low,
                          product.high * next.high});
    }
    // A far end stands for no limit, so another cannot cancel it.
    const bool has_floor = std::min(sum.low, product.low) > -0x1p52;
    const bool has_ceiling = std::max(sum.high, product.high) < 0x1p52;
    sum = {has_floor ? std::min(sum.low + product.low, 0x1p51) : -Interval::kFar,
           has_ceiling ? std::max(sum.high + product.high, -0x1p51) : Interval::kFar};
  }
  return sum;
}

bool computes_narrowly(const Index& index, const IntervalOfVariable& of_variable) {
  double total = std::abs(static_cast<double>(index.constant_term()));
  for (const Term& term : index.terms()) {
    double product = std::abs(static_cast<double>(term.coefficient));
    for (const Atom& factor : term.factors) {
      product *= std::max(interval_of_atom(factor, of_variable).magnitude(), 1.0);
    }
    total += product;
  }
  return Interval{0, total}.is_narrow();
}

}  // namespace dojo::emit
