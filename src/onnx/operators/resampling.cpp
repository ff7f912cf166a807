// Resize and GridSample. Each output weighs a few neighbours of a real position in the input.
#include <algorithm>
#include <cmath>

#include "onnx/operators.h"
#include "onnx/sizes.h"
#include "onnx/tensors.h"

namespace dojo::onnx {
namespace {

/// The weight of a neighbour at some distance.
Expr interpolation_weight(const Expr& offset, bool is_cubic, double slope) {
  const Expr x = abs_of(offset);
  if (!is_cubic) return maximum(1 - x, 0);
  const Expr near = ((((slope + 2) * x) - (slope + 3)) * x * x) + 1;
  const Expr far = ((((x - 5) * x) + 8) * x - 4) * slope;
  return choose(at_most(x, 1), near, choose(less(x, 2), far, 0));
}

Index nearest_inside(const Expr& position, const Index& extent) {
  return to_index(cast(Type::I64, clamped(position, 0, counted(extent - 1, position.type()))));
}

/// How one axis is resized. Reals are f64.
struct Stretch {
  std::size_t axis = 0;
  Index input;
  Index output;
  Expr scale = number(1, Type::F64);
  std::pair<double, double> region{0, 1};
};

class Resizer {
 public:
  Resizer(Call& call, bool is_legacy)
      : call_(call),
        graph_(call.graph),
        is_legacy_(is_legacy),
        mode_(call.choice("mode", {"nearest", "linear", "cubic"})),
        mapping_(is_legacy ? "asymmetric"
                           : call.choice("coordinate_transformation_mode",
                                         {"half_pixel", "half_pixel_symmetric",
                                          "pytorch_half_pixel", "align_corners", "asymmetric",
                                          "tf_half_pixel_for_nn", "tf_crop_and_resize"})),
        rounding_(is_legacy ? "floor"
                            : call.choice("nearest_mode", {"round_prefer_floor",
                                                           "round_prefer_ceil", "floor", "ceil"})),
        slope_(call.real("cubic_coeff_a", -0.75)),
        outside_(call.real("extrapolation_value", 0)),
        antialiases_(call.flag("antialias")),
        excludes_outside_(call.flag("exclude_outside")) {}

  void run() {
    Buffer x = call_.input(0);
    const Type type = x.type;
    if (mode_ != "nearest" && !is_float(type)) fail("only floats can be interpolated");
    std::vector<Stretch> stretches = read_stretches();
    std::erase_if(stretches, [&](const Stretch& stretch) {
      return stretch.input == stretch.output && fixed_scale(stretch).value_or(1) == 1 &&
             !mapping_.starts_with("tf_");
    });
    for (const Stretch& stretch : stretches) {
      graph_.require(below(0, stretch.input));
      x = mode_ == "nearest" ? nearest(x, stretch) : interpolated(x, stretch);
    }
    call_.give(type, x.shape, [&](const Indices& at) {
      Expr is_inside = truth(true);
      for (const Stretch& stretch :
           mapping_ == "tf_crop_and_resize" ? stretches : std::vector<Stretch>{}) {
        const Expr source = source_position(stretch, at[stretch.axis]);
        is_inside =
            both(is_inside, both(at_most(0, source), at_most(source, real_of(stretch.input - 1))));
      }
      return choose(is_inside, read(x, at), outside_);
    });
  }

 private:
  static Expr real_of(const Index& index) { return counted(index, Type::F64); }

  static std::optional<double> fixed_scale(const Stretch& stretch) {
    const auto* constant = stretch.scale.as<Constant>();
    return constant ? std::optional(constant->real) : std::nullopt;
  }

  bool is_given(std::size_t position) const {
    return call_.has(position) && product_of(call_.input(position).shape) != 0;
  }

