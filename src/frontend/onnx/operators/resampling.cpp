// GridSample, and the grids that it takes.
#include "frontend/onnx/interpolation.h"
#include "frontend/onnx/operators.h"

namespace dojo::onnx {
namespace {

class GridSampler {
 public:
  explicit GridSampler(Call& call)
      : graph_(call.graph),
        x_(call.input(0)),
        grid_(call.input(1, x_.shape.size())),
        mode_(call.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"})),
        padding_(call.choice("padding_mode", {"zeros", "border", "reflection"})),
        aligns_(call.flag("align_corners")),
        taps_(mode_ == "nearest"         ? 1
              : mode_.ends_with("cubic") ? 4
                                         : 2),
        rank_(part_of(x_.shape, 2).size()),
        points_(part_of(grid_.shape, 0, rank_ + 1)) {
    require_shape(graph_, grid_,
                  joined(replaced(points_, 0, x_.shape.at(0)), {static_cast<std::int64_t>(rank_)}));
  }

  Buffer run() const {
    const std::vector<Range> terms = graph_.new_ranges(Indices(rank_, taps_));
    return graph_.define(x_.type, joined(part_of(x_.shape, 0, 2), part_of(points_, 1)),
                         [&](const Indices& at) {
                           Indices source = part_of(at, 0, 2);
                           Expr weight = number(1, x_.type);
                           for (std::size_t axis = 0; axis < rank_; ++axis) {
                             const auto [sources, weights] = tables(axis);
                             const Indices entry = joined(without(at, 1), {index_of(terms[axis])});
                             source.push_back(to_index(read(sources, entry)));
                             weight = weight * cast(weight.type(), read(weights, entry));
                           }
                           // A neighbour that does not count may be infinite.
                           return reduce(Reduction::Sum, terms,
                                         choose(equal(weight, 0), 0, read(x_, source) * weight));
                         });
  }

 private:
  /// Where the padding takes a position from.
  Expr folded(const Expr& position, const Expr& extent) const {
    if (padding_ == "zeros") return position;
    if (padding_ == "border") return clamped(position, 0, extent - 1);
    const double low = aligns_ ? 0 : -0.5;
    const Expr span = aligns_ ? extent - 1 : extent;
    const Expr phase = binary(Op::Mod, position - low, span * 2);
    return choose(equal(span, 0), 0, minimum(phase, (span * 2) - phase) + low);
  }

  /// For each point and tap along one axis: the element to read, and its weight.
  std::pair<Buffer, Buffer> tables(std::size_t axis) const {
    const Index length = x_.shape[2 + axis];
    const Type real = compute_type(grid_.type);
    const Expr extent = counted(length, real);
    graph_.require(below(0, length));
    const Buffer positions = graph_.define(real, points_, [&](const Indices& at) {
      const Expr unit = read(grid_, joined(at, {static_cast<std::int64_t>(rank_ - 1 - axis)})) + 1;
      const Expr position = aligns_ ? unit / 2 * (extent - 1) : ((unit * extent) - 1) / 2;
      if (taps_ == 1) return unary(Op::Round, position);
      return taps_ == 4 ? position : folded(position, extent);
    });
    const auto position = [&](const Indices& at) {
      return read(positions, part_of(at, 0, rank_ + 1));
    };
    const auto neighbour = [&](const Indices& at) {
      return floor_of(position(at)) + counted(at.back() - (taps_ == 4 ? 1 : 0), real);
    };
    const Indices shape = joined(points_, {taps_});
    const Buffer sources = graph_.define(Type::I64, shape, [&](const Indices& at) {
      return index_value(nearest_inside(folded(neighbour(at), extent), length));
    });
    const Buffer weights = graph_.define(real, shape, [&](const Indices& at) {
      const Expr is_outside = either(less(neighbour(at), 0), at_most(extent, neighbour(at)));
      const Expr weight = interpolation_weight(neighbour(at) - position(at), taps_ == 4, -0.75);
      return choose(both(truth(padding_ == "zeros"), is_outside), 0, weight);
    });
    return {sources, weights};
  }

  Graph& graph_;
  const Buffer& x_;
  const Buffer& grid_;
  std::string mode_;
  std::string padding_;
  bool aligns_;
  std::int64_t taps_;
  std::size_t rank_;
  /// The grid's shape without its coordinates.
  Indices points_;
};

void import_affine_grid(Call& call) {
  const Indices size = call.sizes_in(1);
  const Indices extents = part_of(size, 2);
  const auto rank = std::ssize(extents);
  const Buffer& theta = call.input(0);
  const bool aligns = call.flag("align_corners");
  require_shape(call.graph, theta, {size.at(0), rank, rank + 1});
  call.give(theta.type, joined(joined({size[0]}, extents), {rank}), [&](const Indices& at) {
    Expr value = read(theta, {at[0], at.back(), rank});
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      const Expr twice = counted(at[1 + axis] * 2, theta.type);
      const Expr unit = aligns ? twice / counted(max(extents[axis] - 1, 1), theta.type)
                               : (twice + 1) / counted(extents[axis], theta.type);
      value = value + ((unit - 1) * read(theta, {at[0], at.back(), rank - 1 - axis}));
    }
    return value;
  });
}

}  // namespace

void add_resampling(Operators& operators) {
  operators["GridSample"] = [](Call& call) { call.give(GridSampler(call).run()); };
  operators["AffineGrid"] = import_affine_grid;
}

}  // namespace dojo::onnx
