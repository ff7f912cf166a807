// Products of matrices and vectors.
#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

/// Either operand may be a vector. They have the same batch, if any.
Buffer multiplied(Call& call, const Buffer& a, const Buffer& b) {
  const std::vector<Range> terms = call.graph.new_ranges({a.shape.back()});
  const Index term = index_of(terms.front());
  const Type type = compute_type(call.type());
  return call.graph.define(type, call.shape(), [&](const Indices& at) {
    const Indices left = joined(part_of(at, 0, a.shape.size() - 1), {term});
    const Indices right = b.shape.size() == 1 ? Indices{term} : replaced(at, at.size() - 2, term);
    return reduce(Reduction::Sum, terms, cast(type, read(a, left)) * cast(type, read(b, right)));
  });
}

void import_product(Call& call) {
  call.give(multiplied(call, call.tensor(call.name_at(0)), call.tensor(call.name_at(1))));
}

/// A `beta` of 0 leaves `self` unread, with any NaN in it.
void import_product_and_sum(Call& call) {
  const Buffer product =
      multiplied(call, call.tensor(call.name_at(1)), call.tensor(call.name_at(2)));
  const auto scaled = [&](const char* factor, const Expr& value) {
    return call.known_number(factor) == 1 ? value : value * call.element(factor, call.type());
  };
  call.ignore({"self"});
  call.give([&](const Indices& at) {
    const Expr own = scaled("alpha", read(product, at));
    if (call.known_number("beta") == 0) return own;
    return own + scaled("beta", call.element("self", call.type(), at));
  });
}

}  // namespace

void add_products(Operators& operators) {
  for (const char* name : {"mm", "bmm", "mv", "dot"}) {
    operators[name] = import_product;
  }
  for (const char* name : {"addmm", "baddbmm", "addmv"}) {
    operators[name] = import_product_and_sum;
  }
}

}  // namespace dojo::aten
