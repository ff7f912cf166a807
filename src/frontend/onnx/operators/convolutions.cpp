#include "frontend/onnx/interpolation.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/windows.h"

namespace dojo::onnx {
namespace {

/// Adds the node's third input, if it has one, to each channel.
Buffer with_bias(Call& call, const Buffer& sums, Type type) {
  if (!call.has(2)) return converted(call.graph, sums, type);
  require_shape(call.graph, call.input(2), {sums.shape[1]});
  return call.graph.define(type, sums.shape, [&](const Indices& at) {
    return read(sums, at) + read(call.input(2), {at[1]});
  });
}

void import_conv(Call& call) {
  const Type type = call.input(0).type;
  call.give(
      with_bias(call, convolved(call, call.input(0), call.input(1), compute_type(type)), type));
}

Window transposed_window(Call& call, const Indices& inputs, const Indices& taps) {
  Window window = window_attributes(call, inputs, taps);
  const std::string padding =
      call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""});
  const Numbers extra = call.integers("output_padding", Numbers(inputs.size(), 0));
  const Numbers wanted = call.integers("output_shape", Numbers{});
  for (std::size_t number = 0; number < inputs.size(); ++number) {
    WindowAxis& axis = window.axes[number];
    const Index whole = ((axis.input - 1) * axis.stride) + axis.span() + extra.at(number);
    if (padding == "VALID") split_padding(axis, 0, true);
    axis.output = whole - axis.pad_before - axis.pad_after;
    if (wanted.empty() && !padding.starts_with("SAME")) continue;
    axis.output = wanted.empty() ? min(axis.input * axis.stride, whole)
                                 : Index(wanted.at(wanted.size() - inputs.size() + number));
    split_padding(axis, max(whole - axis.output, 0), padding == "SAME_UPPER");
  }
  return window;
}

void import_conv_transpose(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0);
  const Buffer& filter = call.input(1);
  call.ignore("kernel_shape");
  const std::int64_t groups = positive(call.integer("group", 1), "group");
  const Window window = transposed_window(call, part_of(x.shape, 2), part_of(filter.shape, 2));
  exact_share(graph, unify(graph, x.shape[1], filter.shape[0]), groups);
  call.give(with_bias(call, spread(graph, x, filter, window, groups), x.type));
}

void import_col2im(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0, 3);
  const Indices image = call.sizes_in(1);
  Window window = sliding_window(call, image, call.sizes_in(2));
  const Index channels = exact_share(graph, x.shape[1], product_of(window.taps()));
  unify(graph, x.shape[2], product_of(window.outputs()));
  const Buffer columns =
      graph.reshape(x, joined(joined({x.shape[0], channels}, window.taps()), window.outputs()));
  const std::vector<Range> terms = graph.new_ranges(window.taps());
  call.give(x.type, joined({x.shape[0], channels}, image), [&](const Indices& at) {
    Indices source = joined(part_of(at, 0, 2), indices_of(terms));
    Expr exists = truth(true);
    for (std::size_t number = 0; number < terms.size(); ++number) {
      WindowAxis backwards = window.axes[number];
      backwards.input = backwards.output;
      const auto [position, is_there] =
          source_of(backwards, at[2 + number], index_of(terms[number]));
      source.push_back(position);
      exists = both(exists, is_there);
    }
    return reduce(Reduction::Sum, terms, choose(exists, as_number(read(columns, source)), 0));
  });
}

void import_causal_conv(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0, 3);
  const Buffer& filter = call.input(1, 3);
  const std::int64_t dilation = positive(call.integer("dilation", 1), "dilation");
  const bool activates = call.choice("activation", {"none", "silu", "swish"}) != "none";
  require_shape(graph, filter, {x.shape[1], 1, filter.shape[2]});
  const Indices state_shape = replaced(x.shape, 2, (filter.shape[2] - 1) * dilation);
  if (call.has(3)) require_shape(graph, call.input(3), state_shape);
  const Buffer past = call.has(3) ? call.input(3)
                                  : graph.define(x.type, state_shape,
                                                 [&](const Indices&) { return number(0, x.type); });
  const Buffer whole = concatenated(graph, {past, x}, 2);
  const std::vector<Range> taps = graph.new_ranges({filter.shape[2]});
  const Buffer sums = graph.define(compute_type(x.type), x.shape, [&](const Indices& at) {
    const Index tap = index_of(taps.front());
    return reduce(
        Reduction::Sum, taps,
        read(whole, replaced(at, 2, at[2] + (tap * dilation))) * read(filter, {at[1], 0, tap}));
  });
  call.give(map_elements(graph, x.type, {with_bias(call, sums, x.type)}, [&](const Exprs& y) {
    return activates ? y[0] * sigmoid_of(y[0]) : y[0];
  }));
  call.give(x.type, state_shape,
            [&](const Indices& at) { return read(whole, replaced(at, 2, at[2] + x.shape[2])); });
}

