// Polynomial arithmetic and the canonical forms of //, %, min and max.
#include "core/ir/index.h"

#include <algorithm>
#include <numeric>

#include "core/ir/expr.h"

namespace dojo {
namespace {

constexpr std::size_t kMostTerms = 4096;

std::int64_t checked_add(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail("a size or subscript overflows 64 bits");
  return sum;
}

std::int64_t checked_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail("a size or subscript overflows 64 bits");
  return product;
}

/// Sorts terms and joins the like ones.
std::vector<Term> collect(std::vector<Term> terms) {
  std::ranges::sort(terms, {}, &Term::factors);
  std::vector<Term> joined;
  for (Term& term : terms) {
    if (!joined.empty() && joined.back().factors == term.factors) {
      joined.back().coefficient = checked_add(joined.back().coefficient, term.coefficient);
    } else {
      joined.push_back(std::move(term));
    }
  }
  std::erase_if(joined, [](const Term& term) { return term.coefficient == 0; });
  return joined;
}

/// The sum of two lists that are collected already.
std::vector<Term> merged(const std::vector<Term>& a, const std::vector<Term>& b) {
  std::vector<Term> sum;
  sum.reserve(a.size() + b.size());
  auto left = a.begin();
  auto right = b.begin();
  while (left != a.end() && right != b.end()) {
    const std::strong_ordering order = left->factors <=> right->factors;
    if (order != 0) {
      sum.push_back(order < 0 ? *left++ : *right++);
      continue;
    }
    const std::int64_t coefficient = checked_add(left->coefficient, right->coefficient);
    if (coefficient != 0) sum.push_back({left->factors, coefficient});
    ++left;
    ++right;
  }
  sum.insert(sum.end(), left, a.end());
  sum.insert(sum.end(), right, b.end());
  return sum;
}

std::vector<Term> scaled_terms(const std::vector<Term>& terms, std::int64_t factor) {
  if (factor == 0) return {};
  std::vector<Term> scaled = terms;
  for (Term& term : scaled) {
    term.coefficient = checked_multiply(term.coefficient, factor);
  }
  return scaled;
}

Index make_atom(AtomKind kind, std::vector<Index> operands) {
  return Index(Atom(std::make_shared<const AtomNode>(AtomNode{kind, {}, std::move(operands)})));
}

/// `index == divisor * whole + rest`, with as much as possible in `whole`.
struct Division {
  Index whole;
  Index rest;
};

Division divide_terms(const Index& index, std::int64_t divisor) {
  Division result{floor_div(index.constant_term(), divisor),
                  floor_mod(index.constant_term(), divisor)};
  for (const Term& term : index.terms()) {
    if (term.coefficient % divisor == 0) {
      result.whole = result.whole + Index(Term{term.factors, term.coefficient / divisor});
    } else {
      result.rest = result.rest + Index(term);
    }
  }
  return result;
}

/// Data may be anywhere in the range of I64, so arithmetic stays outside whatever tames it.
bool may_move_inward(const Index& index) { return index.as_atom() || !reads_data(index); }

/// The quotient of an index that has no multiple of the positive divisor left in it.
Index quotient_of_rest(const Index& rest, std::int64_t divisor) {
  if (rest.terms().empty()) return 0;
  std::int64_t common = divisor;
  for (const Term& term : rest.terms()) {
    common = std::gcd(common, term.coefficient % divisor);
  }
  if (common > 1) return floor_div(divide_terms(rest, common).whole, divisor / common);

  if (!may_move_inward(rest)) return make_atom(AtomKind::Quotient, {rest, divisor});
  if (const auto cases = cases_of(rest); cases && cases->alone) {
    return cases->map([&](const Index& value) { return floor_div(value, divisor); });
  }
  const Index varying = rest - rest.constant_term();
  if (const Atom* inner = varying.as_atom(); inner && (*inner)->kind == AtomKind::Quotient) {
    if (const auto first = (*inner)->operands[1].as_constant()) {
      const Index shifted = (*inner)->operands[0] + (Index(*first) * rest.constant_term());
      return floor_div(shifted, checked_multiply(*first, divisor));
    }
  }
  return make_atom(AtomKind::Quotient, {rest, divisor});
}

void add_case(AtomKind kind, const Index& value, std::vector<Index>& operands) {
  const auto cases = may_move_inward(value) ? cases_of(value) : std::nullopt;
  if (cases && cases->alone && cases->kind == kind) {
    for (const Index& inner : cases->values) {
      add_case(kind, inner, operands);
    }
    return;
  }
  for (Index& known : operands) {
    if (known.terms() != value.terms()) continue;
    const bool is_less = value.constant_term() < known.constant_term();
    if (is_less == (kind == AtomKind::Min)) known = value;
    return;
  }
  operands.push_back(value);
}

Index extreme(AtomKind kind, const std::vector<Index>& values) {
  std::vector<Index> operands;
  for (const Index& value : values) {
    add_case(kind, value, operands);
  }
  if (operands.size() == 1) return operands.front();
  if (operands.size() > kMostTerms) fail("a min or max has more than {} cases", kMostTerms);
  std::ranges::sort(operands);
  return make_atom(kind, std::move(operands));
}

bool is_lone_extreme(const Term& term) {
  const AtomKind kind = term.factors.front()->kind;
  return term.factors.size() == 1 && (kind == AtomKind::Min || kind == AtomKind::Max);
}

}  // namespace

