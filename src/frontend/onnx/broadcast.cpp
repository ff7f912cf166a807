#include "frontend/onnx/broadcast.h"

#include "core/graph/data_sizes.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

/// Whether some call may have `extent` at 1 where `other` is more.
bool may_stretch(const Graph& graph, const Index& extent, const Index& other) {
  return extent != other && graph.facts().allows({extent - 1, 1 - extent, other - 2});
}

/// 1 stretches to 0 too. That complicates every later shape, so it is allowed for only where the
/// data may well select nothing.
Index joint_extent(const Graph& graph, const Index& a, const Index& b) {
  constexpr std::int64_t kLongest = std::int64_t{1} << 31;
  return has_found_size(graph, {a, b}) ? min(max(a, b), min(a, b) * kLongest) : max(a, b);
}

/// It is stretched() that then requires each to be 1 or the whole.
Index broadcast_extents(Graph& graph, const Index& a, const Index& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  const bool first_may = may_stretch(graph, a, b);
  const bool second_may = may_stretch(graph, b, a);
  if (first_may && second_may) return graph.facts().simplify(joint_extent(graph, a, b));
  if (!first_may && !second_may) return unify(graph, a, b);
  return first_may ? b : a;
}

/// A copy that is no formula, and so is not written into its readers.
Buffer set_apart(Graph& graph, const Buffer& tensor) {
  return graph.add_procedure(tensor.type, tensor.shape, [&](const Buffer& self) {
    const std::vector<Range> ranges = graph.new_ranges(tensor.shape);
    const Indices at = indices_of(ranges);
    return Procedure{{set_all(ranges, element(self, at), read(tensor, at))}};
  });
}

}  // namespace

Indices broadcast_shapes(Graph& graph, const Indices& a, const Indices& b) {
  if (a.size() < b.size()) return broadcast_shapes(graph, b, a);
  Indices shape = a;
  for (std::size_t dimension = 0; dimension < b.size(); ++dimension) {
    Index& extent = shape[a.size() - b.size() + dimension];
    const Index& other = b[dimension];
    if (fixed_shape({extent, other}) && extent != other && extent != 1 && other != 1)
      fail("the shapes {} and {} cannot be broadcast together", shape_text(a), shape_text(b));
    extent = broadcast_extents(graph, extent, other);
  }
  return shape;
}

Buffer stretched(Graph& graph, const Buffer& tensor, const Indices& shape) {
  if (tensor.shape.size() > shape.size())
    fail("the shape {} cannot be broadcast to {}", shape_text(tensor.shape), shape_text(shape));
  Indices longer = tensor.shape;
  Indices source = indices_of(axes_of(longer));
  for (std::size_t dimension = 0; dimension < longer.size(); ++dimension) {
    const Index& own = tensor.shape[dimension];
    const Index& wanted = shape[shape.size() - longer.size() + dimension];
    if (own == 1 || own == wanted) continue;
    if (!may_stretch(graph, own, wanted)) {
      unify(graph, wanted, own);
      continue;
    }
    graph.require_one_of({same(own, wanted), same(own, 1)});
    longer[dimension] = wanted;
    source[dimension] = min(source[dimension], own - 1);
  }
  if (longer == tensor.shape) return tensor;
  const Buffer result =
      graph.define(tensor.type, longer, [&](const Indices&) { return read(tensor, source); });
  // Vectors run along the last axis, so a row that is read many times is best written out.
  return longer.back() != tensor.shape.back() && product_of(longer) != product_of(shape)
             ? set_apart(graph, result)
             : result;
}

}  // namespace dojo::onnx
