// Operators that cut a tensor down, or add a border to it.
#include <algorithm>
#include <numeric>

#include "core/graph/data_sizes.h"
#include "core/ir/print.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

/// Exporters write the ends of the integers, of 32 or 64 bits, for "all the way".
constexpr std::int64_t kEndless = (std::int64_t{1} << 31) - 1;

Numbers first_axes(std::size_t count) {
  Numbers axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Indices sizes_from(Call& call, const char* attribute, std::size_t position) {
  if (!call.has_attribute(attribute)) return call.sizes_in(position);
  const Numbers numbers = call.integers(attribute);
  return {numbers.begin(), numbers.end()};
}

/// A negative bound counts from the end.
Index counted_from_start(Graph& graph, const Index& bound, const Index& extent) {
  // Shapes stay simple if `N - 1` and `-N` keep their signs, which they do for all but empty
  // inputs.
  Facts usual = graph.facts();
  for (const std::string& size : variables_of(bound)) {
    usual = usual.given_nonnegative(Index::variable(size) - 1);
  }
  if (usual.proves_nonnegative(bound)) {
    graph.require(not_above(0, bound));
    return bound;
  }
  if (usual.proves_at_most(bound, -1)) {
    graph.require(below(bound, 0));
    return bound + extent;
  }
  return bound + (extent * min(max(-bound, 0), 1));
}

/// A bound of a slice, counted from the start and kept from `low` to `high`.
Index slice_bound(Graph& graph, const Index& bound, const Index& extent, const Index& low,
                  const Index& high) {
  if (const auto fixed = bound.as_constant()) {
    const std::int64_t longest = extent.as_constant().value_or(kEndless);
    if (*fixed >= longest) return high;
    if (*fixed < -longest) return low;
  }
  return graph.facts().simplify(min(max(counted_from_start(graph, bound, extent), low), high));
}

/// The elements that a slice takes along one axis.
struct Cut {
  Index start;
  Index count;
};

Cut known_cut(Graph& graph, const Range& written, const Index& extent) {
  const std::int64_t step = written.step;
  const Index high = step > 0 ? extent : extent - 1;
  const Index start = slice_bound(graph, written.start, extent, min(0, high), high);
  const Index stop = slice_bound(graph, written.stop, extent, step > 0 ? 0 : -1, high);
  return {start, max(Range{"", start, stop, step}.extent(), 0)};
}

Cut cut_from_data(Graph& graph, const Expr& first, const Expr& end, std::int64_t step,
                  const Index& extent) {
  const auto bound = [&](const Expr& value, double low) {
    const Expr from_start = choose(less(value, 0), value + index_value(extent), value);
    return clamped(from_start, low, index_value(step > 0 ? extent : extent - 1));
  };
  const Buffer start = graph.define(Type::I64, {}, [&](const Indices&) { return bound(first, 0); });
  const Expr count =
      -binary(Op::FloorDiv, read(start) - bound(end, step > 0 ? 0 : -1), index_value(step));
  return {to_index(read(start)), find_size(graph, maximum(count, 0), extent)};
}

Cut cut_of(Call& call, std::size_t entry, std::int64_t step, const Index& extent) {
  if (!call.is_data(1) && !call.is_data(2)) {
    const Index start = sizes_from(call, "starts", 1).at(entry);
    return known_cut(call.graph, {"", start, sizes_from(call, "ends", 2).at(entry), step}, extent);
  }
  const Expr first = call.values_in(1).at(entry);
  const Expr end = call.values_in(2).at(entry);
  const bool is_known = buffers_read(first).empty() && buffers_read(end).empty();
  if (is_known && as_size(first) && as_size(end))
    return known_cut(call.graph, {"", *as_size(first), *as_size(end), step}, extent);
  return cut_from_data(call.graph, first, end, step, extent);
}

void import_slice(Call& call) {
  const Buffer& x = call.input(0);
  call.ignore("ends");
  const std::size_t entries =
      call.has_attribute("starts") ? call.integers("starts").size() : call.values_in(1).size();
  const Numbers axes = call.integers_from("axes", 3).value_or(first_axes(entries));
  const Numbers steps = call.has(4) ? call.integers_in(4) : Numbers(entries, 1);
  axes_at(axes, x.shape.size());

  Indices shape = x.shape;
  Indices source = indices_of(axes_of(shape));
  for (std::size_t entry = 0; entry < entries; ++entry) {
    const std::size_t axis = axis_at(axes.at(entry), shape.size());
    const std::int64_t step = std::clamp(steps.at(entry), -kEndless, kEndless);
    if (step == 0) fail("a step is 0");
    const Cut cut = cut_of(call, entry, step, x.shape[axis]);
    shape[axis] = cut.count;
    source[axis] = cut.start + (source[axis] * step);
  }
  call.give(x.type, shape, [&](const Indices&) { return read(x, source); });
}

Indices split_lengths(Call& call, const Index& extent) {
  if (call.has_attribute("split") || call.has(1)) return sizes_from(call, "split", 1);
  const auto count = static_cast<std::int64_t>(call.output_count());
  if (count == 0 || call.integer("num_outputs", count) != count)
    fail("num_outputs is not its number of outputs");
  const Index length =
      call.opset >= 18 ? ceil_div(extent, count) : exact_share(call.graph, extent, count);
  Indices lengths(count, length);
  lengths.back() = extent - (length * (count - 1));
  return lengths;
}

void import_split(Call& call) {
  const Buffer& x = call.input(0);
  const std::size_t axis = axis_at(call.integer("axis", 0), x.shape.size());
  const Indices lengths = split_lengths(call, x.shape[axis]);
  unify(call.graph, x.shape[axis], std::accumulate(lengths.begin(), lengths.end(), Index()));
  Index start;
  for (const Index& length : lengths) {
    call.give(x.type, replaced(x.shape, axis, length),
              [&](const Indices& at) { return read(x, replaced(at, axis, at[axis] + start)); });
    start = start + length;
  }
}

/// The element that a position outside `0..extent` stands for.
Index padded_position(const Index& position, const Index& extent, const std::string& mode) {
  if (mode == "edge") return min(max(position, 0), extent - 1);
  if (mode == "wrap") return floor_mod(position, extent);
  const Index period = (extent - 1) * 2;
  const Index phase = floor_mod(position, period);
  return min(phase, period - phase);
}

/// Negative amounts crop.
Buffer padded(Graph& graph, const Buffer& x, const Indices& before, const Indices& shape,
              const std::string& mode, const Expr& fill) {
  return graph.define(x.type, shape, [&](const Indices& at) {
    Indices source;
    Expr is_inside = truth(true);
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      source.push_back(at[axis] - before[axis]);
      if (before[axis] == 0 && shape[axis] == x.shape[axis]) continue;
      if (mode == "constant") {
        is_inside = both(is_inside, within(source.back(), x.shape[axis]));
      } else {
        graph.require(below(0, x.shape[axis]));
        source.back() = padded_position(source.back(), x.shape[axis], mode);
      }
    }
    return choose(is_inside, read(x, source), fill);
  });
}

