// Walking, substituting, evaluating and dividing indices.
#include <algorithm>

#include "core/ir/index.h"
#include "core/ir/traverse.h"

namespace dojo {
namespace {

std::optional<std::int64_t> evaluate(const Atom& atom, const Sizes& values) {
  if (atom->kind == AtomKind::Data) return std::nullopt;
  if (atom->kind == AtomKind::Variable) {
    const auto found = values.find(atom->name);
    return found == values.end() ? std::nullopt : std::optional(found->second);
  }
  std::vector<std::int64_t> operands;
  for (const Index& operand : atom->operands) {
    const auto value = evaluate(operand, values);
    if (!value) return std::nullopt;
    operands.push_back(*value);
  }
  switch (atom->kind) {
    case AtomKind::Quotient: return floor_div(operands[0], operands[1]);
    case AtomKind::Remainder: return floor_mod(operands[0], operands[1]);
    case AtomKind::Min: return std::ranges::min(operands);
    default: return std::ranges::max(operands);
  }
}

bool depends_on(const Atom& atom, const std::string& variable) {
  if (atom->kind == AtomKind::Variable) return atom->name == variable;
  if (atom->kind == AtomKind::Data) return depends_on(*atom->data, variable);
  return std::ranges::any_of(atom->operands,
                             [&](const Index& operand) { return depends_on(operand, variable); });
}

/// The greatest term in graded lexicographic order, under which division terminates.
Term leading_term(const Index& index) {
  if (index.terms().empty()) return {{}, index.constant_term()};
  return std::ranges::max(index.terms(), [](const Term& a, const Term& b) {
    if (a.factors.size() != b.factors.size()) return a.factors.size() < b.factors.size();
    return a.factors > b.factors;
  });
}

int count_atoms(const Index& index) {
  int count = 0;
  for_each_atom(index, [&](const Atom& atom) { count += atom->operands.empty() ? 0 : 1; });
  return count;
}

/// Rewrites one `a % b` as `a - b * (a // b)` if quotients then cancel. That identity needs a
/// non-zero `b`, which a divisor of the array's `elements` is wherever the array is accessed.
std::optional<Index> join_one_remainder(const Index& offset, const Index& elements) {
  std::set<Atom> remainders;
  for_each_atom(offset, [&](const Atom& atom) {
    if (atom->kind == AtomKind::Remainder) remainders.insert(atom);
  });
  for (const Atom& remainder : remainders) {
    const Index& a = remainder->operands[0];
    const Index& b = remainder->operands[1];
    if (!b.as_constant() && !divide_exactly(elements, b)) continue;
    Index joined = map_atoms(offset, [&](const Atom& atom) {
      return atom == remainder ? a - (b * floor_div(a, b)) : Index(atom);
    });
    if (count_atoms(joined) < count_atoms(offset)) return joined;
  }
  return std::nullopt;
}

}  // namespace

Index map_operands(const Atom& atom, const std::function<Index(const Index&)>& replace) {
  std::vector<Index> operands;
  std::ranges::transform(atom->operands, std::back_inserter(operands), replace);
  return with_operands(atom, operands);
}

Index map_atoms(const Index& index, const std::function<Index(const Atom&)>& replace) {
  Index sum = index.constant_term();
  for (const Term& term : index.terms()) {
    Index product = term.coefficient;
    for (const Atom& factor : term.factors) {
      product = product * replace(factor);
    }
    sum = sum + product;
  }
  return sum;
}

void for_each_atom(const Index& index, const std::function<void(const Atom&)>& visit) {
  for (const Term& term : index.terms()) {
    for (const Atom& atom : term.factors) {
      visit(atom);
      for (const Index& operand : atom->operands) {
        for_each_atom(operand, visit);
      }
    }
  }
}

Index substitute(const Index& index, const Substitution& values) {
  const auto is_used = [&](const auto& entry) { return depends_on(index, entry.first); };
  if (std::ranges::none_of(values, is_used)) return index;
  return map_atoms(index, [&](const Atom& atom) {
    if (atom->kind == AtomKind::Data) return to_index(substitute(*atom->data, values));
    if (atom->kind == AtomKind::Variable) {
      const auto found = values.find(atom->name);
      return found == values.end() ? Index(atom) : found->second;
    }
    return map_operands(atom, [&](const Index& operand) { return substitute(operand, values); });
  });
}

Names variables_of(const Index& index) {
  Names names;
  for_each_atom(index, [&](const Atom& atom) {
    if (atom->kind == AtomKind::Variable) names.insert(atom->name);
    if (atom->kind == AtomKind::Data) names.merge(variables_of(*atom->data));
  });
  return names;
}

bool depends_on(const Index& index, const std::string& variable) {
  for (const Term& term : index.terms()) {
    for (const Atom& atom : term.factors) {
      if (depends_on(atom, variable)) return true;
    }
  }
  return false;
}

bool reads_data(const Index& index) {
  for (const Term& term : index.terms()) {
    for (const Atom& atom : term.factors) {
      if (atom->kind == AtomKind::Data) return true;
      for (const Index& operand : atom->operands) {
        if (reads_data(operand)) return true;
      }
    }
  }
  return false;
}

std::optional<Index> stride_of(const Index& index, const std::string& variable) {
  Index stride;
  for (const Term& term : index.terms()) {
    Term others{{}, term.coefficient};
    for (const Atom& atom : term.factors) {
      if (!depends_on(atom, variable)) {
        others.factors.push_back(atom);
      } else if (atom->kind != AtomKind::Variable) {
        return std::nullopt;
      }
    }
    const std::size_t degree = term.factors.size() - others.factors.size();
    if (degree > 1) return std::nullopt;
    if (degree == 1) stride = stride + Index(others);
  }
  return stride;
}

std::optional<Index> divide_exactly(const Index& a, const Index& b) {
  if (b == 0) return std::nullopt;
  const Term divisor = leading_term(b);
  Index quotient;
  Index rest = a;
  while (rest != 0) {
    const Term leading = leading_term(rest);
    if (floor_mod(leading.coefficient, divisor.coefficient) != 0 ||
        !std::ranges::includes(leading.factors, divisor.factors)) {
      return std::nullopt;
    }
    Term step{{}, floor_div(leading.coefficient, divisor.coefficient)};
    std::ranges::set_difference(leading.factors, divisor.factors, std::back_inserter(step.factors));
    quotient = quotient + Index(step);
    rest = rest - (Index(step) * b);
  }
  return quotient;
}

std::optional<std::int64_t> evaluate(const Index& index, const Sizes& values) {
  std::int64_t sum = index.constant_term();
  for (const Term& term : index.terms()) {
    std::int64_t product = term.coefficient;
    for (const Atom& atom : term.factors) {
      const auto value = evaluate(atom, values);
      if (!value || __builtin_mul_overflow(product, *value, &product)) return std::nullopt;
    }
    if (__builtin_add_overflow(sum, product, &sum)) return std::nullopt;
  }
  return sum;
}

Index flat_offset(const std::vector<Index>& subscripts, const std::vector<Index>& shape) {
  Index offset;
  Index elements = 1;
  for (std::size_t dimension = 0; dimension < subscripts.size(); ++dimension) {
    offset = (offset * shape[dimension]) + subscripts[dimension];
    elements = elements * shape[dimension];
  }
  while (const auto joined = join_one_remainder(offset, elements)) {
    offset = *joined;
  }
  return offset;
}

}  // namespace dojo
