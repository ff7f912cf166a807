#include "frontend/notation/budget.h"

#include "core/ir/traverse.h"
#include "frontend/notation/limits.h"

namespace dojo::notation {
namespace {

/// Bounds on a polynomial, in doubles because they may be astronomical.
struct Bulk {
  double terms = 1;
  double size = 1;
};

Bulk operator+(Bulk a, Bulk b) { return {a.terms + b.terms, a.size + b.size}; }
Bulk operator*(Bulk a, Bulk b) {
  return {a.terms * b.terms, (a.size * b.terms) + (b.size * a.terms)};
}

Bulk measure(const Expr& value);
Bulk measure(const Index& index, const Substitution& values = {});

Bulk measure(const Atom& atom, const Substitution& values) {
  if (atom->kind == AtomKind::Data) return {1, measure(*atom->data).size};
  if (const auto value = values.find(atom->name); value != values.end()) {
    return measure(value->second);
  }
  Bulk bulk;
  for (const Index& operand : atom->operands) {
    bulk.size += measure(operand, values).size;
  }
  return bulk;
}

Bulk measure(const Index& index, const Substitution& values) {
  Bulk sum = index.constant_term() != 0 || index.terms().empty() ? Bulk{} : Bulk{0, 0};
  for (const Term& term : index.terms()) {
    Bulk product{1, 0};
    for (const Atom& factor : term.factors) {
      product = product * measure(factor, values);
    }
    sum = sum + product;
  }
  return sum;
}

Bulk combine(Op op, Bulk a, Bulk b) {
  if (op == Op::Mul) return a * b;
  // Dividing may take whole terms out of the quotient, so it counts as a sum does.
  return a + b;
}

Bulk measure(const Expr& value) {
  if (const auto* index = value.as<IndexValue>()) return measure(index->index);
  const auto* apply = value.as<Apply>();
  if (apply != nullptr && value.type() == Type::I64 && apply->operands.size() <= 2) {
    const Bulk second = apply->operands.size() == 2 ? measure(apply->operands[1]) : Bulk{0, 1};
    return combine(apply->op, measure(apply->operands[0]), second);
  }
  Bulk bulk;
  const auto add = [&](const auto& child) {
    bulk.size += measure(child).size;
    return child;
  };
  map_children(value, add, add);
  return bulk;
}

}  // namespace

void Budget::count_statement(Location location) {
  if (++statements_ > kMaxStatements) {
    fail_at(location, "with its calls inlined, the file has more than the limit of {} statements",
            kMaxStatements);
  }
}

void Budget::count_operations(std::size_t count, Location location) {
  operations_ += count;
  if (operations_ > kMaxOperations) {
    fail_at(location, "with its calls inlined, the file has more than the limit of {} operations",
            kMaxOperations);
  }
}

void Budget::count_polynomial(double size, Location location) {
  if (!(size <= kMaxIndexSize)) {
    fail_at(location, "multiplied out, this integer expression has more than the limit of {} parts",
            kMaxIndexSize);
  }
  count_operations(static_cast<std::size_t>(size), location);
}

Index Budget::copy(const Index& index, Location location, const Substitution& values) {
  count_polynomial(measure(index, values).size, location);
  return values.empty() ? index : substitute(index, values);
}

Index Budget::expand(const Expr& value, Location location) {
  count_polynomial(measure(value).size, location);
  return to_index(value);
}

void Budget::count_arithmetic(Op op, const Expr& a, const Expr& b, Location location) {
  if (!as_index(a) || !as_index(b)) return;
  count_polynomial(combine(op, measure(a), measure(b)).size, location);
}

}  // namespace dojo::notation
