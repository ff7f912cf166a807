#include "frontend/onnx/windows.h"

#include "core/ir/print.h"
#include "frontend/onnx/sizes.h"

namespace dojo::onnx {
namespace {

Numbers list_of_length(Call& call, const char* name, std::size_t length, std::int64_t absent) {
  Numbers list = call.integers(name, Numbers(length, absent));
  if (list.size() != length) fail("its {} has {} entries, but needs {}", name, list.size(), length);
  return list;
}

/// A window that is longer than the padded input, by less than a stride, gives one output in ONNX
/// Runtime's pools and none by the usual formula. PyTorch refuses it, and so do open sizes.
Index outputs_in(Graph& graph, const WindowAxis& axis, const Index& room) {
  const bool may_overhang =
      graph.facts().allows({axis.input - 1, -room - 1, room + axis.stride - 1});
  if (may_overhang && room.as_constant()) return 1;
  if (may_overhang) graph.require(not_above(0, room));
  return floor_div(room, Index(axis.stride)) + 1;
}

}  // namespace

Window window_attributes(Call& call, const Indices& inputs, const Indices& taps) {
  const std::size_t rank = inputs.size();
  if (rank == 0 || taps.size() != rank) {
    fail("a window of shape {} cannot slide over {}", shape_text(taps), shape_text(inputs));
  }
  const Numbers strides = list_of_length(call, "strides", rank, 1);
  const Numbers dilations = list_of_length(call, "dilations", rank, 1);
  const Numbers pads = list_of_length(call, "pads", 2 * rank, 0);
  Window window;
  for (std::size_t number = 0; number < rank; ++number) {
    if (taps[number].as_constant().value_or(1) < 1)
      fail("its window {} is empty", shape_text(taps));
    window.axes.push_back({inputs[number], taps[number], positive(strides[number], "stride"),
                           positive(dilations[number], "dilation"), pads[number],
                           pads[rank + number]});
  }
  return window;
}

void split_padding(WindowAxis& axis, const Index& total, bool is_odd_after) {
  const Index half = floor_div(total, Index(2));
  axis.pad_before = is_odd_after ? half : total - half;
  axis.pad_after = total - axis.pad_before;
}

Window sliding_window(Call& call, const Indices& inputs, const Indices& taps, bool rounds_up) {
  Window window = window_attributes(call, inputs, taps);
  const std::string padding =
      call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""});
  for (WindowAxis& axis : window.axes) {
    if (padding.starts_with("SAME")) {
      axis.output = ceil_div(axis.input, axis.stride);
      const Index total = ((axis.output - 1) * axis.stride) + axis.span() - axis.input;
      split_padding(axis, call.graph.facts().simplify(max(total, 0)), padding == "SAME_UPPER");
      continue;
    }
    if (padding == "VALID") split_padding(axis, 0, true);
    const Index room = axis.input + axis.pad_before + axis.pad_after - axis.span();
    // A window may not start in the padding at the end.
    axis.output = rounds_up ? min(ceil_div(room, axis.stride) + 1,
                                  ceil_div(axis.input + axis.pad_before, axis.stride))
                            : outputs_in(call.graph, axis, room);
  }
  return window;
}

Buffer convolved(Call& call, const Buffer& input, const Buffer& filter, Type type) {
  Graph& graph = call.graph;
  call.ignore("kernel_shape");
  const std::int64_t groups = positive(call.integer("group", 1), "group");
  const Window window = sliding_window(call, part_of(input.shape, 2), part_of(filter.shape, 2));
  for (const WindowAxis& axis : window.axes) {
    const Index length = axis.input + axis.pad_before + axis.pad_after;
    if (axis.input != 0 && (axis.span() - length).as_constant() > 0)
      fail("its filter spans {}, but the padded input only {}", to_text(axis.span()),
           to_text(length));
  }
  exact_share(graph, filter.shape[0], groups);
  unify(graph, input.shape[1], filter.shape[1] * groups);
  return correlated(graph, input, filter, window, groups, type);
}

}  // namespace dojo::onnx
