// Operators on boxes in a picture.
#include <array>

#include "core/graph/data_sizes.h"
#include "core/graph/simplify.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

/// `[batch, 2 axes, low and high, box]`, so that vectors run over the boxes.
Buffer corners_of(Call& call) {
  const Buffer& boxes = call.input(0, 3);
  unify(call.graph, boxes.shape[2], 4);
  const bool has_centres = call.flag("center_point_box");
  const Indices shape{boxes.shape[0], 2, 2, boxes.shape[1]};
  return call.graph.define(Type::F32, shape, [&](const Indices& at) {
    const Expr first = read(boxes, {at[0], at[3], at[1]});
    const Expr second = read(boxes, {at[0], at[3], at[1] + 2});
    const Expr is_low = same(at[2], 0);
    if (has_centres) return choose(is_low, first - (second / 2), first + (second / 2));
    return choose(is_low, minimum(first, second), maximum(first, second));
  });
}

Expr overlaps(const Buffer& corners, const Index& batch, const Index& a, const Index& b,
              const Expr& threshold) {
  const auto corner = [&](const Index& box, int axis, int end) {
    return read(corners, {batch, axis, end, box});
  };
  const auto area = [&](const Index& box) {
    return (corner(box, 0, 1) - corner(box, 0, 0)) * (corner(box, 1, 1) - corner(box, 1, 0));
  };
  const auto common = [&](int axis) {
    const Expr high = minimum(corner(a, axis, 1), corner(b, axis, 1));
    return maximum(high - maximum(corner(a, axis, 0), corner(b, axis, 0)), 0);
  };
  const Expr shared = common(0) * common(1);
  return both(less(0, shared), less(threshold, shared / (area(a) + area(b) - shared)));
}

/// For each picture and class, the boxes that are kept, best first, and then -1. Each turn keeps
/// the best that is left, and strikes out those that overlap it.
Buffer kept_boxes(Call& call, const Buffer& corners, const Index& turns, const Expr& most) {
  Graph& graph = call.graph;
  const Buffer& scores = call.input(1, 3);
  const Expr threshold = call.has(3) ? call.scalar(3) : number(0, Type::F32);
  const Expr least = call.has(4) ? call.scalar(4) : number(-kInfinity, Type::F32);
  return graph.add_procedure(Type::I64, replaced(scores.shape, 2, turns), [&](const Buffer& self) {
    const std::vector<Range> lists = graph.new_ranges(self.shape);
    const Indices at = indices_of(lists);
    const std::vector<Range> boxes = graph.new_ranges({scores.shape[2]});
    const Index box = index_of(boxes.front());
    const Buffer left{graph.new_name(), Type::F32, {scores.shape[2]}};
    const Buffer best{graph.new_name(), Type::I64, {}};
    const Buffer goes_on{graph.new_name(), Type::Bool, {}};
    const Index kept = min(max(to_index(read(best)), 0), scores.shape[2] - 1);

    const Expr is_struck = overlaps(corners, at[0], kept, box, threshold);
    const Block keep{
        set_all({}, element(self, at), read(best)),
        set_all(boxes, element(left, {box}), choose(is_struck, -kInfinity, read(left, {box}))),
        set_all({}, element(left, {kept}), number(-kInfinity, Type::F32))};
    const Block look{
        set_all({}, element(best), reduce(Reduction::ArgMax, boxes, read(left, {box}))),
        set_all({}, element(goes_on), less(least, read(left, {kept}))),
        Stmt::make(If{read(goes_on), keep, {}})};
    const Block turn{set_all({}, element(self, at), index_value(-1)),
                     Stmt::make(If{both(read(goes_on), less(index_value(at[2]), most)), look, {}})};
    const Expr score = read(scores, {at[0], at[1], box});
    const Block list{
        declare(left, {}),
        declare(best, {}),
        declare(goes_on, {}),
        set_all(boxes, element(left, {box}), choose(less(least, score), score, -kInfinity)),
        set_all({}, element(goes_on), truth(true)),
        Stmt::make(Loop{lists[2], {}, turn})};
    return Procedure{nest({lists[0], lists[1]}, list, {})};
  });
}

void import_non_max_suppression(Call& call) {
  Graph& graph = call.graph;
  const Buffer corners = corners_of(call);
  const Indices& shape = call.input(1, 3).shape;
  require_shape(graph, call.input(1), {corners.shape[0], shape[1], corners.shape[3]});
  const Expr most = call.has(2) ? call.values_in(2).at(0) : index_value(0);
  const std::optional<Index> known = call.is_data(2) ? std::nullopt : as_size(most);
  const bool limits = known && known->as_constant().value_or(0) < INT32_MAX;
  const Index turns = limits ? min(max(*known, 0), shape[2]) : shape[2];
  const Buffer lists = kept_boxes(call, corners, turns, most);
  const Buffer kept = graph.reshape(lists, {product_of(lists.shape)});
  const Buffer positions = positions_of_true(
      graph,
      elementwise(graph, Type::Bool, {kept}, [](const Exprs& x) { return at_most(0, x[0]); }));
  call.give(Type::I64, {positions.shape.front(), 3}, [&](const Indices& at) {
    const Expr position = read(positions, {at[0]});
    const Expr list = binary(Op::FloorDiv, position, index_value(max(turns, 1)));
    const Expr classes = index_value(max(shape[1], 1));
    const Expr owner =
        choose(same(at[1], 0), binary(Op::FloorDiv, list, classes), binary(Op::Mod, list, classes));
    return choose(same(at[1], 2), read(kept, {to_index(position)}), owner);
  });
}

