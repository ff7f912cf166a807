#include "core/graph/plan.h"

#include <algorithm>

#include "core/graph/constants.h"
#include "core/graph/kernel.h"
#include "core/graph/memory.h"
#include "core/graph/passes.h"
#include "core/graph/simplify.h"
#include "core/graph/single.h"
#include "core/graph/structure.h"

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
    if (is_computed && claimed.insert(storage.buffer.name).second) return;
    tensor = graph.copy_of(graph.node(tensor).buffer).name;
  };
  for (Port& input : graph.inputs) {
    if (!input.outcome.empty()) claim(input.outcome);
  }
  for (Port& output : graph.outputs) {
    claim(output.tensor);
  }
}

class Planner {
 public:
  Planner(Graph& graph, const std::string& name) : graph_(graph), groups_(group_tensors(graph)) {
    model_.interface = interface_of(graph, name);
    for (std::size_t step = 0; step < groups_.size(); ++step) {
      for (const std::string& member : groups_[step]) {
        for (const std::string& source : sources_of(graph.node(member))) {
          last_read_[graph.storage_of(source)] = step;
        }
      }
    }
  }

  ExecutionPlan run(const Sizes& typical) {
    place_arguments();
    for (const Group& group : groups_) {
      add_step(group);
    }
    const MemoryPlan memory = plan_memory(lifetimes_, typical);
    model_.slots = memory.slot_bytes;
    for (Step& step : model_.steps) {
      for (Place& place : step.arrays) {
        if (place.kind == Place::Kind::Slot) place.number = memory.slots[place.number];
      }
    }
    return model_;
  }

 private:
  void place_arguments() {
    std::size_t number = 0;
    for (const Port& input : graph_.inputs) {
      const Place place{Place::Kind::Argument, number++};
      places_[input.tensor] = place;
      if (input.outcome.empty()) continue;
      std::string outcome = input.outcome;
      if (can_update(input)) {
        in_place_.insert(outcome);
      } else {
        // The input is overwritten only when nothing is left to read it.
        outcome = copy_after_all(outcome);
      }
      places_[outcome] = place;
    }
    for (const Port& output : graph_.outputs) {
      places_[graph_.storage_of(output.tensor)] = {Place::Kind::Argument, number++};
    }
  }

  bool can_update(const Port& input) const {
    const auto* procedure = graph_.node(input.outcome).as<Procedure>();
    if (!procedure || procedure->start != input.tensor) return false;
    const auto is_input = [&](const std::string& source) {
      return graph_.find(source) != nullptr && graph_.storage_of(source) == input.tensor;
    };
    return procedure->appends || (groups_[last_read_.at(input.tensor)].back() == input.outcome &&
                                  std::ranges::none_of(buffers_read(procedure->body), is_input));
  }

  std::string copy_after_all(const std::string& tensor) {
    const Node& source = graph_.node(tensor);
    graph_.start_layer(source.layer);
    Node& copy = graph_.node(graph_.add_given(source.buffer.type, source.buffer.shape).name);
    copy.definition = Formula{read(source.buffer, indices_of(axes_of(source.buffer.shape)))};
    groups_.push_back({copy.buffer.name});
    return copy.buffer.name;
  }

  void add_step(const Group& group) {
    const Node& result = graph_.node(group.back());
    if (std::ranges::count(result.buffer.shape, Index(0)) > 0) return;
    const Kernel kernel = make_kernel(graph_, group, in_place_.contains(group.back()));
    const auto known = std::ranges::find(model_.kernels, kernel.program);
    Step step{static_cast<std::size_t>(known - model_.kernels.begin()),
              {},
              kernel.sizes,
              layer_of(group)};
    if (known == model_.kernels.end()) model_.kernels.push_back(kernel.program);
    for (const std::string& tensor : kernel.tensors) {
      step.arrays.push_back(place_of(graph_.node(graph_.storage_of(tensor))));
    }
    model_.steps.push_back(step);
  }

  /// A member that may meet a bad index stands for the group, or else the first that reduces.
  std::string layer_of(const Group& group) const {
    for (const std::string& member : group) {
      if (gathers(graph_.node(member))) return graph_.node(member).layer;
    }
    for (const std::string& member : group) {
      const Node& node = graph_.node(member);
      if (node.as<Formula>() && has_reduction(node.as<Formula>()->value)) return node.layer;
    }
    return graph_.node(group.back()).layer;
  }

  /// Until memory is planned, a slot's number is that of its lifetime.
  Place place_of(const Node& node) {
    const auto [entry, is_new] = places_.try_emplace(node.buffer.name);
    Place& place = entry->second;
    if (is_new && node.as<Stored>()) {
      place = {Place::Kind::Constant, model_.constants.size()};
      model_.constants.push_back(node.as<Stored>()->data);
    } else if (is_new) {
      place = {Place::Kind::Slot, lifetimes_.size()};
      const Index bytes = product_of(node.buffer.shape) * byte_size(node.buffer.type);
      lifetimes_.push_back({bytes, model_.steps.size()});
    }
    if (place.kind == Place::Kind::Slot) lifetimes_[place.number].last = model_.steps.size();
    return place;
  }

  Graph& graph_;
  std::vector<Group> groups_;
  std::map<std::string, std::size_t> last_read_;
  std::map<std::string, Place> places_;
  Names in_place_;
  std::vector<Lifetime> lifetimes_;
  ExecutionPlan model_;
};

}  // namespace

Program interface_of(const Graph& graph, const std::string& name) {
  Program interface{.name = name,
                    .sizes = graph.sizes(),
                    .requirements = graph.requirements(),
                    .strict = graph.strict};
  Names taken(graph.sizes().begin(), graph.sizes().end());
  const auto add = [&](const Port& port, Role role) {
    const Buffer& tensor = graph.node(port.tensor).buffer;
    interface.parameters.push_back(
        {{claim_name(port.name, taken), tensor.type, tensor.shape}, role});
  };
  for (const Port& input : graph.inputs) {
    add(input, input.outcome.empty() ? Role::Input : Role::InOut);
  }
  for (const Port& output : graph.outputs) {
    add(output, Role::Result);
  }
  return interface;
}

ExecutionPlan plan_plainly(Graph graph, const std::string& name, const Sizes& typical) {
  refresh(graph);
  separate_results(graph);
  inline_formulas(graph);
  return Planner(graph, name).run(typical);
}

ExecutionPlan plan_model(Graph graph, const std::string& name, const Sizes& typical) {
  refresh(graph);
  separate_results(graph);
  bare_products(graph);
  inline_formulas(graph);
  extract_constants(graph);
  fold_constants(graph);
  refresh(graph);
  choose_layouts(graph);
  ExecutionPlan model = Planner(graph, name).run(typical);
  for (const std::string& size : graph.appended_sizes) {
    add_steps_for_one(model, size);
  }
  return model;
}

}  // namespace dojo::graph
