#include "core/graph/in_place.h"

#include <algorithm>
#include <ranges>

#include "core/graph/simplify.h"
#include "support/text.h"

namespace dojo::graph {
namespace {

std::vector<Port>::iterator port_named(std::vector<Port>& ports, const std::string& name,
                                       const char* kind) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  if (found != ports.end()) return found;
  std::vector<std::string> first;
  for (const Port& port : ports | std::views::take(4)) {
    first.push_back(in_quotes(port.name));
  }
  fail("--inout INPUT=OUTPUT names {0}, but the model has no such {1}; its first {1}s are {2}",
       in_quotes(name), kind, listed(first));
}

/// The dimension along which `present` is `past` and then something else.
std::optional<std::size_t> growing_dimension(const Graph& graph, const Buffer& past,
                                             const Node& present) {
  const auto* formula = present.as<Formula>();
  const Apply* choice = formula ? as_op(formula->value, Op::Select) : nullptr;
  if (!choice || past.shape.size() != present.buffer.shape.size()) return std::nullopt;
  const Expr whole = read(past, indices_of(axes_of(past.shape)));
  if (choice->operands[1] != simplify(graph, whole, graph.facts())) return std::nullopt;
  for (std::size_t dimension = 0; dimension < past.shape.size(); ++dimension) {
    if (choice->operands[0] == below(axis(dimension), past.shape[dimension])) return dimension;
  }
  return std::nullopt;
}

void append_in_place(Graph& graph, Port& input, const Buffer& present, std::size_t dimension,
                     const Index& capacity) {
  const Buffer past = graph.node(input.tensor).buffer;
  const Expr appended = graph.node(present.name).as<Formula>()->value.as<Apply>()->operands[2];
  Indices shape = past.shape;
  shape[dimension] = capacity;
  graph.require(not_above(present.shape[dimension], shape[dimension]));

  graph.start_layer(graph.node(present.name).layer);
  const Buffer cache = graph.add_given(past.type, shape);
  const Buffer grown = graph.add_procedure(past.type, shape, [&](const Buffer& self) {
    std::vector<Range> axes = axes_of(present.shape);
    axes[dimension].start = past.shape[dimension];
    const Assign write{"", axes, element(self, indices_of(axes)), std::nullopt, appended};
    return Procedure{{Stmt::make(write)}, cache.name, /*appends=*/true};
  });
  const Indices at = indices_of(axes_of(shape));
  graph.redefine(past.name, read(cache, at));
  graph.redefine(present.name, read(grown, at));
  input.tensor = cache.name;
  input.outcome = grown.name;
  const Index appended_length = present.shape[dimension] - past.shape[dimension];
  if (const std::string* size = appended_length.as_variable()) graph.appended_sizes.insert(*size);
}

}  // namespace

void update_in_place(Graph& graph, const std::string& input_name, const std::string& output_name,
                     std::optional<std::int64_t> fixed_capacity) {
  Port& input = *port_named(graph.inputs, input_name, "input");
  const auto output = port_named(graph.outputs, output_name, "output");
  const Buffer past = graph.node(input.tensor).buffer;
  const Buffer present = graph.node(output->tensor).buffer;
  graph.outputs.erase(output);
  const auto dimension = growing_dimension(graph, past, graph.node(present.name));
  if (past.type == present.type && past.shape == present.shape) {
    input.outcome = present.name;
  } else if (past.type == present.type && dimension) {
    append_in_place(graph, input, present, *dimension,
                    fixed_capacity ? Index(*fixed_capacity) : graph.add_size(kCapacity));
  } else {
    fail(
        "cannot keep {} ({}{}) in {} ({}{}): it must have the same type and shape, or be that "
        "input with more concatenated to it",
        in_quotes(output_name), type_name(present.type), shape_text(present.shape),
        in_quotes(input_name), type_name(past.type), shape_text(past.shape));
  }
}

}  // namespace dojo::graph