/// Applies the negative pads, so that the others repeat only what is left.
Buffer cropped(Graph& graph, const Buffer& x, Indices& before, const Indices& after) {
  Indices shape = x.shape;
  Indices source = indices_of(axes_of(shape));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index skipped = graph.facts().simplify(max(-before[axis], 0));
    shape[axis] = shape[axis] - skipped - max(-after[axis], 0);
    source[axis] = source[axis] + skipped;
    before[axis] = before[axis] + skipped;
  }
  return graph.define(x.type, shape, [&](const Indices&) { return read(x, source); });
}

void import_pad(Call& call) {
  Buffer x = call.input(0);
  const std::string mode = call.choice("mode", {"constant", "edge", "reflect", "wrap"});
  const Indices pads = sizes_from(call, "pads", 1);
  const Numbers axes = call.has(3) ? call.integers_in(3) : first_axes(x.shape.size());
  if (pads.size() != 2 * axes_at(axes, x.shape.size()).size())
    fail("it needs two pads for each axis");
  Indices before(x.shape.size());
  Indices after(x.shape.size());
  Indices shape = x.shape;
  for (std::size_t entry = 0; entry < axes.size(); ++entry) {
    const std::size_t axis = axis_at(axes[entry], shape.size());
    before[axis] = pads[entry];
    after[axis] = pads[axes.size() + entry];
    shape[axis] = shape[axis] + before[axis] + after[axis];
  }
  if (mode != "constant") x = cropped(call.graph, x, before, after);
  const bool has_fill = call.has(2) && product_of(call.input(2).shape) != 0;
  const Expr fill = has_fill ? call.scalar(2) : number(call.real("value", 0), x.type);
  call.give(padded(call.graph, x, before, shape, mode, fill));
}

void import_center_crop_pad(Call& call) {
  const Buffer& x = call.input(0);
  const Indices wanted = call.sizes_in(1);
  const Numbers axes = call.integers("axes", first_axes(x.shape.size()));
  Indices before(x.shape.size());
  Indices shape = x.shape;
  for (std::size_t entry = 0; entry < axes.size(); ++entry) {
    const std::size_t axis = axis_at(axes[entry], shape.size());
    shape[axis] = wanted.at(entry);
    const Index growth = shape[axis] - x.shape[axis];
    before[axis] = floor_div(max(growth, 0), Index(2)) - floor_div(max(-growth, 0), Index(2));
  }
  call.give(padded(call.graph, x, before, shape, "constant", number(0, x.type)));
}

void import_trilu(Call& call) {
  const Buffer& x = call.input(0);
  const bool is_upper = call.flag("upper", true);
  const Expr offset = call.has(1) ? call.scalar(1) : index_value(0);
  call.give(x.type, x.shape, [&](const Indices& at) {
    const Expr row = index_value(at.at(at.size() - 2));
    const Expr column = index_value(at.back());
    const Expr is_kept = is_upper ? at_most(offset, column - row) : at_most(column - row, offset);
    return choose(is_kept, read(x, at), 0);
  });
}

}  // namespace

void add_slices(Operators& operators) {
  operators["Slice"] = import_slice;
  operators["Split"] = import_split;
  operators["Pad"] = import_pad;
  operators["CenterCropPad"] = import_center_crop_pad;
  operators["Trilu"] = import_trilu;
}

}  // namespace dojo::onnx
