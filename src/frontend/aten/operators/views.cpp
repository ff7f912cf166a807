// Operators that only rearrange, repeat or convert elements.
#include <algorithm>
#include <cmath>

#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

void import_reshape(Call& call) {
  call.ignore({"size", "shape", "dim"});
  const Buffer& x = call.tensor("self");
  if (call.type() != x.type) fail("it reads the bits of one type as another");
  call.give(x);
}

/// As PyTorch does it on x86: through a wide integer, whose least value stands for all that does
/// not fit it. Dojo's own conversion would saturate.
Expr wrapped_integer(Type type, const Expr& real) {
  const Type wide = type == Type::I64 || type == Type::U8 ? Type::I64 : Type::I32;
  const double limit = std::ldexp(1, bit_size(wide) - 1);
  return cast(type, cast(wide, choose(less(abs_of(real), limit), real, -limit)));
}

Buffer converted_as_in_pytorch(Graph& graph, const Buffer& x, Type type) {
  if (!is_float(x.type) || is_float(type) || type == Type::Bool) return converted(graph, x, type);
  return elementwise(graph, type, {x},
                     [&](const Exprs& each) { return wrapped_integer(type, each[0]); });
}

void import_conversion(Call& call) {
  const Buffer& x = call.tensor(call.name_at(0));
  // A cast that the user wrote is carried out, unlike the rounding of each narrow result.
  const Buffer typed = converted_as_in_pytorch(call.graph, x, call.type());
  call.give(x.type == call.type() ? x : call.graph.rounded(typed));
}

void import_copy(Call& call) {
  call.ignore({"self"});
  const Buffer source = converted_as_in_pytorch(call.graph, call.tensor("src"), call.type());
  const Buffer exact = source.type == call.tensor("src").type ? source : call.graph.rounded(source);
  call.give([&](const Indices& at) { return read_broadcast(exact, at); });
}

void import_expand(Call& call) {
  call.ignore({"size", "implicit"});
  call.give([&](const Indices& at) { return read_broadcast(call.tensor("self"), at); });
}

void import_permute(Call& call) {
  const Buffer& x = call.tensor("self");
  std::vector<std::size_t> order;
  for (const std::int64_t axis : call.integers("dims")) {
    order.push_back(axis_at(axis, x.shape.size()));
  }
  call.give(std::ranges::is_sorted(order) ? x : transposed(call.graph, x, order));
}

void give_swapped(Call& call, std::int64_t first, std::int64_t second) {
  const Buffer& x = call.tensor("self");
  call.give([&](Indices at) {
    if (at.size() > 1) std::swap(at[axis_at(first, at.size())], at[axis_at(second, at.size())]);
    return read(x, at);
  });
}

void import_flip(Call& call) {
  const Buffer x = call.at_least_vector("self");
  const Numbers axes = call.integers("dims");
  call.give(call.graph.define(x.type, x.shape, [&](Indices at) {
    for (const std::int64_t written : axes) {
      const std::size_t axis = axis_at(written, at.size());
      at[axis] = x.shape[axis] - 1 - at[axis];
    }
    return read(x, at);
  }));
}

void import_repeat(Call& call) {
  call.ignore({"repeats"});
  const Buffer& x = call.tensor("self");
  call.give([&](const Indices& at) {
    Indices source = part_of(at, at.size() - x.shape.size());
    for (std::size_t axis = 0; axis < source.size(); ++axis) {
      source[axis] = floor_mod(source[axis], x.shape[axis]);
    }
    return read(x, source);
  });
}

void import_diagonal(Call& call) {
  const Buffer& x = call.tensor("self");
  const std::size_t rows = call.axis("dim1", x.shape.size());
  const std::size_t columns = call.axis("dim2", x.shape.size());
  const std::int64_t offset = call.integer("offset");
  call.give([&](const Indices& at) {
    Indices source;
    auto other = at.begin();
    for (std::size_t axis = 0; axis < x.shape.size(); ++axis) {
      const std::int64_t shift = std::max<std::int64_t>(axis == rows ? -offset : offset, 0);
      source.push_back(axis == rows || axis == columns ? at.back() + shift : *other++);
    }
    return read(x, source);
  });
}

void import_unfold(Call& call) {
  call.ignore({"size"});
  const Buffer& x = call.tensor("self");
  if (x.shape.empty()) fail("it unfolds a scalar");
  const std::size_t axis = call.axis("dimension", x.shape.size());
  const Index step = call.size("step");
  call.give([&](const Indices& at) {
    return read(x, replaced(part_of(at, 0, x.shape.size()), axis, (at[axis] * step) + at.back()));
  });
}

}  // namespace

void add_views(Operators& operators) {
  for (const char* name : {"view", "_unsafe_view", "squeeze", "unsqueeze", "alias", "detach",
                           "clone", "lift_fresh_copy"}) {
    operators[name] = import_reshape;
  }
  operators["_to_copy"] = operators["convert_element_type"] = import_conversion;
  operators["copy"] = import_copy;
  operators["expand"] = import_expand;
  operators["permute"] = import_permute;
  operators["t"] = [](Call& call) { give_swapped(call, 0, 1); };
  operators["transpose"] = [](Call& call) {
    give_swapped(call, call.integer("dim0"), call.integer("dim1"));
  };
  operators["flip"] = import_flip;
  operators["repeat"] = import_repeat;
  operators["diagonal"] = import_diagonal;
  operators["unfold"] = import_unfold;
}

}  // namespace dojo::aten