  std::vector<Stretch> read_stretches() {
    const Indices& shape = call_.input(0).shape;
    const Axes all = axes_from(0, shape.size());
    const Numbers axes = call_.integers("axes", Numbers(all.begin(), all.end()));
    axes_at(axes, shape.size());
    std::vector<Stretch> stretches;
    for (const std::int64_t written : axes) {
      const std::size_t axis = axis_at(written, shape.size());
      stretches.push_back({axis, shape[axis]});
    }
    if (mapping_ == "tf_crop_and_resize") {
      const std::vector<double> corners = call_.reals_in(1);
      for (std::size_t entry = 0; entry < stretches.size(); ++entry) {
        stretches[entry].region = {corners.at(entry), corners.at(stretches.size() + entry)};
      }
    }
    const std::string policy =
        call_.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    if (!is_legacy_ && is_given(3)) {
      apply_sizes(stretches, call_.sizes_in(3), policy);
    } else {
      apply_scales(stretches, call_.has_attribute("scales") ? call_.reals("scales")
                                                            : call_.reals_in(is_legacy_ ? 1 : 2));
    }
    return stretches;
  }

  static void apply_scales(std::vector<Stretch>& stretches, const std::vector<double>& scales) {
    for (std::size_t entry = 0; entry < stretches.size(); ++entry) {
      Stretch& stretch = stretches[entry];
      if (!(scales.at(entry) > 0)) fail("its scales must be positive");
      stretch.scale = number(scales[entry], Type::F64);
      const Expr length = floor_of(real_of(stretch.input) * stretch.scale);
      if (const auto fixed = stretch.input.as_constant()) {
        stretch.output = saturate_integer(static_cast<double>(*fixed) * scales[entry], Type::I64);
      } else if (const auto open = as_size(length)) {
        stretch.output = *open;
      } else {
        fail(
            "an open size can be scaled only by a whole number or its reciprocal; fix it with "
            "--size");
      }
    }
  }

  static void apply_sizes(std::vector<Stretch>& stretches, const Indices& sizes,
                          const std::string& policy) {
    std::vector<double> scales;
    for (std::size_t entry = 0; entry < stretches.size(); ++entry) {
      Stretch& stretch = stretches[entry];
      stretch.output = sizes.at(entry);
      stretch.scale = real_of(stretch.output) / real_of(stretch.input);
      if (const auto whole = divide_exactly(stretch.output, stretch.input))
        stretch.scale = real_of(*whole);
      if (const auto ends = fixed_shape({stretch.input, stretch.output})) {
        scales.push_back(static_cast<double>(ends->back()) / static_cast<double>(ends->front()));
        stretch.scale = number(scales.back(), Type::F64);
      }
    }
    if (policy == "stretch" || stretches.empty()) return;
    if (scales.size() != stretches.size()) fail("keeping the aspect ratio needs fixed sizes");
    const double scale =
        policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales);
    for (Stretch& stretch : stretches) {
      stretch.scale = number(scale, Type::F64);
      stretch.output = saturate_integer(
          (scale * static_cast<double>(*stretch.input.as_constant())) + 0.5, Type::I64);
    }
  }

  Expr source_position(const Stretch& stretch, const Index& place) const {
    const Expr x = real_of(place);
    const Expr last = real_of(stretch.input - 1);
    const Expr is_single = same(stretch.output, 1);
    const Expr centred = ((x + 0.5) / stretch.scale) - 0.5;
    if (mapping_ == "half_pixel") return centred;
    if (mapping_ == "pytorch_half_pixel") return choose(is_single, 0, centred);
    if (mapping_ == "asymmetric") return x / stretch.scale;
    if (mapping_ == "tf_half_pixel_for_nn") return (x + 0.5) / stretch.scale;
    if (mapping_ == "align_corners")
      return choose(is_single, 0, x * last / real_of(stretch.output - 1));
    if (mapping_ == "half_pixel_symmetric") {
      return ((real_of(stretch.input) - (real_of(stretch.output) / stretch.scale)) * 0.5) + centred;
    }
    const auto [start, end] = stretch.region;
    return (last * start) + choose(is_single, last * ((end - start) / 2),
                                   x * (end - start) * last / real_of(stretch.output - 1));
  }

