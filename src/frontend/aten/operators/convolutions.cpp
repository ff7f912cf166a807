// Convolutions, transposed ones too, and their gradients.
#include "core/graph/windows.h"
#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

/// From the tensor of one shape to that of another.
Window filter_window(Call& call, const Indices& from, const Indices& to) {
  call.ignore({"output_padding"});
  const Indices taps = part_of(call.tensor("weight").shape, 2);
  if (from.size() != taps.size() + 2) fail("its input has no batch");
  const Numbers strides = call.integers("stride", taps.size());
  const Numbers pads = call.integers("padding", taps.size());
  const Numbers dilations = call.integers("dilation", taps.size());
  Window window;
  for (std::size_t axis = 0; axis < taps.size(); ++axis) {
    window.axes.push_back({from[axis + 2], taps[axis], strides[axis], dilations[axis], pads[axis],
                           pads[axis], to[axis + 2]});
  }
  return window;
}

Buffer filtered(Call& call, const Buffer& x, const Indices& shape, bool is_transposed) {
  const Window window = filter_window(call, x.shape, shape);
  const Buffer& filter = call.tensor("weight");
  const std::int64_t groups = call.integer("groups");
  if (!is_transposed)
    return correlated(call.graph, x, filter, window, groups, compute_type(x.type));
  const std::optional<Buffer> phased = spread_in_phases(call.graph, x, filter, window, groups);
  return phased ? *phased : spread(call.graph, x, filter, window, groups);
}

void import_convolution(Call& call) {
  const Buffer sums = filtered(call, call.tensor("input"), call.shape(), call.flag("transposed"));
  if (!call.has("bias")) return call.give(sums);
  call.give(
      [&](const Indices& at) { return read(sums, at) + call.element("bias", sums.type, {at[1]}); });
}

/// The filter slides over `large`, and gives `small`.
Buffer filter_slopes(Call& call, const Buffer& large, const Buffer& small) {
  const Window window = filter_window(call, large.shape, small.shape);
  const Indices& shape = call.tensor("weight").shape;
  const std::int64_t groups = call.integer("groups");
  const Index features = share_of(shape[0], groups);
  const std::vector<Range> terms = call.graph.new_ranges(without(small.shape, 1));
  const Index batch = index_of(terms.front());
  const Indices places = part_of(indices_of(terms), 1);
  const Indices grouped = joined({groups, features}, part_of(shape, 1));
  return call.graph.define(compute_type(large.type), grouped, [&](const Indices& at) {
    const Indices positions = window.positions(places, part_of(at, 3));
    const Expr pixel = read(large, joined({batch, (at[0] * shape[1]) + at[2]}, positions));
    return reduce(Reduction::Sum, terms,
                  choose(window.is_inside(positions), pixel, 0) *
                      read(small, joined({batch, (at[0] * features) + at[1]}, places)));
  });
}

void import_convolution_backward(Call& call) {
  call.ignore({"bias_sizes", "output_mask", "output_padding", "stride", "padding", "dilation",
               "groups", "weight"});
  const Buffer& seeds = call.tensor("grad_output");
  const Buffer& x = call.tensor("input");
  const bool is_transposed = call.flag("transposed");
  if (call.wants(0)) call.give(filtered(call, seeds, x.shape, !is_transposed), 0);
  if (call.wants(1))
    call.give(is_transposed ? filter_slopes(call, seeds, x) : filter_slopes(call, x, seeds), 1);
  Axes others = axes_from(0, seeds.shape.size());
  others.erase(1);
  if (call.wants(2)) call.give(reduced(call.graph, Reduction::Sum, seeds, others), 2);
}

}  // namespace

void add_convolutions(Operators& operators) {
  operators["convolution"] = import_convolution;
  operators["convolution_backward"] = import_convolution_backward;
}

}  // namespace dojo::aten
