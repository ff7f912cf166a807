#include "emit/indices.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

namespace dojo::emit {
namespace {

class IndexPrinter {
 public:
  IndexPrinter(Unit& unit, Overflow overflow) : unit_(unit), overflow_(overflow) {}

  Expression print(const Index& index) {
    std::vector<Term> terms = outermost_first(index.terms());
    if (index.constant_term() != 0 || terms.empty()) terms.push_back({{}, index.constant_term()});
    if (terms.size() > 1 && terms[0].coefficient < 0) std::swap(terms[0], terms[1]);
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

  Expression product(const std::vector<Atom>& unsorted, std::int64_t coefficient) {
    if (unsorted.empty()) return literal(coefficient);
    const std::vector<Atom> factors = outermost_first(unsorted);
    Expression result = atom(factors.front());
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
      case AtomKind::Quotient:
        return fold(divides_by_constant(atom) ? "quotient" : "floor_div", atom);
      case AtomKind::Remainder: return fold(divides_by_constant(atom) ? "remainder" : "mod", atom);
      case AtomKind::Min: return fold("min", atom);
      case AtomKind::Max: return fold("max", atom);
      case AtomKind::Data: break;
    }
    internal_error("an index in lowered code reads data");
  }

  static bool divides_by_constant(const Atom& atom) {
    return atom->operands[1].as_constant().value_or(0) > 0;
  }

  Expression fold(std::string_view operation, const Atom& atom) {
    Expression result = print(atom->operands.front());
    for (std::size_t at = 1; at < atom->operands.size(); ++at) {
      result = helper(operation, {result, print(atom->operands[at])});
    }
    return result;
  }

  Expression helper(std::string_view operation, const std::vector<Expression>& arguments) {
    return call(unit_.helpers.function(operation, {Type::I64}), arguments);
  }

  Unit& unit_;
  Overflow overflow_;
};

}  // namespace

Expression print_index(const Index& index, Unit& unit, Overflow overflow) {
  return IndexPrinter(unit, overflow).print(index);
}

}  // namespace dojo::emit
