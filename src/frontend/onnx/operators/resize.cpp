// Resize and Upsample. Scales and positions are f32, as in ONNX Runtime and PyTorch: how they round
// decides which pixel is the nearest, and how many there are.
#include <algorithm>
#include <cmath>

#include "core/graph/simplify.h"
#include "frontend/onnx/interpolation.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"

namespace dojo::onnx {
namespace {

/// One step of f32 arithmetic, done in f64 so that no move can change how it rounds.
Expr in_f32(const Expr& value) { return cast(Type::F64, cast(Type::F32, value)); }

std::int64_t scaled_length(std::int64_t length, float scale) {
  return saturate_integer(scale * static_cast<float>(length), Type::I64);
}

/// An open length is scaled by a fraction, as far as that gives what f32 does.
Index scaled_length(Graph& graph, const Index& length, float scale) {
  constexpr std::int64_t kLargestDenominator = 1024;
  constexpr std::int64_t kLongestTried = 1 << 20;
  constexpr std::int64_t kShortestLimit = 4096;
  if (const auto fixed = length.as_constant()) return scaled_length(*fixed, scale);
  for (std::int64_t parts = 1; parts <= kLargestDenominator; ++parts) {
    const std::int64_t taken =
        saturate_integer(std::round(double{scale} * static_cast<double>(parts)), Type::I32);
    if (static_cast<float>(taken) / static_cast<float>(parts) != scale) continue;
    std::int64_t limit = 0;
    while (limit < kLongestTried &&
           scaled_length(limit + 1, scale) == (limit + 1) * taken / parts) {
      ++limit;
    }
    if (limit < kShortestLimit) break;
    if (limit < kLongestTried) graph.require(not_above(length, limit));
    return floor_div(length * taken, Index(parts));
  }
  fail("an open size cannot be scaled by {}, which rounds unevenly; fix it with --size", scale);
}

/// How one axis is resized. Reals are f32, held as f64.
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
        rounding_(is_legacy ? ""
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
    for (const Stretch& stretch : stretches) {
      keeps_shape_ = both(keeps_shape_, same(stretch.input, stretch.output));
    }
    keeps_shape_ = simplify(graph_, keeps_shape_, graph_.facts());
    std::erase_if(stretches, [&](const Stretch& stretch) {
      const bool is_unscaled =
          fixed_scale(stretch) == 1 && (mode_ == "nearest" || !mapping_.starts_with("tf_"));
      return is_unscaled || is_constant(keeps_shape_, 1);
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

  void apply_scales(std::vector<Stretch>& stretches, const std::vector<double>& scales) const {
    for (std::size_t entry = 0; entry < stretches.size(); ++entry) {
      Stretch& stretch = stretches[entry];
      if (!(scales.at(entry) > 0)) fail("its scales must be positive");
      stretch.scale = number(scales[entry], Type::F64);
      stretch.output = scaled_length(graph_, stretch.input, static_cast<float>(scales[entry]));
    }
  }

  static void apply_sizes(std::vector<Stretch>& stretches, const Indices& sizes,
                          const std::string& policy) {
    std::vector<float> scales;
    for (std::size_t entry = 0; entry < stretches.size(); ++entry) {
      Stretch& stretch = stretches[entry];
      stretch.output = sizes.at(entry);
      stretch.scale = in_f32(real_of(stretch.output) / real_of(stretch.input));
      if (const auto whole = divide_exactly(stretch.output, stretch.input))
        stretch.scale = real_of(*whole);
      if (const auto ends = fixed_shape({stretch.input, stretch.output})) {
        scales.push_back(static_cast<float>(ends->back()) / static_cast<float>(ends->front()));
        stretch.scale = number(scales.back(), Type::F64);
      }
    }
    if (policy == "stretch" || stretches.empty()) return;
    if (scales.size() != stretches.size()) fail("keeping the aspect ratio needs fixed sizes");
    const float scale =
        policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales);
    for (Stretch& stretch : stretches) {
      stretch.scale = number(scale, Type::F64);
      stretch.output = saturate_integer(
          std::round(scale * static_cast<float>(*stretch.input.as_constant())), Type::I64);
    }
  }

  Expr source_position(const Stretch& stretch, const Index& place) const {
    return choose(keeps_shape_, real_of(place), mapped_position(stretch, real_of(place)));
  }

  Expr mapped_position(const Stretch& stretch, const Expr& x) const {
    const Expr last = real_of(stretch.input - 1);
    const Expr steps = real_of(stretch.output - 1);
    const Expr is_single = same(stretch.output, 1);
    const Expr middle = (x + 0.5) / stretch.scale;
    const Expr centred = in_f32(in_f32(middle) - 0.5);
    if (mapping_ == "half_pixel") return centred;
    if (mapping_ == "pytorch_half_pixel") return choose(is_single, 0, centred);
    if (mapping_ == "asymmetric") return in_f32(x / stretch.scale);
    if (mapping_ == "tf_half_pixel_for_nn") return in_f32(middle);
    if (mapping_ == "align_corners") return choose(is_single, 0, in_f32(in_f32(x * last) / steps));
    if (mapping_ == "half_pixel_symmetric") {
      const Expr length = real_of(stretch.input);
      const Expr share = in_f32(real_of(stretch.output) / in_f32(stretch.scale * length));
      return in_f32(in_f32(length * 0.5 * in_f32(1 - share)) + middle - 0.5);
    }
    const Expr start = number(stretch.region.first, Type::F64);
    const Expr end = number(stretch.region.second, Type::F64);
    const Expr way = in_f32(in_f32(in_f32(x * in_f32(end - start)) * last) / steps);
    return in_f32(choose(is_single, in_f32(start + end) * 0.5 * last, in_f32(start * last) + way));
  }

  Expr nearest_position(const Stretch& stretch, const Index& place) const {
    // This close to a half is a tie.
    constexpr double kNoise = 1e-6;
    const Expr position = source_position(stretch, place);
    const Expr up = unary(Op::Ceil, position);
    if (is_legacy_) return choose(less(stretch.scale, 1), up, floor_of(position));
    if (rounding_ == "floor") return floor_of(position);
    if (rounding_ == "ceil") return up;
    return floor_of(position + (rounding_ == "round_prefer_ceil" ? 0.5 + kNoise : 0.5 - kNoise));
  }

  Buffer nearest(const Buffer& x, const Stretch& stretch) const {
    const std::size_t axis = stretch.axis;
    const std::optional<Index> factor = as_size(stretch.scale);
    const bool rounds_down = is_legacy_ || (mapping_ == "asymmetric" && rounding_ == "floor");
    const bool repeats =
        factor && (rounds_down || (mapping_ == "half_pixel" && rounding_.starts_with("round")));
    const Buffer sources = graph_.define(Type::I64, {stretch.output}, [&](const Indices& at) {
      if (repeats) return index_value(floor_div(at[0], *factor));
      return index_value(nearest_inside(nearest_position(stretch, at[0]), stretch.input));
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
  /// The input is then copied, whatever the scales.
  Expr keeps_shape_ = truth(true);
};

}  // namespace

void add_resize(Operators& operators) {
  operators["Resize"] = [](Call& call) { Resizer(call, call.opset < 11).run(); };
  operators["Upsample"] = [](Call& call) { Resizer(call, true).run(); };
}

}  // namespace dojo::onnx
