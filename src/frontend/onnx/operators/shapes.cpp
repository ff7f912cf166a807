// Operators that keep every element, and put it somewhere else.
#include <algorithm>
#include <numeric>

#include "core/graph/data_sizes.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

/// `[max(B, C), ...]` reshaped to `[B, ...]` shows that of the two only C can have been stretched.
void settle_broadcasts(Graph& graph, const Indices& from, const Indices& to) {
  if (from.empty() || to.empty() || to.front().as_constant()) return;
  const Atom* atom = from.front().as_atom();
  if (!atom || (*atom)->kind != AtomKind::Max) return;
  const Indices& extents = (*atom)->operands;
  if (std::ranges::count(extents, to.front()) > 0 && !extents.front().as_constant())
    unify(graph, from.front(), to.front());
}

void import_reshape(Call& call) {
  const Buffer& x = call.input(0);
  const bool allows_zero = call.flag("allowzero");
  Indices shape = call.sizes_in(1);
  std::optional<std::size_t> inferred;
  for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
    if (shape[dimension] == 0 && !allows_zero) shape[dimension] = x.shape.at(dimension);
    if (shape[dimension] != -1) continue;
    if (inferred) fail("its shape has -1 more than once");
    inferred = dimension;
  }
  settle_broadcasts(call.graph, x.shape, shape);
  const Index elements = product_of(x.shape);
  if (inferred)
    shape[*inferred] = exact_share(call.graph, elements, product_of(without(shape, *inferred)));
  if ((product_of(shape) - elements).as_constant().value_or(0) != 0) {
    fail("it cannot reshape {} to {}", shape_text(x.shape), shape_text(shape));
  }
  if (!inferred) call.graph.require(same(product_of(shape), elements));
  call.give(call.graph.reshape(x, shape));
}

void import_flatten(Call& call) {
  const Buffer& x = call.input(0);
  const std::int64_t written = call.integer("axis", 1);
  const std::size_t cut = axis_at(written, x.shape.size() + (written < 0 ? 0 : 1));
  call.give(call.graph.reshape(
      x, {product_of(part_of(x.shape, 0, cut)), product_of(part_of(x.shape, cut))}));
}

void import_squeeze(Call& call) {
  const Buffer& x = call.input(0);
  const std::optional<Numbers> named = call.integers_from("axes", 1);
  Axes axes = axes_at(named.value_or(Numbers{}), x.shape.size());
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis) {
    if (axes.contains(axis)) unify(call.graph, x.shape[axis], 1);
    if (named) continue;
    if (x.shape[axis] == 1) axes.insert(axis);
    // The rank of the result must not depend on the sizes.
    if (!x.shape[axis].as_constant()) call.graph.require(unary(Op::Not, same(x.shape[axis], 1)));
  }
  call.give(squeezed(call.graph, x, axes));
}

void import_unsqueeze(Call& call) {
  const Buffer& x = call.input(0);
  const std::optional<Numbers> named = call.integers_from("axes", 1);
  if (!named) fail("its axes are missing");
  Indices shape = x.shape;
  for (const std::size_t axis : axes_at(*named, shape.size() + named->size())) {
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  }
  call.give(call.graph.reshape(x, shape));
}

void import_transpose(Call& call) {
  const Buffer& x = call.input(0);
  Numbers reversed(x.shape.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Numbers written = call.integers("perm", reversed);
  if (axes_at(written, x.shape.size()).size() != x.shape.size())
    fail("its perm leaves out an axis");
  std::vector<std::size_t> order;
  for (const std::int64_t axis : written) {
    order.push_back(axis_at(axis, x.shape.size()));
  }
  call.give(transposed(call.graph, x, order));
}

void import_expand(Call& call) {
  const Indices wanted = call.extents_in(1);
  const Indices shape = broadcast_shapes(call.graph, call.input(0).shape, wanted);
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    const Index& whole = shape[shape.size() - wanted.size() + axis];
    if (has_found_size(call.graph, {wanted[axis]}))
      call.graph.require_one_of({same(wanted[axis], whole), same(wanted[axis], 1)});
  }
  const Buffer x = stretched(call.graph, call.input(0), shape);
  call.give(x.type, shape, [&](const Indices& at) { return read_broadcast(x, at); });
}

void import_tile(Call& call) {
  const Buffer& x = call.input(0);
  const Indices repeats = call.extents_in(1);
  if (repeats.size() != x.shape.size())
    fail("it needs one repeat for each of {} dimensions", x.shape.size());
  Buffer tiled = x;
  for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
    if (repeats[axis] == 1) continue;
    const Indices shape = tiled.shape;
    const Indices copies =
        joined(joined(part_of(shape, 0, axis), {repeats[axis]}), part_of(shape, axis));
    const Buffer copied = call.graph.define(
        x.type, copies, [&](const Indices& at) { return read(tiled, without(at, axis)); });
    tiled = call.graph.reshape(copied, replaced(shape, axis, shape[axis] * repeats[axis]));
  }
  call.give(tiled);
}

void import_depth_to_space(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0, 4);
  const Index block = positive(call.integer("blocksize"), "blocksize");
  const Index batch = x.shape[0];
  const Index depth = exact_share(graph, x.shape[1], block * block);
  const Index height = x.shape[2];
  const Index width = x.shape[3];
  const Buffer spread =
      call.choice("mode", {"DCR", "CRD"}) == "DCR"
          ? transposed(graph, graph.reshape(x, {batch, block, block, depth, height, width}),
                       {0, 3, 4, 1, 5, 2})
          : transposed(graph, graph.reshape(x, {batch, depth, block, block, height, width}),
                       {0, 1, 4, 2, 5, 3});
  call.give(graph.reshape(spread, {batch, depth, height * block, width * block}));
}

void import_space_to_depth(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0, 4);
  const Index block = positive(call.integer("blocksize"), "blocksize");
  const Index height = exact_share(graph, x.shape[2], block);
  const Index width = exact_share(graph, x.shape[3], block);
  const Buffer blocks = graph.reshape(x, {x.shape[0], x.shape[1], height, block, width, block});
  const Buffer gathered = call.choice("mode", {"DCR", "CRD"}) == "DCR"
                              ? transposed(graph, blocks, {0, 3, 5, 1, 2, 4})
                              : transposed(graph, blocks, {0, 1, 3, 5, 2, 4});
  call.give(graph.reshape(gathered, {x.shape[0], x.shape[1] * block * block, height, width}));
}

}  // namespace

void add_shapes(Operators& operators) {
  operators["Identity"] = [](Call& call) { call.give(call.input(0)); };
  operators["Reshape"] = import_reshape;
  operators["Flatten"] = import_flatten;
  operators["Squeeze"] = import_squeeze;
  operators["Unsqueeze"] = import_unsqueeze;
  operators["Transpose"] = import_transpose;
  operators["Expand"] = import_expand;
  operators["Tile"] = import_tile;
  operators["DepthToSpace"] = import_depth_to_space;
  operators["SpaceToDepth"] = import_space_to_depth;
  operators["Concat"] = [](Call& call) {
    call.give(concatenated(call.graph, call.inputs(),
                           axis_at(call.integer("axis"), call.input(0).shape.size())));
  };
}

}  // namespace dojo::onnx
