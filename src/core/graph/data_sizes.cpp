#include "core/graph/data_sizes.h"

#include <algorithm>

#include "core/analysis/found_sizes.h"
#include "core/graph/constants.h"
#include "core/graph/tensors.h"
#include "core/ir/implicit.h"
#include "support/text.h"

namespace dojo::graph {
namespace {

Buffer holder_of(Graph& graph, const Expr& value) {
  Buffer holder = graph.define(Type::I64, {1}, [&](const Indices&) { return value; });
  if (graph.node(holder.name).is_constant) materialise(graph, holder.name);
  return holder;
}

std::string error_in_layer(const Graph& graph, std::string_view cause) {
  return fmt::format("{} in the layer {}", cause, graph.layer);
}

}  // namespace

Index find_size(Graph& graph, const Expr& value, const Index& bound) {
  const Buffer holder = holder_of(graph, value);
  const Node& node = graph.node(holder.name);
  if (const auto* stored = node.as<Stored>()) return stored->data.integer(0);
  for (const auto& [tensor, meanings] : graph.findings) {
    if (tensor == holder.name && !meanings.front().size.empty())
      return Index::variable(meanings.front().size);
  }
  const Index size = graph.add_found_size(bound);
  graph.findings.push_back({holder.name, {{.size = *size.as_variable()}}});
  return size;
}

Index find_unbounded_size(Graph& graph, const Expr& value) {
  const Index most = graph.implicit_size(kMaxExtent);
  require_room(graph, value, most);
  return find_size(graph, value, most);
}

void require_of_data(Graph& graph, const Expr& condition, const std::string& error) {
  const Buffer holder = holder_of(graph, choose(condition, index_value(0), index_value(-1)));
  const auto* formula = graph.node(holder.name).as<Formula>();
  const auto* stored = graph.node(holder.name).as<Stored>();
  if (stored && stored->data.integer(0) < 0) fail("{}", error);
  if (stored || is_constant(formula->value, 0)) return;
  if (std::ranges::count(graph.findings, holder.name, &Findings::tensor) > 0) return;
  graph.findings.push_back({holder.name, {{.error = error_in_layer(graph, error)}}});
}

void require_room(Graph& graph, const Expr& value, const Index& most) {
  require_of_data(graph, at_most(cast(Type::I64, value), index_value(most)),
                  std::string(kBeyondMaxExtent));
}

bool has_found_size(const Graph& graph, const Indices& shape) {
  return std::ranges::any_of(shape, [&](const Index& extent) {
    return depends_on_found(variables_of(extent), graph.found_sizes());
  });
}

Indices largest_shape(const Graph& graph, const Indices& shape) {
  Indices largest;
  for (const Index& extent : shape) {
    largest.push_back(largest_extent(extent, graph.found_sizes()));
  }
  return largest;
}

Buffer positions_of_true(Graph& graph, const Buffer& mask) {
  const std::vector<Range> all = graph.new_ranges(mask.shape);
  const Expr is_true = cast(Type::I64, read(mask, indices_of(all)));
  // A count of its own lets equal masks share a size.
  const Index count = find_size(graph, reduce(Reduction::Sum, all, is_true), mask.shape.front());
  const Buffer packed = graph.add_procedure(Type::I64, mask.shape, [&](const Buffer& self) {
    // Each position is written, and is kept only by moving on, so nothing branches.
    const Buffer next{graph.new_name(), Type::I64, {}};
    const Block step{
        set_all({}, element(self, {to_index(read(next))}), index_value(index_of(all.front()))),
        set_all({}, element(next), read(next) + is_true)};
    return Procedure{{declare(next, {}), set_all({}, element(next), index_value(0)),
                      set_all(all, element(self, indices_of(all)), index_value(0)),
                      Stmt::make(Loop{all.front(), {}, step})}};
  });
  return graph.define(Type::I64, {count}, [&](const Indices& at) { return read(packed, at); });
}

void add_shape_outputs(Graph& graph) {
  for (const Port& output : std::vector(graph.outputs)) {
    const Indices shape = graph.node(output.tensor).buffer.shape;
    if (!has_found_size(graph, shape)) continue;
    Exprs extents;
    std::ranges::transform(shape, std::back_inserter(extents), index_value);
    const Indices rank{std::ssize(shape)};
    const Buffer tensor =
        graph.define(Type::I64, rank, [&](const Indices&) { return table_of(extents, rank); });
    graph.outputs.push_back({shape_result_of(output.name), tensor.name});
  }
}

void require_static(const Graph& graph, std::string_view use) {
  const auto refuse = [&](const std::string& tensor) {
    fail("the layer {} branches, loops or takes a shape from data, and such a model cannot {}",
         in_quotes(graph.node(tensor).layer), use);
  };
  if (!graph.findings.empty()) refuse(graph.findings.front().tensor);
  if (graph.found_sizes().empty()) return;
  for (const std::string& tensor : graph.live_tensors()) {
    const auto* invoked = graph.node(tensor).as<Invoked>();
    if (invoked && invoked->invocation->control) refuse(tensor);
  }
}

}  // namespace dojo::graph