/// The picture at a real position, between its pixels. There are zeros around it.
Expr sample_between(const Buffer& x, const Indices& known, const Exprs& position) {
  const std::size_t axis = known.size() - 2;
  if (axis == position.size()) return read(x, known);
  const Expr low = unary(Op::Floor, position[axis]);
  const Index& extent = x.shape[known.size()];
  const auto side = [&](const Expr& pixel) {
    const Expr is_inside = both(at_most(0, pixel), less(pixel, counted(extent, pixel.type())));
    const Expr value = sample_between(x, joined(known, {nearest_inside(pixel, extent)}), position);
    return choose(is_inside, value * interpolation_weight(position[axis] - pixel, false, 0), 0);
  };
  return side(low) + side(low + 1);
}

/// Gathers the moved taps of every window, for one product with the filter.
void import_deform_conv(Call& call) {
  constexpr std::size_t kMostAxes = 3;
  Graph& graph = call.graph;
  const Buffer& x = call.input(0);
  const Buffer& filter = call.input(1, x.shape.size());
  call.ignore("kernel_shape");
  const Window window = sliding_window(call, part_of(x.shape, 2), part_of(filter.shape, 2));
  const auto rank = std::ssize(window.axes);
  if (window.axes.size() > kMostAxes) fail("it has over {} spatial axes", kMostAxes);
  const Index taps = product_of(window.taps());
  const Index offset_groups = positive(call.integer("offset_group", 1), "offset_group");
  const Index channels = exact_share(graph, x.shape[1], offset_groups);
  const auto shape_with = [&](const Index& second) {
    return joined({x.shape[0], second}, window.outputs());
  };
  require_shape(graph, call.input(2), shape_with(offset_groups * taps * rank));
  if (call.has(4)) require_shape(graph, call.input(4), shape_with(offset_groups * taps));

  const Indices shape = joined(shape_with(x.shape[1]), window.taps());
  const Buffer gathered = graph.define(compute_type(x.type), shape, [&](const Indices& at) {
    const Indices place = part_of(at, 2, 2 + rank);
    const Indices tap = part_of(at, 2 + rank);
    const Index row = (floor_div(at[1], channels) * taps) + flat_offset(tap, window.taps());
    Exprs position;
    for (const Index& usual : window.positions(place, tap)) {
      const Index own = (row * rank) + std::ssize(position);
      const Expr offset = read(call.input(2), joined({at[0], own}, place));
      position.push_back(counted(usual, offset.type()) + offset);
    }
    const Expr value = sample_between(x, part_of(at, 0, 2), position);
    return call.has(4) ? value * read(call.input(4), joined({at[0], row}, place)) : value;
  });
  const Index groups = positive(call.integer("group", 1), "group");
  const Index filters = exact_share(graph, filter.shape[0], groups);
  unify(graph, x.shape[1], filter.shape[1] * groups);
  const std::vector<Range> terms = graph.new_ranges(part_of(filter.shape, 1));
  call.give(x.type, shape_with(filter.shape[0]), [&](const Indices& at) {
    const Indices term = indices_of(terms);
    const Index channel = (floor_div(at[1], filters) * filter.shape[1]) + term[0];
    const Expr product = read(gathered, joined(replaced(at, 1, channel), part_of(term, 1))) *
                         read(filter, joined({at[1]}, term));
    const Expr total = reduce(Reduction::Sum, terms, product);
    return call.has(3) ? total + read(call.input(3, 1), {at[1]}) : total;
  });
}

}  // namespace

void add_convolutions(Operators& operators) {
  operators["DeformConv"] = import_deform_conv;
  operators["Conv"] = import_conv;
  operators["ConvTranspose"] = import_conv_transpose;
  operators["Col2Im"] = import_col2im;
  operators["CausalConvWithState"] = import_causal_conv;
}

}  // namespace dojo::onnx
