// The numbers that a schema accepts, and the ways in which they may be written.
#pragma once

#include <optional>
#include <string_view>

#include "apps/sampling/schema/decimal.h"

namespace dojo::sampling {

/// Both ends are included.
struct Interval {
  std::optional<Decimal> least;
  std::optional<Decimal> most;

  Interval within(const Interval& other) const;
  Interval operator-() const;
  bool contains(const Decimal& number) const;
};

/// What it accepts is in the interval whether it is read exactly or as a double. An integer is
/// digits alone. An exponent may follow only digits that could have gone on without one: else a
/// model that wrote 8.5 for a number up to 1 would be forced to add one.
class NumberRule {
 public:
  NumberRule(Interval interval, bool is_integer);

  bool is_satisfiable() const;
  bool could_begin_with(std::string_view text) const;
  /// The text must be one that it could begin with.
  bool accepts(std::string_view text) const;

 private:
  struct Parts;

  int fraction_digits_after(std::size_t whole_digits) const;
  bool could_reach(const Parts& parts) const;
  bool could_reach_with_exponent(const Parts& parts, std::string exponent) const;
  bool accepts_exponent(const Parts& parts, std::string_view exponent) const;
  const Interval& magnitudes(const Parts& parts) const;

  Interval interval_;
  Interval negated_;
  bool is_integer_;
  std::size_t most_whole_digits_ = 20;
  int most_fraction_digits_ = 20;
};

}  // namespace dojo::sampling
