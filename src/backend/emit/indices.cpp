#include "backend/emit/indices.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

namespace dojo::emit {
namespace {

IntervalOfVariable variables_in(Unit& unit) {
  return [&unit](const std::string& name) { return unit.scope.use(name).values; };
}

class IndexPrinter {
 public:
  IndexPrinter(Unit& unit, Overflow overflow) : unit_(unit), overflow_(overflow) {}

  Expression print(const Index& index) {
    std::vector<Term> terms = outermost_first(index.terms());
    if (index.constant_term() != 0 || terms.empty()) terms.push_back({{}, index.constant_term()});
    if (terms.size() > 1 && terms[0].coefficient < 0) std::swap(terms[0], terms[1]);
    const bool widens = unit_.is_device && !computes_narrowly(index, variables_in(unit_));
    const auto product = [&](const std::vector<Atom>& factors, std::int64_t coefficient) {
      return print_product(factors, coefficient, widens);
    };
    Expression sum = product(terms.front().factors, terms.front().coefficient);
    for (std::size_t at = 1; at < terms.size(); ++at) {
      const Term& term = terms[at];
      const bool subtracts = overflow_ == Overflow::Impossible && term.coefficient < 0 &&
                             term.coefficient != std::numeric_limits<std::int64_t>::min();
      sum = subtracts ? infix(sum, "-", product(term.factors, -term.coefficient))
                      : combine(sum, "+", product(term.factors, term.coefficient));
    }
    return sum;
  }

 private:
  /// GCC does not regroup signed arithmetic, so it hoists only a leading part out of a loop.
  template <class Part>
  std::vector<Part> outermost_first(const std::vector<Part>& parts) {
    std::multimap<int, Part> by_depth;
    for (const Part& part : parts) {
      int depth = 0;
      for (const std::string& name : variables_of(Index(part))) {
        depth = std::max(depth, unit_.scope.use(name).number);
      }
      by_depth.emplace(depth, part);
    }
    std::vector<Part> sorted;
    for (const auto& [depth, part] : by_depth) {
      sorted.push_back(part);
    }
    return sorted;
  }

  /// On a GPU, an atom whose values are narrow may have 32 bits.
  Expression print_product(const std::vector<Atom>& unsorted, std::int64_t coefficient,
                           bool widens) {
    if (unsorted.empty()) return literal(coefficient);
    const std::vector<Atom> factors = outermost_first(unsorted);
    Expression result = atom(factors.front());
    if (widens && is_narrow(Index(factors.front()))) result = prefix("(i64)", result);
    if (coefficient == -1 && overflow_ == Overflow::Impossible) {
      result = prefix("-", result);
    } else if (coefficient != 1) {
      result = combine(literal(coefficient), "*", result);
    }
    for (std::size_t at = 1; at < factors.size(); ++at) {
      result = combine(result, "*", atom(factors[at]));
    }
    return result;
  }

  Expression combine(const Expression& left, std::string_view symbol, const Expression& right) {
    if (overflow_ == Overflow::Impossible) return infix(left, symbol, right);
    return helper(symbol == "+" ? "checked_add" : "checked_mul",
                  {left, right, {"&" + unit_.identifiers.own("overflow")}});
  }

  Expression atom(const Atom& atom) {
    switch (atom->kind) {
      case AtomKind::Variable: return {unit_.scope.use(atom->name).identifier};
      case AtomKind::Quotient: return divide(atom, "quotient", "floor_div");
      case AtomKind::Remainder: return divide(atom, "remainder", "mod");
      case AtomKind::Min: return fold("min", atom);
      case AtomKind::Max: return fold("max", atom);
      case AtomKind::Data: break;
    }
    internal_error("an index in lowered code reads data");
  }

  Expression divide(const Atom& atom, const std::string& by_constant, const std::string& by_any) {
    if (values_of(atom->operands[0], unit_).low >= 0 &&
        values_of(atom->operands[1], unit_).low > 0) {
      return fold("plain_" + by_constant, atom);
    }
    return fold(atom->operands[1].as_constant().value_or(0) > 0 ? by_constant : by_any, atom);
  }

  bool is_narrow(const Index& index) const {
    return unit_.is_device && values_of(index, unit_).is_narrow();
  }

  Expression fold(std::string_view operation, const Atom& atom) {
    const bool has_narrow_operands = std::ranges::all_of(
        atom->operands, [&](const Index& operand) { return is_narrow(operand); });
    Expression result = print(atom->operands.front());
    for (std::size_t at = 1; at < atom->operands.size(); ++at) {
      result = helper(operation, {result, print(atom->operands[at])},
                      has_narrow_operands ? Type::I32 : Type::I64);
    }
    return result;
  }

  Expression helper(std::string_view operation, const std::vector<Expression>& arguments,
                    Type type = Type::I64) {
    return call(unit_.helpers.function(operation, {type}), arguments);
  }

  Unit& unit_;
  Overflow overflow_;
};

}  // namespace

Interval values_of(const Index& index, Unit& unit) {
  return unit.target.is_gpu() ? interval_of(index, variables_in(unit)) : Interval{};
}

Expression print_index(const Index& index, Unit& unit, Overflow overflow) {
  return IndexPrinter(unit, overflow).print(index);
}

}  // namespace dojo::emit
