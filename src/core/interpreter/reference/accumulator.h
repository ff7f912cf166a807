#pragma once

#include <cstdint>
#include <optional>

#include "core/interpreter/reference/estimate.h"

namespace dojo::reference {

/// A sum, product, maximum or minimum in each lane, with an error that holds in any order.
class Accumulator {
 public:
  /// Keeps its state in the two runs.
  Accumulator(Reduction reduction, Type type, const Estimate& identity, Run& totals, Run& extras);

  /// Adds a term to each of the first `count` lanes.
  void add(const Run& terms, int count);
  /// The reduction of one lane, where every add() had the same count.
  Estimate of_lane(int lane) const;
  /// The reduction of all terms of all lanes.
  Estimate of_all() const;
  /// Roughly the nanoseconds that add() takes for a lane.
  int lane_cost() const { return kind_ == Kind::Sum || kind_ == Kind::Extreme ? 1 : 10; }

 private:
  enum class Kind : std::uint8_t { Sum, Extreme, Product, Integer };

  static Kind kind_of(Reduction reduction, Type type);
  void start_lanes(int count);
  void add_to_sums(const Run& terms, int count);
  void add_to_extremes(const Run& terms, int count);
  Estimate result(int begin, int end, std::int64_t terms) const;
  Estimate sum(int begin, int end, std::int64_t terms) const;
  Estimate extreme(int begin, int end) const;
  Estimate fold(int begin, int end) const;

  Kind kind_;
  Op op_;
  Type type_;
  Estimate identity_;
  /// A minimum is kept as the maximum of the negated terms.
  double sign_;
  Run& totals_;
  /// Of a sum, `real` holds the sum of squares; of a product, the product of the factors above 1;
  /// of a maximum, the least that it can be, and `error` the most.
  Run& extras_;
  int lanes_ = 0;
  std::int64_t terms_ = 0;
};

/// An argmax or argmin, which is unknown if its winner is within the errors of a tie.
class Contest {
 public:
  Contest(Reduction reduction, Type type);
  void add(const Estimate& value, std::int64_t index);
  Estimate winner() const;

 private:
  Op beats_;
  Op better_;
  Type type_;
  std::int64_t index_ = -1;
  std::optional<Estimate> best_;
  std::optional<Estimate> rival_;
};

}  // namespace dojo::reference
