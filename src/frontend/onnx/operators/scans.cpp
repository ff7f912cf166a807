// Operators that take one step after another along an axis.
#include "core/graph/data_sizes.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

void give_scan(Call& call, const Scan& scan) {
  call.give(scanned(call.graph, call.input(0), scan));
}

void import_cumulative(Call& call, Op op) {
  give_scan(call, {axis_at(call.integer_in(1), call.input(0).shape.size()), call.flag("exclusive"),
                   call.flag("reverse"), op == Op::Mul ? 1.0 : 0.0,
                   [op](const Expr& total, const Expr& x) { return binary(op, total, x); }});
}

/// Each step finds the best of the elements that rank after the last one found.
Buffer top_positions(Graph& graph, const Buffer& keys, std::size_t axis, const Index& count,
                     Reduction best) {
  return graph.add_procedure(Type::I64, replaced(keys.shape, axis, count), [&](const Buffer& self) {
    const Indices shape = without(keys.shape, axis);
    const Buffer last_key{graph.new_name(), keys.type, shape};
    const Buffer last_position{graph.new_name(), Type::I64, shape};
    const Buffer next_key{graph.new_name(), keys.type, shape};
    const Range steps = graph.new_ranges({count}).front();
    const std::vector<Range> others = graph.new_ranges(shape);
    const std::vector<Range> along = graph.new_ranges({keys.shape[axis]});
    const Indices row = indices_of(others);

    const Expr position = index_value(index_of(along.front()));
    const Expr key = read(keys, across(others, axis, index_of(along.front())));
    const Expr is_worse =
        binary(best == Reduction::Max ? Op::Less : Op::Greater, key, read(last_key, row));
    const Expr is_left = either(
        is_worse, both(equal(key, read(last_key, row)), less(read(last_position, row), position)));
    const Expr is_next = both(is_left, equal(key, read(next_key, row)));
    const Expr next_position =
        reduce(Reduction::Min, along, choose(is_next, position, index_value(keys.shape[axis] - 1)));
    const Block step{set_all(others, element(next_key, row),
                             reduce(best, along, choose(is_left, key, identity(best, keys.type)))),
                     set_all(others, element(last_position, row), next_position),
                     set_all(others, element(last_key, row), read(next_key, row)),
                     set_all(others, element(self, across(others, axis, index_of(steps))),
                             read(last_position, row))};
    const Expr best_possible =
        identity(best == Reduction::Max ? Reduction::Min : Reduction::Max, keys.type);
    return Procedure{{declare(last_key, {}), declare(last_position, {}), declare(next_key, {}),
                      set_all(others, element(last_key, row), best_possible),
                      set_all(others, element(last_position, row), index_value(-1)),
                      Stmt::make(Loop{steps, {}, step})}};
  });
}

Index top_count(Call& call, const Index& extent) {
  if (call.has_attribute("k")) return call.integer("k");
  if (!call.is_data(1)) return call.size_in(1);
  const Expr count = cast(Type::I64, call.scalar(1));
  require_of_data(call.graph, both(at_most(0, count), at_most(count, index_value(extent))),
                  "k is negative, or beyond the length of its axis");
  return find_size(call.graph, count, extent);
}

void import_top_k(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0);
  const std::size_t axis = axis_at(call.integer("axis", -1), x.shape.size());
  const Index count = top_count(call, x.shape[axis]);
  call.ignore("sorted");
  graph.require(not_above(count, x.shape[axis]));
  if (x.type == Type::Bool) fail("it cannot rank bool");
  const Buffer keys = map_elements(graph, compute_type(x.type), {x}, [](const Exprs& each) {
    return is_float(each[0].type()) ? choose(unary(Op::IsNan, each[0]), kInfinity, each[0])
                                    : each[0];
  });
  const Reduction best = call.flag("largest", true) ? Reduction::Max : Reduction::Min;
  const Buffer positions = top_positions(graph, keys, axis, count, best);
  call.give(x.type, positions.shape, [&](const Indices& at) {
    return read(x, replaced(at, axis, to_index(read(positions, at))));
  });
  call.give(positions);
}

}  // namespace

void add_scans(Operators& operators) {
  operators["CumSum"] = [](Call& call) { import_cumulative(call, Op::Add); };
  operators["CumProd"] = [](Call& call) { import_cumulative(call, Op::Mul); };
  operators["LogCumSumExp"] = [](Call& call) {
    give_scan(call, {.axis = axis_at(call.integer("axis", 0), call.input(0).shape.size()),
                     .start = -kInfinity,
                     .join = log_add_exp});
  };
  operators["TopK"] = import_top_k;
}

}  // namespace dojo::onnx
