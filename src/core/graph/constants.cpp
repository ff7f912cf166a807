#include "core/graph/constants.h"

#include <algorithm>

#include "core/graph/kernel.h"
#include "core/interpreter/interpret.h"
#include "support/mapping.h"
#include "support/text.h"

namespace dojo::graph {
namespace {

/// The interpreter does this much in the time that the C compiler takes to start.
constexpr double kWorthCompiling = 300'000;

double points_in(const std::vector<Range>& ranges) {
  // The extent of a triangle's inner loop is not known.
  constexpr std::int64_t kGuessedExtent = 64;
  double points = 1;
  for (const Range& range : ranges) {
    points *= static_cast<double>(range.extent().as_constant().value_or(kGuessedExtent));
  }
  return points;
}

double terms_in(const Expr& value) {
  double terms = 1;
  for_each_expr(value, [&](const Expr& part) {
    if (const auto* reduction = part.as<Reduce>()) terms += points_in(reduction->ranges);
  });
  return terms;
}

Array computed(const Graph& graph, const Node& node) {
  const Array result(node.buffer.type, *fixed_shape(node.buffer.shape));
  if (result.count() == 0) return result;
  const Kernel kernel = make_kernel(graph, {node.buffer.name});
  Arguments arguments;
  std::vector<Array> sources;
  for (std::size_t position = 0; position < kernel.tensors.size(); ++position) {
    const Buffer& parameter = kernel.program.parameters[position].buffer;
    const std::string& storage = graph.storage_of(kernel.tensors[position]);
    const Array& data = storage == node.buffer.name
                            ? result
                            : sources.emplace_back(graph.node(storage).as<Stored>()->data);
    arguments.arrays[parameter.name] = aligned(data).reshaped(*fixed_shape(parameter.shape));
  }
  if (work_of(node) < kWorthCompiling || !graph.run_compiled) {
    interpret(kernel.program, arguments);
  } else {
    graph.run_compiled(kernel.program, arguments);
  }
  std::ranges::for_each(sources, drop_pages);
  return result;
}

}  // namespace

double work_of(const Node& node) {
  const double elements = points_in(axes_of(node.buffer.shape));
  if (const auto* formula = node.as<Formula>()) return elements * terms_in(formula->value);
  const auto* procedure = node.as<Procedure>();
  if (!procedure) return 0;
  double work = elements;
  for (const Use& use : uses_in(procedure->body)) {
    work += points_in(use.ranges);
  }
  return work;
}

Array materialise(Graph& graph, const std::string& name) {
  for (const std::string& needed : graph.needed_by({name})) {
    Node& node = graph.node(needed);
    if (node.as<Stored>() || node.as<View>()) continue;
    // What is computed from numbers that stay out of the code stays out too.
    const bool is_opaque = std::ranges::any_of(sources_of(node), [&](const std::string& source) {
      return graph.node(graph.storage_of(source)).as<Stored>()->is_opaque;
    });
    node.definition = Stored{computed(graph, node), is_opaque};
  }
  const Array& data = graph.node(graph.storage_of(name)).as<Stored>()->data;
  return data.reshaped(*fixed_shape(graph.node(name).buffer.shape));
}

void fold_constants(Graph& graph) {
  for (const std::string& name : graph.live_tensors()) {
    if (graph.node(name).is_constant) continue;
    for (const std::string& source : sources_of(graph.node(name))) {
      if (!graph.node(source).is_constant) continue;
      try {
        materialise(graph, source);
      } catch (const Error& error) {
        fail("cannot compute the constant {}: {}", in_quotes(graph.node(source).layer),
             error.what());
      }
    }
  }
}

}  // namespace dojo::graph
