#pragma once

#include <optional>
#include <vector>

#include "core/analysis/solver.h"
#include "core/ir/program.h"

namespace dojo {

/// What is known of sizes and indices at one place in a program, and what follows from it.
/// Every answer is sound: a question that is too hard is "not proved".
class Facts {
 public:
  Facts() = default;
  /// What holds on entry: the requirements, and that no size or dimension is negative.
  explicit Facts(const Program& program);

  /// These facts, inside a loop or reduction over `range`.
  Facts inside(const Range& range) const;
  Facts inside(const std::vector<Range>& ranges) const;
  /// These facts, where `condition` has the value `truth`.
  Facts given(const Expr& condition, bool truth = true) const;
  Facts given_nonnegative(const Index& index) const;

  bool proves_nonnegative(const Index& index) const;
  bool proves_at_most(const Index& a, const Index& b) const { return proves_nonnegative(b - a); }
  bool proves_equal(const Index& a, const Index& b) const;
  bool proves(const Expr& condition, bool truth = true) const;
  bool proves_in_bounds(const Access& access, const Buffer& buffer) const;
  /// Nearly free, where proves_nonnegative() may call the solver.
  bool is_plainly_nonnegative(const Index& index) const;
  /// False only if the facts rule out that all these indices are non-negative.
  bool allows(const std::vector<Index>& nonnegative) const;
  Solution solve_with(const std::vector<Index>& nonnegative) const;
  /// False only if the facts contradict each other, so that the place is never reached.
  bool is_possible() const;
  /// Values of the variables that satisfy the facts, for an error message.
  std::optional<Sizes> example() const;

  /// A bound on `index` in which none of the loop indices `varying` appears and no data is read.
  /// It holds wherever the facts do, but need not be reached.
  std::optional<Index> upper_bound(const Index& index, const Names& varying) const;
  std::optional<Index> lower_bound(const Index& index, const Names& varying) const;
  /// A constant that `index` never exceeds.
  std::optional<std::int64_t> constant_upper_bound(const Index& index) const;

  /// An equal index, without the cases of `min`, `max`, `//` and `%` that cannot arise.
  Index simplify(const Index& index) const;

  /// The enclosing ranges, outermost first.
  const std::vector<Range>& ranges() const { return ranges_; }
  Names range_names() const;

 private:
  void add(const Index& index);
  bool is_stated(const Index& index) const;
  std::optional<std::int64_t> stated_limit(const Index& index) const;
  Index simplify(const Atom& atom) const;

  std::vector<Range> ranges_;
  std::vector<Index> nonnegative_;
};

/// Indices that are all non-negative wherever `condition` has the value `truth`.
struct Constraints {
  std::vector<Index> nonnegative;
  /// The converse holds too.
  bool exact = true;
};
Constraints constraints_of(const Expr& condition, bool truth = true);

}  // namespace dojo