/// Where the bins of each region lie along one axis, and how many samples each takes.
struct Bins {
  Buffer start;
  Buffer size;
  Buffer samples;
};

Bins bins_along(Call& call, int axis, std::int64_t count) {
  Graph& graph = call.graph;
  const Buffer& regions = call.input(1, 2);
  const char* const usual = call.opset < 16 ? "output_half_pixel" : "half_pixel";
  const char* const other = call.opset < 16 ? "half_pixel" : "output_half_pixel";
  const bool is_shifted =
      call.choice("coordinate_transformation_mode", {usual, other}) == "half_pixel";
  const auto edge = [&](const Indices& at, int end) {
    return (read(regions, {at[0], axis + (2 * end)}) * call.real("spatial_scale", 1)) -
           (is_shifted ? 0.5 : 0);
  };
  const Type type = compute_type(regions.type);
  const Indices shape{regions.shape[0]};
  const Buffer size = graph.define(type, shape, [&](const Indices& at) {
    const Expr length = edge(at, 1) - edge(at, 0);
    return (is_shifted ? length : maximum(length, 1)) / static_cast<double>(count);
  });
  const std::int64_t ratio = call.integer("sampling_ratio", 0);
  const Buffer samples = graph.define(Type::I64, shape, [&](const Indices& at) {
    return ratio > 0 ? index_value(ratio) : cast(Type::I64, unary(Op::Ceil, read(size, at)));
  });
  return {graph.define(type, shape, [&](const Indices& at) { return edge(at, 0); }), size, samples};
}

/// The two pixels around a sample, with weights that are 0 if it lies outside the picture.
struct Neighbours {
  std::array<Index, 2> pixels;
  std::array<Expr, 2> weights;
};

Neighbours neighbours_of(const Bins& bins, const Index& region, const Index& bin,
                         const Index& sample, const Index& extent) {
  const Expr size = read(bins.size, {region});
  const Type type = size.type();
  const Expr step = (counted(sample, type) + 0.5) * size / cast(type, read(bins.samples, {region}));
  const Expr position = read(bins.start, {region}) + (counted(bin, type) * size) + step;
  const Expr is_inside = both(at_most(-1, position), at_most(position, counted(extent, type)));
  const Expr inside = clamped(position, 0, counted(extent - 1, type));
  const Expr share = inside - unary(Op::Floor, inside);
  const Index low = min(max(to_index(cast(Type::I64, inside)), 0), extent - 1);
  return {{low, min(low + 1, extent - 1)},
          {choose(is_inside, 1 - share, 0), choose(is_inside, share, 0)}};
}

void import_roi_align(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0, 4);
  const Buffer& owners = call.input(2, 1);
  require_shape(graph, call.input(1), {owners.shape[0], 4});
  const bool takes_largest = call.choice("mode", {"avg", "max"}) == "max";
  const std::int64_t height = positive(call.integer("output_height", 1), "output_height");
  const std::int64_t width = positive(call.integer("output_width", 1), "output_width");
  const Bins rows = bins_along(call, 1, height);
  const Bins columns = bins_along(call, 0, width);
  call.give(x.type, {owners.shape[0], x.shape[1], height, width}, [&](const Indices& at) {
    const auto samples = [&](const Bins& bins) {
      const Expr count = simplify(graph, read(bins.samples, {at[0]}), graph.facts());
      return max(to_index(count), 0);
    };
    const std::vector<Range> grid = graph.new_ranges({samples(rows), samples(columns)});
    const Neighbours y = neighbours_of(rows, at[0], at[2], index_of(grid[0]), x.shape[2]);
    const Neighbours along = neighbours_of(columns, at[0], at[3], index_of(grid[1]), x.shape[3]);
    const auto term = [&](int row, int column) {
      const Index picture = to_index(cast(Type::I64, read(owners, {at[0]})));
      return y.weights[row] * along.weights[column] *
             read(x, {picture, at[1], y.pixels[row], along.pixels[column]});
    };
    const Op join = takes_largest ? Op::Max : Op::Add;
    const Expr sample =
        binary(join, binary(join, term(0, 0), term(0, 1)), binary(join, term(1, 0), term(1, 1)));
    const Expr count = index_value(grid[0].stop) * index_value(grid[1].stop);
    const Expr whole = takes_largest
                           ? reduce(Reduction::Max, grid, sample)
                           : reduce(Reduction::Sum, grid, sample) / cast(sample.type(), count);
    return choose(less(0, count), whole, 0);
  });
}

}  // namespace

void add_detection(Operators& operators) {
  operators["NonMaxSuppression"] = import_non_max_suppression;
  operators["RoiAlign"] = import_roi_align;
}

}  // namespace dojo::onnx
