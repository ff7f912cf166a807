#include "core/graph/plan.h"

#include "core/analysis/found_sizes.h"
#include "core/graph/constants.h"
#include "core/graph/data_sizes.h"
#include "core/graph/passes.h"
#include "core/graph/simplify.h"
#include "core/graph/single.h"
#include "core/graph/steps.h"

namespace dojo::graph {
namespace {

/// Reads through the tensors that have become trivial since their readers were defined.
void refresh(Graph& graph) {
  for (const std::string& name : graph.live_tensors()) {
    Node& node = graph.node(name);
    if (const auto* formula = node.as<Formula>()) graph.redefine(name, Expr(formula->value));
    if (auto* procedure = std::get_if<Procedure>(&node.definition)) {
      procedure->body = simplify(graph, procedure->body, graph.facts());
    }
  }
}

/// Sees to it that some step writes each output and outcome, and no step two of them.
void separate_results(Graph& graph) {
  Names claimed;
  const auto claim = [&](std::string& tensor) {
    const Node& storage = graph.node(graph.storage_of(tensor));
    const bool is_computed = !storage.is_constant && !storage.as<Given>();
    // Room for the largest view may be too little for the largest tensor behind it.
    const bool may_overflow =
        graph.node(tensor).as<View>() != nullptr && has_found_size(graph, storage.buffer.shape);
    if (is_computed && !may_overflow && claimed.insert(storage.buffer.name).second) return;
    tensor = graph.copy_of(graph.node(tensor).buffer).name;
  };
  for (Port& input : graph.inputs) {
    if (!input.outcome.empty()) claim(input.outcome);
  }
  for (Port& output : graph.outputs) {
    claim(output.tensor);
  }
}

void simplify_for_speed(Graph& graph) {
  refresh(graph);
  compute_in_outputs(graph);
  refresh(graph);
  separate_results(graph);
  keep_products_narrow(graph);
  bare_products(graph);
  inline_formulas(graph);
  if (graph.folds_constants) extract_constants(graph);
}

void play_expert(GraphPlayer& player) {
  choose_layouts(player);
  choose_fusions(player);
}

void replay(GraphPlayer& player, const std::vector<GraphMove>& moves) {
  for (const auto& [move, location] : moves) {
    try {
      player.play(move);
    } catch (const Refusal& refusal) {
      throw SourceError(refusal.what(), location);
    }
  }
}

}  // namespace

Program interface_of(const Graph& graph, const std::string& name) {
  Program interface{.name = name,
                    .sizes = graph.sizes(),
                    .requirements = graph.requirements(),
                    .strict = graph.strict};
  std::erase_if(interface.requirements, [&](const Expr& condition) {
    return depends_on_found(variables_of(condition), graph.found_sizes());
  });
  Names taken(graph.sizes().begin(), graph.sizes().end());
  const auto add = [&](const Port& port, Role role) {
    const Buffer& tensor = graph.node(port.tensor).buffer;
    interface.parameters.push_back(
        {{claim_name(port.name, taken), tensor.type, largest_shape(graph, tensor.shape)}, role});
  };
  for (const Port& input : graph.inputs) {
    add(input, input.outcome.empty() ? Role::Input : Role::InOut);
  }
  for (const Port& output : graph.outputs) {
    add(output, Role::Result);
  }
  return interface;
}

void simplify_graph(Graph& graph) {
  refresh(graph);
  separate_results(graph);
  inline_formulas(graph);
}

ExecutionPlan plan_model(Graph graph, const Program& interface, const Sizes& typical,
                         const std::vector<GraphMove>& moves) {
  simplify_for_speed(graph);
  fold_constants(graph);
  refresh(graph);
  GraphPlayer player(graph);
  if (moves.empty()) play_expert(player);
  replay(player, moves);
  const auto plan_body = [&](const Graph& body) { return plan_model(body, {}, typical); };
  ExecutionPlan plan =
      plan_steps(graph, interface, player.groups(), {Memory::Reused, typical, plan_body});
  for (const std::string& size : graph.appended_sizes) {
    add_steps_for_one(plan, size);
  }
  return plan;
}

Schedule moves_to_play(Graph graph, const std::vector<GraphMove>& moves) {
  simplify_for_speed(graph);
  refresh(graph);
  GraphPlayer player(graph);
  if (moves.empty()) play_expert(player);
  replay(player, moves);
  return player.schedule();
}

ExecutionPlan plan_plainly(Graph graph, const Program& interface, const Sizes& typical) {
  simplify_graph(graph);
  GraphPlayer player(graph);
  choose_fusions(player);
  const auto plan_body = [&](const Graph& body) { return plan_plainly(body, {}, typical); };
  return plan_steps(graph, interface, player.groups(), {Memory::Reused, typical, plan_body});
}

ExecutionPlan plan_unoptimised(Graph graph, const Program& interface) {
  separate_results(graph);
  const auto plan_body = [](const Graph& body) { return plan_unoptimised(body, {}); };
  return plan_steps(graph, interface, GraphPlayer(graph).groups(),
                    {Memory::Separate, {}, plan_body});
}

}  // namespace dojo::graph
