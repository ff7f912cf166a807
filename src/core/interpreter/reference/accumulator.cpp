#include "core/interpreter/reference/accumulator.h"

#include <algorithm>
#include <cmath>

namespace dojo::reference {
namespace {

/// A library adds at most this many terms in f32 before it passes them to an f64 accumulator.
constexpr std::int64_t kLongestChain = 8192;

/// The rounding error of a sum, in epsilons for each term of a chain.
///
/// The worst case, the sum of the terms' magnitudes, would hide a whole term in a few thousand.
/// But roundings that are independent add up as a random walk, whose deviation stays below a
/// tenth of the terms' norm even where sorting makes the partial sums as large as they can be.
/// Equal terms are rounded the same way again and again: that drift is under a fifth of the sum.
double rounding_per_term(double norm, double sum) { return norm + (0.2 * std::abs(sum)); }

}  // namespace

Accumulator::Accumulator(Reduction reduction, Type type, const Estimate& identity, Run& totals,
                         Run& extras)
    : kind_(kind_of(reduction, type)),
      op_(combiner(reduction)),
      type_(type),
      identity_(identity),
      sign_(reduction == Reduction::Min ? -1 : 1),
      totals_(totals),
      extras_(extras) {}

Accumulator::Kind Accumulator::kind_of(Reduction reduction, Type type) {
  if (!is_float(type)) return Kind::Integer;
  if (reduction == Reduction::Sum) return Kind::Sum;
  return reduction == Reduction::Product ? Kind::Product : Kind::Extreme;
}

void Accumulator::start_lanes(int count) {
  for (; lanes_ < count; ++lanes_) {
    totals_.set(lanes_, identity_);
    totals_.real[lanes_] *= sign_;
    extras_.real[lanes_] = totals_.real[lanes_];
    extras_.error[lanes_] = totals_.real[lanes_];
  }
}

void Accumulator::add_to_sums(const Run& __restrict terms, int count) {
  for (int lane = 0; lane < count; ++lane) {
    totals_.real[lane] += terms.real[lane];
    totals_.error[lane] += terms.error[lane];
    extras_.real[lane] += terms.real[lane] * terms.real[lane];
  }
}

void Accumulator::add_to_extremes(const Run& __restrict terms, int count) {
  const double sign = sign_;
  for (int lane = 0; lane < count; ++lane) {
    const double value = sign * terms.real[lane];
    totals_.real[lane] = std::max(totals_.real[lane], value);
    extras_.real[lane] = std::max(extras_.real[lane], value - terms.error[lane]);
    extras_.error[lane] = std::max(extras_.error[lane], value + terms.error[lane]);
  }
}

void Accumulator::add(const Run& terms, int count) {
  start_lanes(count);
  terms_ += count;
  if (kind_ == Kind::Sum) {
    add_to_sums(terms, count);
  } else if (kind_ == Kind::Extreme) {
    add_to_extremes(terms, count);
  } else {
    for (int lane = 0; lane < count; ++lane) {
      totals_.set(lane, apply(op_, type_, totals_.get(lane), terms.get(lane)));
      if (kind_ == Kind::Product) extras_.real[lane] *= std::max(1.0, std::abs(terms.real[lane]));
    }
  }
}

Estimate Accumulator::of_lane(int lane) const {
  return terms_ == 0 ? identity_ : result(lane, lane + 1, terms_ / lanes_);
}

Estimate Accumulator::of_all() const { return terms_ == 0 ? identity_ : result(0, lanes_, terms_); }

Estimate Accumulator::result(int begin, int end, std::int64_t terms) const {
  if (kind_ == Kind::Sum) return sum(begin, end, terms);
  return kind_ == Kind::Extreme ? extreme(begin, end) : fold(begin, end);
}

Estimate Accumulator::sum(int begin, int end, std::int64_t terms) const {
  double total = 0;
  double inherited = 0;
  double squares = 0;
  for (int lane = begin; lane < end; ++lane) {
    total += totals_.real[lane];
    inherited += totals_.error[lane];
    squares += extras_.real[lane];
  }
  const Precision precision = Precision::of(type_);
  const double norm = std::sqrt(squares);
  const double largest_partial_sum = std::sqrt(static_cast<double>(terms)) * norm;
  if (largest_partial_sum > precision.largest) return Estimate::unknown();

  const auto chain =
      static_cast<double>(type_ == Type::F32 ? std::min(terms, kLongestChain) : terms);
  const double rounding = precision.epsilon * chain * rounding_per_term(norm, total);
  return precision.bounded(total, inherited + rounding + (chain * precision.tiny));
}

Estimate Accumulator::extreme(int begin, int end) const {
  const auto greatest = [&](const std::array<double, kLanes>& values) {
    return *std::max_element(values.begin() + begin, values.begin() + end);
  };
  const double value = greatest(totals_.real);
  const double least = greatest(extras_.real);
  const double most = greatest(extras_.error);
  if (least == most) return {.real = sign_ * value};
  return Precision::of(type_).bounded(sign_ * value, std::max(most - value, value - least));
}

Estimate Accumulator::fold(int begin, int end) const {
  Estimate total = totals_.get(begin);
  for (int lane = begin + 1; lane < end; ++lane) {
    total = apply(op_, type_, total, totals_.get(lane));
  }
  if (kind_ == Kind::Integer) return total;

  // In another order the large factors may come together, or come after an underflow.
  double growth = 1;
  for (int lane = begin; lane < end; ++lane) {
    growth *= extras_.real[lane];
  }
  const Precision precision = Precision::of(type_);
  if (growth > precision.largest) return Estimate::unknown();
  return precision.bounded(total.real, total.error + (growth * precision.tiny));
}

Contest::Contest(Reduction reduction, Type type)
    : beats_(reduction == Reduction::ArgMax ? Op::Greater : Op::Less),
      better_(reduction == Reduction::ArgMax ? Op::Max : Op::Min),
      type_(type) {}

void Contest::add(const Estimate& value, std::int64_t index) {
  std::optional<Estimate> loser = value;
  if (!best_ || apply(beats_, type_, value, *best_).integer != 0) {
    std::swap(loser, best_);
    index_ = index;
  }
  if (loser) rival_ = rival_ ? apply(better_, type_, *rival_, *loser) : *loser;
}

Estimate Contest::winner() const {
  const bool in_doubt = best_ && rival_ && !apply(beats_, type_, *best_, *rival_).is_exact();
  return in_doubt ? Estimate::unknown() : Estimate{.integer = index_};
}

}  // namespace dojo::reference