  Expr rounded(const Expr& position) const {
    if (rounding_ == "floor") return floor_of(position);
    if (rounding_ == "ceil") return unary(Op::Ceil, position);
    return rounding_ == "round_prefer_ceil" ? floor_of(position + 0.5)
                                            : unary(Op::Ceil, position - 0.5);
  }

  Buffer nearest(const Buffer& x, const Stretch& stretch) const {
    const std::size_t axis = stretch.axis;
    const std::optional<Index> factor = as_size(stretch.scale);
    const bool repeats = factor && (mapping_ == "asymmetric" ? rounding_ == "floor"
                                                             : mapping_ == "half_pixel" &&
                                                                   rounding_.starts_with("round"));
    const Buffer sources = graph_.define(Type::I64, {stretch.output}, [&](const Indices& at) {
      if (repeats) return index_value(floor_div(at[0], *factor));
      return index_value(nearest_inside(rounded(source_position(stretch, at[0])), stretch.input));
    });
    return graph_.define(x.type, replaced(x.shape, axis, stretch.output), [&](const Indices& at) {
      return read(x, replaced(at, axis, to_index(read(sources, {at[axis]}))));
    });
  }

  Buffer interpolated(const Buffer& x, const Stretch& stretch) const {
    if (antialiases_ && !(fixed_scale(stretch) >= 1e-4))
      fail("antialiasing needs a fixed scale of at least 1e-4");
    const double density = antialiases_ ? std::min(*fixed_scale(stretch), 1.0) : 1;
    const auto reach = static_cast<std::int64_t>(std::ceil((mode_ == "cubic" ? 2 : 1) / density));
    const Indices table{stretch.output, 2 * reach};
    const auto neighbour = [&](const Indices& at) {
      return floor_of(source_position(stretch, at[0])) + real_of(at[1] + 1 - reach);
    };
    const Buffer sources = graph_.define(Type::I64, table, [&](const Indices& at) {
      return index_value(nearest_inside(neighbour(at), stretch.input));
    });
    const Buffer raw = graph_.define(Type::F64, table, [&](const Indices& at) {
      const Expr offset = (neighbour(at) - source_position(stretch, at[0])) * density;
      const Expr is_outside =
          either(less(neighbour(at), 0), at_most(real_of(stretch.input), neighbour(at)));
      return choose(both(truth(excludes_outside_), is_outside), 0,
                    interpolation_weight(offset, mode_ == "cubic", slope_));
    });
    const Buffer weights =
        map_elements(graph_, compute_type(x.type), {raw, reduced(graph_, Reduction::Sum, raw, {1})},
                     [](const Exprs& each) { return each[0] / each[1]; });
    const std::vector<Range> taps = graph_.new_ranges({2 * reach});
    return graph_.define(
        weights.type, replaced(x.shape, stretch.axis, stretch.output), [&](const Indices& at) {
          const Indices entry{at[stretch.axis], index_of(taps.front())};
          const Expr value = read(x, replaced(at, stretch.axis, to_index(read(sources, entry))));
          return reduce(Reduction::Sum, taps, value * read(weights, entry));
        });
  }

  Call& call_;
  Graph& graph_;
  /// Upsample, and Resize before opset 11.
  bool is_legacy_;
  std::string mode_;
  std::string mapping_;
  std::string rounding_;
  double slope_;
  double outside_;
  bool antialiases_;
  bool excludes_outside_;
};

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
  operators["Resize"] = [](Call& call) { Resizer(call, call.opset < 11).run(); };
  operators["Upsample"] = [](Call& call) { Resizer(call, true).run(); };
  operators["GridSample"] = [](Call& call) { call.give(GridSampler(call).run()); };
  operators["AffineGrid"] = import_affine_grid;
}

}  // namespace dojo::onnx