std::strong_ordering Atom::operator<=>(const Atom& other) const {
  if (node_ == other.node_) return std::strong_ordering::equal;
  if (node_->kind != other->kind) return node_->kind <=> other->kind;
  if (node_->kind == AtomKind::Variable) return node_->name <=> other->name;
  if (node_->kind == AtomKind::Data) return *node_->data <=> *other->data;
  return node_->operands <=> other->operands;
}

Index::Index(Term term) {
  std::ranges::sort(term.factors);
  if (term.factors.empty()) {
    constant_ = term.coefficient;
  } else if (term.coefficient != 0) {
    terms_.push_back(std::move(term));
  }
}

Index Index::variable(const std::string& name) {
  return Index(Atom(std::make_shared<const AtomNode>(AtomNode{AtomKind::Variable, name})));
}

std::optional<std::int64_t> Index::as_constant() const {
  if (!terms_.empty()) return std::nullopt;
  return constant_;
}

const Atom* Index::as_atom() const {
  if (constant_ != 0 || terms_.size() != 1) return nullptr;
  const Term& term = terms_.front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.data() : nullptr;
}

const std::string* Index::as_variable() const {
  const Atom* atom = as_atom();
  return atom && (*atom)->kind == AtomKind::Variable ? &(*atom)->name : nullptr;
}

Index operator+(const Index& a, const Index& b) {
  Index sum(checked_add(a.constant_, b.constant_));
  sum.terms_ = merged(a.terms_, b.terms_);
  return sum;
}

Index operator*(const Index& a, const Index& b) {
  if (a.terms_.size() * b.terms_.size() > kMostTerms) {
    fail("a size or subscript expands to more than {} terms", kMostTerms);
  }
  Index product(checked_multiply(a.constant_, b.constant_));
  if (a.terms_.empty() || b.terms_.empty()) {
    product.terms_ = a.terms_.empty() ? scaled_terms(b.terms_, a.constant_)
                                      : scaled_terms(a.terms_, b.constant_);
    return product;
  }
  std::vector<Term> terms = scaled_terms(b.terms_, a.constant_);
  for (const Term& left : a.terms_) {
    terms.push_back({left.factors, checked_multiply(left.coefficient, b.constant_)});
    for (const Term& right : b.terms_) {
      Term both{{}, checked_multiply(left.coefficient, right.coefficient)};
      std::ranges::merge(left.factors, right.factors, std::back_inserter(both.factors));
      terms.push_back(std::move(both));
    }
  }
  product.terms_ = collect(std::move(terms));
  return product;
}

Index operator-(const Index& a) { return a * -1; }
Index operator-(const Index& a, const Index& b) { return a + -b; }

std::int64_t floor_div(std::int64_t a, std::int64_t b) {
  if (b == 0) return 0;
  if (b == -1) return static_cast<std::int64_t>(0 - static_cast<std::uint64_t>(a));
  const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
  return (a / b) - (rounded_up ? 1 : 0);
}

std::int64_t floor_mod(std::int64_t a, std::int64_t b) {
  if (b == 0 || b == -1) return 0;
  const std::int64_t rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Index floor_div(const Index& a, const Index& b) {
  if (a == 0 || b == 0) return 0;
  const auto divisor = b.as_constant();
  if (!divisor) return make_atom(AtomKind::Quotient, {a, b});
  if (*divisor < 0) return floor_div(-a, -b);
  const Division division = divide_terms(a, *divisor);
  return division.whole + quotient_of_rest(division.rest, *divisor);
}

Index floor_mod(const Index& a, const Index& b) {
  if (a == 0 || b == 0) return 0;
  const auto divisor = b.as_constant();
  if (!divisor) return make_atom(AtomKind::Remainder, {a, b});
  if (*divisor < 0) return -floor_mod(-a, -b);
  const Index rest = divide_terms(a, *divisor).rest;
  return rest.as_constant() ? rest : make_atom(AtomKind::Remainder, {rest, b});
}

Index ceil_div(const Index& a, std::int64_t b) { return floor_div(a + (b - 1), Index(b)); }
Index min(const Index& a, const Index& b) { return extreme(AtomKind::Min, {a, b}); }
Index max(const Index& a, const Index& b) { return extreme(AtomKind::Max, {a, b}); }

Index with_operands(const Atom& atom, const std::vector<Index>& operands) {
  // Equal operands that read data may still differ in which of their accesses are checked.
  if (operands == atom->operands && !reads_data(Index(atom))) return Index(atom);
  if (atom->kind == AtomKind::Quotient) return floor_div(operands[0], operands[1]);
  if (atom->kind == AtomKind::Remainder) return floor_mod(operands[0], operands[1]);
  return extreme(atom->kind, operands);
}

std::optional<Cases> cases_of(const Index& index) {
  const auto term = std::ranges::find_if(index.terms(), is_lone_extreme);
  if (term == index.terms().end()) return std::nullopt;
  const Atom& atom = term->factors.front();
  const bool is_least = (atom->kind == AtomKind::Min) == (term->coefficient > 0);
  Cases cases{is_least ? AtomKind::Min : AtomKind::Max};
  cases.alone = std::ranges::count_if(index.terms(), is_lone_extreme) == 1;
  const Index rest = index - Index(*term);
  for (const Index& operand : atom->operands) {
    cases.values.push_back(rest + (operand * term->coefficient));
  }
  return cases;
}

Index Cases::map(const std::function<Index(const Index&)>& monotonic) const {
  std::vector<Index> mapped;
  std::ranges::transform(values, std::back_inserter(mapped), monotonic);
  return extreme(kind, mapped);
}

}  // namespace dojo
