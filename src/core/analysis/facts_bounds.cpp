// Symbolic interval arithmetic: the bounds that Facts gives without a solver.
#include <algorithm>
#include <ranges>

#include "core/analysis/facts.h"

namespace dojo {
namespace {

using Bound = std::optional<Index>;

/// Keeps the work small where an index adds up many minima and maxima.
constexpr int kMostCaseSplits = 6;

/// Bounds an index from above over one variable, and over all data.
class Maximiser {
 public:
  Maximiser(const Facts& facts, const Range* range) : facts_(facts), range_(range) {}

  Bound highest(const Index& index, int splits = 0) const {
    if (!varies(index)) return index;
    // Taking the cases one by one lets `6 * i + min(6, n - 6 * i)` cancel.
    const auto cases = cases_of(index);
    if (cases && splits < kMostCaseSplits) return highest_of(*cases, splits + 1);
    Index sum = index.constant_term();
    for (const Term& term : index.terms()) {
      const Bound bound = highest_of(term);
      if (!bound) return std::nullopt;
      sum = sum + *bound;
    }
    return sum;
  }

 private:
  bool varies(const Index& index) const {
    return reads_data(index) || (range_ && depends_on(index, range_->name));
  }

  Bound highest_of(const Cases& cases, int splits) const {
    Bound result;
    for (const Index& value : cases.values) {
      const Bound bound = highest(value, splits);
      if (!bound && cases.kind == AtomKind::Max) return std::nullopt;
      if (!bound) continue;
      const Index& so_far = result ? *result : *bound;
      result = cases.kind == AtomKind::Max ? max(so_far, *bound) : min(so_far, *bound);
    }
    return result;
  }

  Bound highest_of(const Term& term) const {
    if (!varies(Index(term))) return Index(term);
    const int sign = term.coefficient > 0 ? 1 : -1;
    const auto varying =
        std::ranges::count_if(term.factors, [&](const Atom& atom) { return varies(Index(atom)); });
    Index product = term.coefficient;
    for (const Atom& atom : term.factors) {
      const bool is_varying = varies(Index(atom));
      const bool sign_matters = !is_varying || varying > 1;
      if (sign_matters && !is_nonnegative(Index(atom))) return std::nullopt;
      const Bound factor = is_varying ? extreme(atom, sign) : Index(atom);
      if (!factor || (varying > 1 && sign < 0 && !is_nonnegative(*factor))) return std::nullopt;
      product = product * *factor;
    }
    return product;
  }

  /// The atom's upper bound if `sign` is 1, its lower bound if it is -1.
  Bound extreme(const Atom& atom, int sign) const {
    switch (atom->kind) {
      case AtomKind::Variable: return end_of_range(sign);
      case AtomKind::Data: return end_of_type(*atom->data, sign);
      case AtomKind::Quotient: return extreme_quotient(atom->operands[0], atom->operands[1], sign);
      case AtomKind::Remainder: return extreme_remainder(atom->operands[1], sign);
      default: break;
    }
    const Bound bound = highest_of(*cases_of(Index(atom) * sign), kMostCaseSplits);
    return bound ? Bound(*bound * sign) : bound;
  }

  Bound signed_bound(const Index& index, int sign) const {
    const Bound bound = highest(index * sign);
    return bound ? Bound(*bound * sign) : bound;
  }

  Bound end_of_range(int sign) const {
    const bool is_first = (range_->step > 0) != (sign > 0);
    const Index end = is_first ? range_->start : range_->stop - sign;
    return Maximiser(facts_, nullptr).signed_bound(end, sign);
  }

  static Bound end_of_type(const Expr& value, int sign) {
    const auto* read = value.as<Load>();
    if (!read || byte_size(read->stored) > 2) return std::nullopt;
    return Index(sign > 0 ? highest_integer(read->stored) : lowest_integer(read->stored));
  }

  Bound extreme_quotient(const Index& a, const Index& b, int sign) const {
    if (varies(b) || !is_nonnegative(b)) return std::nullopt;
    const Bound bound = signed_bound(a, sign);
    return bound ? Bound(floor_div(*bound, b)) : bound;
  }

  Bound extreme_remainder(const Index& b, int sign) const {
    if (varies(b) || !is_nonnegative(b)) return std::nullopt;
    return sign > 0 ? max(b - 1, 0) : Index();
  }

  bool is_nonnegative(const Index& index) const {
    return facts_.is_plainly_nonnegative(index) || !facts_.allows({-index - 1});
  }

  const Facts& facts_;
  const Range* range_;
};

}  // namespace

std::optional<Index> Facts::upper_bound(const Index& index, const Names& varying) const {
  try {
    Bound bound = index;
    for (const Range& range : ranges_ | std::views::reverse) {
      if (bound && varying.contains(range.name)) bound = Maximiser(*this, &range).highest(*bound);
    }
    return bound ? Maximiser(*this, nullptr).highest(*bound) : bound;
  } catch (const Error&) {
    return std::nullopt;  // The bound overflows.
  }
}

std::optional<Index> Facts::lower_bound(const Index& index, const Names& varying) const {
  const Bound bound = upper_bound(-index, varying);
  return bound ? Bound(-*bound) : bound;
}

std::optional<std::int64_t> Facts::constant_upper_bound(const Index& index) const {
  if (const auto constant = index.as_constant()) return constant;
  const Bound bound = upper_bound(index, range_names());
  return bound ? stated_limit(*bound) : std::nullopt;
}

std::optional<std::int64_t> Facts::stated_limit(const Index& index) const {
  if (const auto constant = index.as_constant()) return constant;
  if (const auto cases = cases_of(index)) {
    std::vector<std::int64_t> limits;
    for (const Index& value : cases->values) {
      if (const auto limit = stated_limit(value)) limits.push_back(*limit);
    }
    if (cases->kind == AtomKind::Min && !limits.empty()) return std::ranges::min(limits);
    if (limits.size() == cases->values.size()) return std::ranges::max(limits);
    return std::nullopt;
  }
  for (const Index& fact : nonnegative_) {
    if (const auto limit = (fact + index).as_constant()) return limit;
  }
  return std::nullopt;
}

}  // namespace dojo
