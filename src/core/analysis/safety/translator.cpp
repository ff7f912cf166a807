#include "core/analysis/safety/translator.h"

#include <isl/ctx.h>
#include <isl/id.h>
#include <isl/options.h>
#include <isl/space.h>
#include <isl/val.h>

#include <algorithm>
#include <cstdlib>

#include "core/ir/print.h"

namespace dojo::safety {
namespace {

/// isl counts allocations and pivots, so the same question always ends in the same way.
constexpr unsigned long kOperationsPerQuestion = 200'000;

std::optional<std::int64_t> positive_divisor(const Atom& atom) {
  const auto divisor = atom->operands[1].as_constant();
  return divisor && *divisor > 0 ? divisor : std::nullopt;
}

}  // namespace

Region operator&(const Region& a, const Region& b) { return {a.set & b.set, a.exact && b.exact}; }
Region operator|(const Region& a, const Region& b) { return {a.set | b.set, a.exact && b.exact}; }

Translator::Translator(const Program& program) : context_(isl_ctx_alloc(), isl_ctx_free) {
  if (!context_) throw std::bad_alloc();
  isl_options_set_on_error(context_.get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(context_.get(), kOperationsPerQuestion);
  for (const std::string& size : program.all_sizes()) {
    sizes_.insert(size);
  }
}

void Translator::renew_allowance() {
  isl_ctx_reset_error(context_.get());
  isl_ctx_reset_operations(context_.get());
}

Set Translator::everything() const {
  return Set(isl_set_universe(isl_space_params_alloc(context_.get(), 0)));
}

Set Translator::nothing() const {
  return Set(isl_set_empty(isl_space_params_alloc(context_.get(), 0)));
}

Region Translator::nonnegative(const Index& index) {
  if (auto region = nonnegative_by_cases(index)) return *region;
  const auto function = function_of(index);
  return function ? Region{Set(isl_pw_aff_nonneg_set(function->copy()))} : unknown();
}

/// Takes `min`, `max` and `//` out of an inequality, so that the bounds of tiles stay convex.
std::optional<Region> Translator::nonnegative_by_cases(const Index& index) {
  for (const Term& term : index.terms()) {
    if (term.factors.size() != 1) continue;
    const Atom& atom = term.factors.front();
    const Index rest = index - Index(term);
    if (atom->kind == AtomKind::Min || atom->kind == AtomKind::Max) {
      const bool needs_all = (atom->kind == AtomKind::Min) == (term.coefficient > 0);
      Region region{needs_all ? everything() : nothing()};
      for (const Index& operand : atom->operands) {
        const Region one = nonnegative(rest + operand * term.coefficient);
        region = needs_all ? region & one : region | one;
      }
      return region;
    }
    if (atom->kind == AtomKind::Quotient && std::abs(term.coefficient) == 1) {
      const auto divisor = positive_divisor(atom);
      if (!divisor) continue;
      const Index& dividend = atom->operands[0];
      return nonnegative(rest * *divisor +
                         (term.coefficient > 0 ? dividend : Index(*divisor - 1) - dividend));
    }
  }
  return std::nullopt;
}

Region Translator::equal(const Index& a, const Index& b) {
  const auto function = function_of(a - b);
  return function ? Region{Set(isl_pw_aff_zero_set(function->copy()))} : unknown();
}

Region Translator::where(const Piece& piece) {
  Region region{everything()};
  for (const auto& [index, is_equality] : piece) {
    region = region & (is_equality ? equal(index, 0) : nonnegative(index));
  }
  return region;
}

Region Translator::compare(Op op, const Index& difference, bool truth) {
  switch (op) {
    case Op::GreaterEqual: return nonnegative(truth ? difference : -difference - 1);
    case Op::Less: return compare(Op::GreaterEqual, difference, !truth);
    case Op::LessEqual: return compare(Op::GreaterEqual, -difference, truth);
    case Op::Greater: return compare(Op::Less, -difference, truth);
    case Op::NotEqual: return compare(Op::Equal, difference, !truth);
    default:
      if (truth) return equal(difference, 0);
      return nonnegative(difference - 1) | nonnegative(-difference - 1);
  }
}

Region Translator::where(const Expr& condition, bool truth) {
  if (const auto* constant = condition.as<Constant>()) {
    return {(constant->integer != 0) == truth ? everything() : nothing()};
  }
  const auto* apply = condition.as<Apply>();
  if (apply == nullptr) return unknown();
  const std::vector<Expr>& operands = apply->operands;
  if (apply->op == Op::Not) return where(operands[0], !truth);
  if (apply->op == Op::And || apply->op == Op::Or) {
    const Region first = where(operands[0], truth);
    const Region second = where(operands[1], truth);
    return (apply->op == Op::And) == truth ? first & second : first | second;
  }
  if (!is_comparison(apply->op) || operands[0].type() != Type::I64) return unknown();
  return compare(apply->op, to_index(operands[0]) - to_index(operands[1]), truth);
}

Region Translator::where(const Range& range) {
  const Index direction = range.step > 0 ? 1 : -1;
  const Index index = Index::variable(range.name);
  const Index travelled = (index - range.start) * direction;
  Region region = nonnegative(travelled) & nonnegative((range.stop - index) * direction - 1);
  if (std::abs(range.step) == 1) return region;
  return region & equal(floor_mod(travelled, Index(std::abs(range.step))), 0);
}

Region Translator::where(const Use& use) {
  Region region{everything()};
  for (const Range& range : use.ranges) {
    region = region & where(range);
  }
  for (const Guard& guard : use.guards) {
    region = region & where(guard.condition, guard.truth);
  }
  return region;
}

Set Translator::sizes_of(const Set& set) const {
  Set result = set;
  for (const std::string& name : set.names()) {
    if (!sizes_.contains(name) && !named_terms_.contains(name)) result = result.without(name);
  }
  return result;
}

Translator::Function Translator::constant(std::int64_t value) const {
  isl_val* number = isl_val_int_from_si(context_.get(), value);
  return Function(isl_pw_aff_val_on_domain(everything().copy(), number));
}

Translator::Function Translator::variable(const std::string& name) const {
  const Set domain = everything();
  isl_id* id = isl_id_alloc(context_.get(), name.c_str(), nullptr);
  return Function(isl_pw_aff_param_on_domain_id(domain.copy(), id));
}

std::optional<Translator::Function> Translator::function_of(const Index& index) {
  Function sum = constant(index.constant_term());
  for (const Term& term : index.terms()) {
    auto product = term.factors.size() == 1 ? function_of(term.factors.front()) : std::nullopt;
    if (!product) product = named(Index(Term{term.factors, 1}));
    if (!product) return std::nullopt;
    isl_val* coefficient = isl_val_int_from_si(context_.get(), term.coefficient);
    sum = Function(isl_pw_aff_add(sum.copy(), isl_pw_aff_scale_val(product->copy(), coefficient)));
  }
  return sum;
}

std::optional<Translator::Function> Translator::function_of(const Atom& atom) {
  if (atom->kind == AtomKind::Variable) return variable(atom->name);
  if (atom->kind == AtomKind::Data) return function_of(*atom->data);
  auto result = function_of(atom->operands.front());
  if (!result) return std::nullopt;
  if (atom->kind == AtomKind::Quotient || atom->kind == AtomKind::Remainder) {
    const auto divisor = positive_divisor(atom);
    if (!divisor) return std::nullopt;
    isl_val* value = isl_val_int_from_si(context_.get(), *divisor);
    return Function(atom->kind == AtomKind::Remainder
                        ? isl_pw_aff_mod_val(result->copy(), value)
                        : isl_pw_aff_floor(isl_pw_aff_scale_down_val(result->copy(), value)));
  }
  const auto choose = atom->kind == AtomKind::Min ? isl_pw_aff_min : isl_pw_aff_max;
  for (std::size_t i = 1; i < atom->operands.size(); ++i) {
    const auto operand = function_of(atom->operands[i]);
    if (!operand) return std::nullopt;
    result = Function(choose(result->copy(), operand->copy()));
  }
  return result;
}

/// `abs` and `a if c else b` on indices, with which borders are mirrored and clamped.
std::optional<Translator::Function> Translator::function_of(const Expr& value) {
  if (value.type() != Type::I64) return std::nullopt;
  if (const Apply* absolute = as_op(value, Op::Abs)) {
    const Index operand = to_index(absolute->operands[0]);
    return function_of(max(operand, -operand));
  }
  const Apply* select = as_op(value, Op::Select);
  if (select == nullptr) return std::nullopt;
  const Region condition = where(select->operands[0]);
  const auto chosen = function_of(to_index(select->operands[1]));
  const auto other = function_of(to_index(select->operands[2]));
  if (!condition.exact || !chosen || !other) return std::nullopt;
  return Function(
      isl_pw_aff_union_add(isl_pw_aff_intersect_params(chosen->copy(), condition.set.copy()),
                           isl_pw_aff_subtract_domain(other->copy(), condition.set.copy())));
}

std::optional<Translator::Function> Translator::named(const Index& term) {
  if (reads_data(term) || !std::ranges::includes(sizes_, variables_of(term))) return std::nullopt;
  const std::string name = to_text(term);
  named_terms_.emplace(name, term);
  return variable(name);
}

}  // namespace dojo::safety
