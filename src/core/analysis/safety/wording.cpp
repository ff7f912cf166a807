#include "core/analysis/safety/wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/ir/print.h"
#include "core/ir/traverse.h"

namespace dojo::safety {
namespace {

/// Writes `N - 4 * (N // 4)` as `N % 4`.
Index with_remainders(const Index& index) {
  for (const Term& term : index.terms()) {
    const Atom& atom = term.factors.front();
    if (term.factors.size() != 1 || atom->kind != AtomKind::Quotient) continue;
    const Index& dividend = atom->operands[0];
    const auto divisor = atom->operands[1].as_constant();
    if (!divisor || *divisor <= 0 || term.coefficient % *divisor != 0) continue;
    const Index multiple = dividend - floor_mod(dividend, Index(*divisor));
    const Index other = index - Index(term) + multiple * (term.coefficient / *divisor);
    if (other.terms().size() < index.terms().size()) return with_remainders(other);
  }
  return index;
}

/// An index as `more - less + constant`, where neither side has a negative coefficient.
struct Sides {
  Index more;
  Index less;
  std::int64_t constant = 0;
};

Sides sides_of(const Index& index) {
  Sides sides{.constant = index.constant_term()};
  for (const Term& term : index.terms()) {
    if (term.coefficient > 0) {
      sides.more = sides.more + Index(term);
    } else {
      sides.less = sides.less - Index(term);
    }
  }
  return sides;
}

Expr comparison(const Index& a, Op op, const Index& b) {
  return operate(op, {index_value(a), index_value(b)});
}

/// The divisor, if the index is a remainder by a positive constant.
std::optional<std::int64_t> modulus_of(const Index& index) {
  const Atom* atom = index.as_atom();
  if (atom == nullptr || (*atom)->kind != AtomKind::Remainder) return std::nullopt;
  const auto divisor = (*atom)->operands[1].as_constant();
  return divisor && *divisor > 0 ? divisor : std::nullopt;
}

/// `index == 0` or `index != 0`.
Expr against_zero(const Index& index, Op op) {
  const auto [more, less, constant] = sides_of(index);
  if (more == 0 && less != 0) return against_zero(-index, op);
  if (op == Op::NotEqual && less == 0 && modulus_of(more) == 2 && constant == 0) {
    const Index& dividend = (*more.as_atom())->operands[0];
    return comparison(floor_mod(dividend + 1, Index(2)), Op::Equal, 0);
  }
  if (op == Op::NotEqual && less == 0 && modulus_of(more) == 2 && constant == -1) {
    return comparison(more, Op::Equal, 0);
  }
  if (constant > 0 && less != 0) return comparison(less, op, more + constant);
  return comparison(more, op, less - constant);
}

Expr at_least_zero(const Index& index) {
  const auto [more, less, constant] = sides_of(index);
  if (more == 0) {
    const bool is_natural = less.as_variable() != nullptr || modulus_of(less);
    return comparison(less, is_natural && constant == 0 ? Op::Equal : Op::LessEqual, constant);
  }
  if (less == 0) {
    return constant == -1 ? comparison(more, Op::Greater, 0)
                          : comparison(more, Op::GreaterEqual, -Index(constant));
  }
  if (constant == -1) return comparison(less, Op::Less, more);
  if (constant < 0) return comparison(less - constant, Op::LessEqual, more);
  return comparison(less, Op::LessEqual, more + constant);
}

Expr negation(const Constraint& constraint) {
  const Index index = with_remainders(constraint.index);
  return constraint.is_equality ? against_zero(index, Op::NotEqual) : at_least_zero(-index - 1);
}

Expr negation(const Piece& piece) {
  if (piece.empty()) return integer_constant(0, Type::Bool);
  Expr condition = negation(piece.front());
  for (std::size_t i = 1; i < piece.size(); ++i) {
    condition = operate(Op::Or, {condition, negation(piece[i])});
  }
  return condition;
}

/// Whether two pieces are `e > 0` and `e < 0`.
bool are_opposite(const Piece& a, const Piece& b) {
  return a.size() == 1 && b.size() == 1 && !a[0].is_equality && !b[0].is_equality &&
         a[0].index + b[0].index == -2;
}

}  // namespace

std::vector<Expr> conditions_against(const std::vector<Piece>& pieces) {
  std::vector<Expr> conditions;
  for (auto piece = pieces.begin(); piece != pieces.end(); ++piece) {
    const auto opposite = std::ranges::find_if(
        pieces, [&](const Piece& other) { return are_opposite(*piece, other); });
    if (opposite == pieces.end()) {
      conditions.push_back(negation(*piece));
    } else if (piece < opposite) {
      conditions.push_back(against_zero(with_remainders(piece->front().index + 1), Op::Equal));
    }
  }
  return conditions;
}

std::string element_text(const std::string& buffer, const std::vector<Index>& indices,
                         const Sizes& values) {
  if (indices.empty()) return buffer;
  std::vector<std::string> texts;
  for (const Index& index : indices) {
    const auto value = evaluate(index, values);
    texts.push_back(value ? std::to_string(*value) : to_text(index));
  }
  return fmt::format("{}[{}]", buffer, fmt::join(texts, ", "));
}

std::string when_text(const Sizes& values, const Buffer& buffer, const Use* use) {
  Names sizes;
  std::vector<std::string> indices;
  for (const Index& dimension : buffer.shape) {
    sizes.merge(variables_of(dimension));
  }
  if (use != nullptr) {
    indices = index_names(*use);
    for (const Index& subscript : use->access.subscripts) {
      sizes.merge(variables_of(subscript));
    }
    for (const Range& range : use->ranges) {
      sizes.merge(variables_of(range.extent()));
    }
  }
  std::erase_if(sizes, [&](const std::string& name) { return std::ranges::count(indices, name); });
  indices.insert(indices.begin(), sizes.begin(), sizes.end());
  std::string text;
  for (const std::string& name : indices) {
    text += fmt::format("{} {} = {}", text.empty() ? " when" : ",", name, values.at(name));
  }
  return text;
}

std::vector<std::string> index_names(const Use& use) {
  std::vector<std::string> names;
  names.reserve(use.ranges.size());
  for (const Range& range : use.ranges) {
    names.push_back(range.name);
  }
  return names;
}

}  // namespace dojo::safety
