#include "core/analysis/facts.h"

#include <algorithm>

#include "core/analysis/solver.h"
#include "core/ir/traverse.h"

namespace dojo {
namespace {

Op negated(Op comparison) {
  switch (comparison) {
    case Op::Less: return Op::GreaterEqual;
    case Op::LessEqual: return Op::Greater;
    case Op::Greater: return Op::LessEqual;
    case Op::GreaterEqual: return Op::Less;
    case Op::Equal: return Op::NotEqual;
    default: return Op::Equal;
  }
}

Constraints constraints_of_comparison(const Apply& comparison, bool truth) {
  const auto a = as_index(comparison.operands[0]);
  const auto b = as_index(comparison.operands[1]);
  constexpr std::int64_t kLargest = std::int64_t{1} << 61;
  const auto is_huge = [](const Index& index) {
    return index.constant_term() > kLargest || index.constant_term() < -kLargest;
  };
  if (!a || !b || is_huge(*a) || is_huge(*b)) return {{}, false};
  const Index gap = *a - *b;
  switch (truth ? comparison.op : negated(comparison.op)) {
    case Op::Less: return {{-gap - 1}};
    case Op::LessEqual: return {{-gap}};
    case Op::Greater: return {{gap - 1}};
    case Op::GreaterEqual: return {{gap}};
    case Op::Equal: return {{gap, -gap}};
    default: return {{max(gap, -gap) - 1}};
  }
}

Index least(const std::vector<Index>& indices) {
  return Cases{AtomKind::Min, indices}.map([](const Index& index) { return index; });
}

Constraints both(Constraints a, const Constraints& b) {
  a.nonnegative.insert(a.nonnegative.end(), b.nonnegative.begin(), b.nonnegative.end());
  return {std::move(a.nonnegative), a.exact && b.exact};
}

Constraints either(const Constraints& a, const Constraints& b) {
  if (a.nonnegative.empty()) return a;
  if (b.nonnegative.empty()) return b;
  return {{max(least(a.nonnegative), least(b.nonnegative))}, a.exact && b.exact};
}

/// `(4 * a + b) // 8` is `a // 2`, where b is from 0 to 3.
std::optional<Index> reduced_quotient(const Facts& facts, const std::vector<Index>& operands) {
  const std::int64_t divisor = operands[1].as_constant().value_or(0);
  for (const Term& term : operands[0].terms()) {
    const std::int64_t factor = term.coefficient;
    if (factor < 2 || factor >= divisor || divisor % factor != 0) continue;
    const Index rest = operands[0] - Index(term);
    if (facts.is_plainly_nonnegative(rest) && facts.is_plainly_nonnegative(factor - 1 - rest))
      return floor_div(divide_exactly(Index(term), factor).value(), divisor / factor);
  }
  return std::nullopt;
}

}  // namespace

Constraints constraints_of(const Expr& condition, bool truth) {
  if (const auto* constant = condition.as<Constant>()) {
    return (constant->integer != 0) == truth ? Constraints{} : Constraints{{-1}};
  }
  const auto* apply = condition.as<Apply>();
  if (!apply) return {{}, false};
  if (is_comparison(apply->op)) return constraints_of_comparison(*apply, truth);
  if (apply->op == Op::Not) return constraints_of(apply->operands[0], !truth);
  if (apply->op != Op::And && apply->op != Op::Or) return {{}, false};
  const Constraints a = constraints_of(apply->operands[0], truth);
  const Constraints b = constraints_of(apply->operands[1], truth);
  return (apply->op == Op::And) == truth ? both(a, b) : either(a, b);
}

Facts::Facts(const Program& program) {
  for (const std::string& size : program.all_sizes()) {
    add(Index::variable(size));
  }
  for (const Parameter& parameter : program.parameters) {
    for (const Index& dimension : parameter.buffer.shape) {
      add(dimension);
    }
  }
  for (const Expr& requirement : program.requirements) {
    *this = given(requirement);
  }
}

void Facts::add(const Index& index) {
  if (const auto cases = cases_of(index); cases && cases->alone && cases->kind == AtomKind::Min) {
    for (const Index& value : cases->values) {
      add(value);
    }
    return;
  }
  // An array may have changed by the time such a fact is used.
  if (reads_data(index) || is_stated(index)) return;
  nonnegative_.push_back(index);
}

bool Facts::is_stated(const Index& index) const {
  if (const auto constant = index.as_constant()) return *constant >= 0;
  return std::ranges::any_of(nonnegative_, [&](const Index& fact) {
    return fact.constant_term() <= index.constant_term() && fact.terms() == index.terms();
  });
}

Facts Facts::inside(const Range& range) const { return inside(std::vector{range}); }

Facts Facts::inside(const std::vector<Range>& ranges) const {
  Facts facts = *this;
  for (const Range& range : ranges) {
    const Index index = Index::variable(range.name);
    const int direction = range.step > 0 ? 1 : -1;
    const Index travelled = (index - range.start) * direction;
    for (const Index& margin : {travelled, ((range.stop - index) * direction) - 1}) {
      // A bound that is read from data and clamped still says what the clamp does.
      facts.add(reads_data(margin) ? facts.upper_bound(margin, {}).value_or(margin) : margin);
    }
    if (range.step != direction) facts.add(-floor_mod(travelled, Index(range.step) * direction));
    facts.ranges_.push_back(range);
  }
  return facts;
}

Facts Facts::given(const Expr& condition, bool truth) const {
  Facts facts = *this;
  for (const Index& index : constraints_of(condition, truth).nonnegative) {
    facts.add(index);
  }
  return facts;
}

Facts Facts::given_nonnegative(const Index& index) const {
  Facts facts = *this;
  facts.add(index);
  return facts;
}

bool Facts::allows(const std::vector<Index>& nonnegative) const {
  return solve_with(nonnegative).verdict != Verdict::Impossible;
}

Solution Facts::solve_with(const std::vector<Index>& nonnegative) const {
  std::vector<Index> all = nonnegative_;
  all.insert(all.end(), nonnegative.begin(), nonnegative.end());
  return solve(std::move(all));
}

bool Facts::is_plainly_nonnegative(const Index& index) const {
  if (is_stated(index)) return true;
  const auto is_positive_product = [&](const Term& term) {
    return term.coefficient > 0 && std::ranges::all_of(term.factors, [&](const Atom& atom) {
             return is_stated(Index(atom));
           });
  };
  return index.constant_term() >= 0 && std::ranges::all_of(index.terms(), is_positive_product);
}

bool Facts::proves_nonnegative(const Index& index) const {
  if (is_plainly_nonnegative(index)) return true;
  const auto least_value = lower_bound(index, range_names());
  if (least_value && is_plainly_nonnegative(*least_value)) return true;
  return !allows({-index - 1});
}

bool Facts::proves_equal(const Index& a, const Index& b) const {
  return a == b || (proves_at_most(a, b) && proves_at_most(b, a));
}

bool Facts::proves(const Expr& condition, bool truth) const {
  return !allows(constraints_of(condition, !truth).nonnegative);
}

bool Facts::proves_in_bounds(const Access& access, const Buffer& buffer) const {
  for (std::size_t dimension = 0; dimension < buffer.shape.size(); ++dimension) {
    const Index& subscript = access.subscripts[dimension];
    if (!proves_nonnegative(subscript) || !proves_at_most(subscript + 1, buffer.shape[dimension])) {
      return false;
    }
  }
  return true;
}

bool Facts::is_possible() const { return allows({}); }

std::optional<Sizes> Facts::example() const {
  Solution solution = solve_with({});
  if (solution.verdict != Verdict::Possible) return std::nullopt;
  return std::move(solution.example);
}

Index Facts::simplify(const Index& index) const {
  return map_atoms(index, [&](const Atom& atom) { return simplify(atom); });
}

Index Facts::simplify(const Atom& atom) const {
  if (atom->operands.empty()) return Index(atom);
  std::vector<Index> operands;
  for (const Index& operand : atom->operands) {
    operands.push_back(simplify(operand));
  }
  if (atom->kind == AtomKind::Quotient || atom->kind == AtomKind::Remainder) {
    if (proves_nonnegative(operands[0]) && proves_at_most(operands[0] + 1, operands[1])) {
      return atom->kind == AtomKind::Quotient ? Index() : operands[0];
    }
    const bool is_quotient = atom->kind == AtomKind::Quotient;
    const std::optional<Index> reduced =
        is_quotient ? reduced_quotient(*this, operands) : std::nullopt;
    return reduced ? *reduced : with_operands(atom, operands);
  }
  // Constants sort first, and are the last to go: they tell how large a tile can be.
  for (auto position = std::ssize(operands) - 1; position >= 0 && operands.size() > 1; --position) {
    std::vector<Index> others = operands;
    others.erase(others.begin() + position);
    const Index gain = with_operands(atom, others) - operands[position];
    if (proves_nonnegative(atom->kind == AtomKind::Min ? -gain : gain)) operands = others;
  }
  return with_operands(atom, operands);
}

Names Facts::range_names() const { return names_of(ranges_); }

}  // namespace dojo
