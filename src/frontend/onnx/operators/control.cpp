// Operators that run a graph of their own.
#include "core/graph/control.h"

#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

using Tensors = std::vector<Buffer>;

Tensors some_of(const Tensors& all, std::size_t first, std::size_t end) {
  if (first > end || end > all.size()) fail("its body has too few inputs or outputs");
  return {all.begin() + static_cast<std::ptrdiff_t>(first),
          all.begin() + static_cast<std::ptrdiff_t>(end)};
}

Buffer scalar_of(Graph& graph, const Expr& value) {
  return graph.define(value.type(), {}, [&](const Indices&) { return value; });
}

Expr as_condition(Graph& graph, const Buffer& tensor) {
  if (tensor.type != Type::Bool) fail("its condition is {}, not bool", type_name(tensor.type));
  unify(graph, product_of(tensor.shape), 1);
  return read(tensor, Indices(tensor.shape.size()));
}

void import_if(Call& call) {
  const Subgraph then_branch = call.subgraph("then_branch");
  const Subgraph else_branch = call.subgraph("else_branch");
  const Tensors outputs = add_branch(
      call.graph, as_condition(call.graph, call.input(0)),
      [&](Graph& inner) { return then_branch(inner, {}); },
      [&](Graph& inner) { return else_branch(inner, {}); });
  for (const Buffer& output : outputs) {
    call.give(output);
  }
}

void import_loop(Call& call) {
  const Subgraph body = call.subgraph("body");
  LoopDefinition loop{.starts =
                          call.has(1) ? as_condition(call.graph, call.input(1)) : truth(true)};
  if (call.has(0)) {
    loop.most_trips = scalar_of(call.graph, cast(Type::I64, call.scalar(0)));
    if (!call.is_data(0)) loop.known_most_trips = as_size(call.values_in(0).front());
  }
  for (std::size_t position = 2; position < call.input_count(); ++position) {
    loop.carried.push_back(call.input(position));
  }
  loop.trip = [&](Graph& inner, const Buffer& number, const Tensors& carried) {
    Tensors inputs{number, scalar_of(inner, truth(true))};
    inputs.insert(inputs.end(), carried.begin(), carried.end());
    const Tensors outputs = body(inner, inputs);
    const std::size_t first_row = 1 + carried.size();
    return Trip{as_condition(inner, outputs.at(0)), some_of(outputs, 1, first_row),
                some_of(outputs, first_row, outputs.size())};
  };
  for (const Buffer& output : add_loop(call.graph, loop)) {
    call.give(output);
  }
}

/// One of a Scan's inputs or outputs.
struct Sweep {
  std::size_t axis = 0;
  bool is_reversed = false;

  Index position(const Index& step, const Index& length) const {
    return is_reversed ? length - 1 - step : step;
  }
};

Sweep sweep_of(Call& call, const std::string& side, std::size_t number, std::size_t rank) {
  const auto entry = [&](const char* what) {
    const Numbers all = call.integers(fmt::format("scan_{}_{}", side, what), Numbers{});
    return all.empty() ? 0 : all.at(number);
  };
  return {axis_at(entry("axes"), rank), entry("directions") != 0};
}

Buffer slice_of_step(Graph& inner, const Buffer& x, const Sweep& sweep, const Buffer& number) {
  return inner.define(x.type, without(x.shape, sweep.axis), [&](Indices at) {
    const Index position = sweep.position(to_index(read(number)), x.shape[sweep.axis]);
    at.insert(at.begin() + static_cast<std::ptrdiff_t>(sweep.axis), position);
    return read(x, at);
  });
}

Buffer unstacked(Graph& graph, const Buffer& stack, const Sweep& sweep) {
  Indices shape = part_of(stack.shape, 1);
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(sweep.axis), stack.shape.front());
  if (sweep.axis == 0 && !sweep.is_reversed) return stack;
  return graph.define(stack.type, shape, [&](const Indices& at) {
    const Index step = sweep.position(at[sweep.axis], stack.shape.front());
    return read(stack, joined({step}, without(at, sweep.axis)));
  });
}

void import_scan(Call& call) {
  Graph& graph = call.graph;
  if (call.opset < 9) fail("its form in opset 8, with a batch, is not supported");
  const Subgraph body = call.subgraph("body");
  const Tensors inputs = call.inputs();
  const std::size_t states =
      inputs.size() - positive(call.integer("num_scan_inputs"), "num_scan_inputs");
  const Tensors scanned = some_of(inputs, states, inputs.size());
  std::vector<Sweep> sweeps;
  std::optional<Index> length;
  for (const Buffer& x : scanned) {
    const Sweep sweep = sweep_of(call, "input", sweeps.size(), x.shape.size());
    length = unify(graph, length.value_or(x.shape[sweep.axis]), x.shape[sweep.axis]);
    sweeps.push_back(sweep);
  }
  LoopDefinition loop{scalar_of(graph, index_value(length.value())), length, truth(true),
                      some_of(inputs, 0, states)};
  loop.trip = [&](Graph& inner, const Buffer& number, Tensors given) {
    for (std::size_t at = 0; at < scanned.size(); ++at) {
      inner.borrow(graph, scanned[at].name);
      given.push_back(slice_of_step(inner, scanned[at], sweeps[at], number));
    }
    const Tensors outputs = body(inner, given);
    return Trip{truth(true), some_of(outputs, 0, states), some_of(outputs, states, outputs.size())};
  };
  const Tensors outputs = add_loop(graph, loop);
  call.ignore("scan_output_axes");
  call.ignore("scan_output_directions");
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    const Buffer& y = outputs[at];
    call.give(at < states
                  ? y
                  : unstacked(graph, y, sweep_of(call, "output", at - states, y.shape.size())));
  }
}

}  // namespace

void add_control(Operators& operators) {
  operators["If"] = import_if;
  operators["Loop"] = import_loop;
  operators["Scan"] = import_scan;
}

}  // namespace dojo::onnx
