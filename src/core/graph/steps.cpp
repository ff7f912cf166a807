#include "core/graph/steps.h"

#include <algorithm>
#include <utility>

#include "core/analysis/found_sizes.h"
#include "core/graph/data_sizes.h"
#include "core/graph/kernel.h"
#include "core/graph/memory.h"
#include "core/graph/structure.h"
#include "core/ir/print.h"

namespace dojo::graph {
namespace {

/// The first tensor that a whole kernel leaves stands for the call.
std::vector<Group> without_repeated_calls(const Graph& graph, std::vector<Group> groups) {
  std::set<const Invocation*> seen;
  std::vector<Group> distinct;
  for (Group& group : groups) {
    const auto* invoked = graph.node(group.back()).as<Invoked>();
    if (invoked == nullptr || seen.insert(invoked->invocation.get()).second)
      distinct.push_back(std::move(group));
  }
  return distinct;
}

void for_each_place(Step& step, const std::function<void(Place&)>& visit) {
  std::ranges::for_each(step.arrays, visit);
  visit(step.found_at);
}

class StepPlanner {
 public:
  StepPlanner(Graph& graph, const Program& interface, std::vector<Group> groups,
              const Planning& planning)
      : graph_(graph),
        planning_(planning),
        groups_(without_repeated_calls(graph, std::move(groups))),
        reuses_memory_(planning.memory == Memory::Reused),
        plan_{.interface = interface, .found_sizes = graph.found_sizes()} {
    for (std::size_t step = 0; step < groups_.size(); ++step) {
      for (const std::string& member : groups_[step]) {
        for (const std::string& source : sources_of(graph.node(member))) {
          last_read_[graph.storage_of(source)] = step;
        }
      }
    }
    for (const Port& input : graph.inputs) {
      if (!input.outcome.empty()) outcomes_.insert(graph.storage_of(input.outcome));
    }
  }

  ExecutionPlan run() {
    place_arguments();
    for (const Expr& condition : graph_.requirements()) {
      if (graph_.is_inner || depends_on_found(variables_of(condition), graph_.found_sizes()))
        untested_.push_back(condition);
    }
    for (const Findings& found : graph_.findings) {
      for (const Finding& meaning : found.meanings) {
        unknown_sizes_.insert(meaning.size);
      }
    }
    test_requirements(graph_.layer);
    for (std::size_t position = 0; position < groups_.size(); ++position) {
      add_group(position);
    }
    assign_slots();
    return plan_;
  }

 private:
  void add_group(std::size_t position) {
    const Node& result = graph_.node(groups_[position].back());
    const auto* invoked = result.as<Invoked>();
    if (invoked == nullptr) {
      add_step(groups_[position]);
      add_findings(result);
    } else if (invoked->invocation->control) {
      add_control(*invoked->invocation, result.layer);
    } else {
      add_call(*invoked->invocation, position);
    }
  }

  void assign_slots() {
    if (!reuses_memory_) {
      std::ranges::transform(lifetimes_, std::back_inserter(plan_.slots), &Lifetime::bytes);
      return;
    }
    const MemoryPlan memory = plan_memory(lifetimes_, planning_.typical);
    plan_.slots = memory.slot_bytes;
    for (Step& step : plan_.steps) {
      for_each_place(step, [&](Place& place) {
        if (place.kind == Place::Kind::Slot) place.number = memory.slots[place.number];
      });
    }
  }

  /// For the step that has just computed the tensor.
  void add_findings(const Node& tensor) {
    const auto found = std::ranges::find(graph_.findings, tensor.buffer.name, &Findings::tensor);
    if (found == graph_.findings.end()) return;
    set_findings(tensor.buffer.name, found->meanings);
    for (const Finding& meaning : found->meanings) {
      unknown_sizes_.erase(meaning.size);
    }
    test_requirements(tensor.layer);
  }

  void set_findings(const std::string& tensor, const std::vector<Finding>& meanings) {
    plan_.steps.back().findings = meanings;
    plan_.steps.back().found_at = places_.at(tensor);
  }

  /// A call tests the others before its first step. These are tested once their sizes are known.
  void test_requirements(const std::string& layer) {
    std::vector<Expr> values;
    std::vector<Finding> meanings;
    std::erase_if(untested_, [&](const Expr& condition) {
      if (intersects(variables_of(condition), unknown_sizes_)) return false;
      values.push_back(choose(condition, index_value(0), index_value(-1)));
      meanings.push_back({.error = "the sizes do not meet the requirement " + to_text(condition)});
      return true;
    });
    if (values.empty()) return;
    graph_.start_layer(layer);
    Node& tests = graph_.node(graph_.add_given(Type::I64, {std::ssize(values)}).name);
    // Graph::define() would take the requirements for granted.
    tests.definition = Formula{table_of(values, tests.buffer.shape)};
    add_step(Group{tests.buffer.name});
    set_findings(tests.buffer.name, meanings);
  }

  void add_control(const Invocation& call, const std::string& layer) {
    const Control& control = *call.control;
    for (std::size_t at = 0; at < call.left.size(); ++at) {
      if (!call.given[at].empty() && !call.left[at].empty())
        start_as(call.left[at], call.given[at]);
    }
    read_flag(control, layer);
    const std::size_t first = plan_.steps.size();
    for (const Body& body : control.bodies) {
      add_body(body, {control.size, &body == control.bodies.data()});
    }
    if (control.is_loop()) {
      read_flag(control, layer);
      plan_.steps.back().conditions = {{control.size, true}};
      plan_.steps.back().repeats = true;
    }
    // Whatever any of these steps uses must last through them all.
    for (Lifetime& lifetime : lifetimes_) {
      if (lifetime.last >= first) lifetime.last = plan_.steps.size() - 1;
    }
  }

  void read_flag(const Control& control, const std::string& layer) {
    const std::string copy = copy_node(control.flag);
    add_step(Group{copy});
    plan_.steps.back().layer = layer;
    set_findings(copy, {{.size = control.size}});
  }

  void add_body(const Body& body, const StepCondition& condition) {
    const ExecutionPlan inner = planning_.plan_body(body.graph);
    for (const FoundSize& size : inner.found_sizes) {
      if (std::ranges::count(plan_.found_sizes, size.name, &FoundSize::name) == 0)
        plan_.found_sizes.push_back(size);
    }
    std::map<Place, Place> outer_places{{Place{}, Place{}}};
    for (std::size_t number = 0; number < body.tensors.size(); ++number) {
      outer_places[{Place::Kind::Argument, number}] =
          place_of(graph_.node(graph_.storage_of(body.tensors[number])));
    }
    for (std::size_t number = 0; number < inner.constants.size(); ++number) {
      outer_places[{Place::Kind::Constant, number}] = add_constant(inner.constants[number]);
    }
    for (std::size_t number = 0; number < inner.slots.size(); ++number) {
      // The sizes of a call that skips the body need not suit it.
      outer_places[{Place::Kind::Slot, number}] = add_lifetime(max(inner.slots[number], 0));
    }
    for (Step step : inner.steps) {
      step.kernel = number_of(inner.kernels[step.kernel]);
      step.conditions.insert(step.conditions.begin(), condition);
      for_each_place(step, [&](Place& place) { place = outer_places.at(place); });
      plan_.steps.push_back(step);
    }
  }

  void place_arguments() {
    std::size_t number = graph_.inputs.size();
    for (const Port& output : graph_.outputs) {
      places_[graph_.storage_of(output.tensor)] = {Place::Kind::Argument, number++};
    }
    for (number = 0; number < graph_.inputs.size(); ++number) {
      const Port& input = graph_.inputs[number];
      places_[input.tensor] = {Place::Kind::Argument, number};
      if (input.outcome.empty()) continue;
      for (const std::string& tensor : holders_of(input)) {
        places_[tensor] = {Place::Kind::Argument, number};
      }
    }
  }

  /// The tensors that lie where an input that is updated does.
  std::vector<std::string> holders_of(const Port& input) {
    if ((reuses_memory_ || graph_.is_inner) && can_update(input))
      return {*in_place_.insert(input.outcome).first};
    std::vector<std::string> updates;
    std::string tensor = graph_.storage_of(input.outcome);
    while (const auto before = updated_in_place(tensor)) {
      updates.push_back(std::exchange(tensor, *before));
    }
    if (tensor == input.tensor && !updates.empty()) return updates;
    // The input is overwritten only when nothing is left to read it.
    groups_.push_back({copy_node(input.outcome)});
    return groups_.back();
  }

  /// What a whole kernel may overwrite to make this tensor, as nothing needs that any more.
  std::optional<std::string> updated_in_place(const std::string& tensor) const {
    const auto* invoked = graph_.node(tensor).as<Invoked>();
    if (!reuses_memory_ || invoked == nullptr || places_.contains(tensor)) return std::nullopt;
    const Invocation& call = *invoked->invocation;
    if (call.control) return std::nullopt;
    const std::string& given = call.given[std::ranges::find(call.left, tensor) - call.left.begin()];
    if (given.empty()) return std::nullopt;
    const std::string& before = graph_.storage_of(given);
    const auto is_it = [&](const std::string& other) {
      return !other.empty() && graph_.storage_of(other) == before;
    };
    const auto* last_reader = graph_.node(groups_[last_read_.at(before)].back()).as<Invoked>();
    const bool is_free = last_reader != nullptr && last_reader->invocation == invoked->invocation &&
                         std::ranges::count_if(call.given, is_it) == 1 &&
                         !outcomes_.contains(before);
    return is_free ? std::optional(before) : std::nullopt;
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

  std::string copy_node(const std::string& tensor) {
    const Node& source = graph_.node(tensor);
    graph_.start_layer(source.layer);
    Node& copy = graph_.node(graph_.add_given(source.buffer.type, source.buffer.shape).name);
    copy.definition = Formula{read(source.buffer, indices_of(axes_of(source.buffer.shape)))};
    return copy.buffer.name;
  }

  void add_step(const Group& group) {
    const Node& result = graph_.node(group.back());
    if (std::ranges::count(result.buffer.shape, Index(0)) > 0) return;
    const Kernel kernel = make_kernel(graph_, group, in_place_.contains(group.back()));
    add_step(kernel, layer_of(group));
  }

  void add_call(const Invocation& call, std::size_t position) {
    Kernel kernel{call.kernel, {}, call.sizes};
    for (Parameter& parameter : kernel.program.parameters) {
      if (parameter.role == Role::Size) continue;
      const std::string& given = call.given[kernel.tensors.size()];
      const std::string& left = call.left[kernel.tensors.size()];
      parameter.is_constant =
          left.empty() && graph_.node(graph_.storage_of(given)).as<Stored>() != nullptr;
      if (parameter.role == Role::InOut) start_as(left, given);
      kernel.tensors.push_back(left.empty() ? given : left);
    }
    add_step(kernel, graph_.node(groups_[position].back()).layer);
  }

  /// Sees to it that a tensor's memory holds another's elements.
  void start_as(const std::string& tensor, const std::string& start) {
    const Place from = place_of(graph_.node(graph_.storage_of(start)));
    if (from.kind == Place::Kind::Slot && updated_in_place(tensor)) places_[tensor] = from;
    const Place to = place_of(graph_.node(tensor));
    if (to == from) return;
    const std::string copy = copy_node(start);
    places_[copy] = to;
    add_step(Group{copy});
  }

  std::size_t number_of(const Program& kernel) {
    const auto [known, is_new] = numbers_.emplace(to_text(kernel), plan_.kernels.size());
    if (is_new) plan_.kernels.push_back(kernel);
    return known->second;
  }

  void add_step(const Kernel& kernel, const std::string& layer) {
    Step step{number_of(kernel.program), {}, kernel.sizes, layer};
    for (const std::string& tensor : kernel.tensors) {
      step.arrays.push_back(place_of(graph_.node(graph_.storage_of(tensor))));
    }
    plan_.steps.push_back(step);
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
      place = add_constant(node.as<Stored>()->data);
    } else if (is_new) {
      const Index count = product_of(largest_shape(graph_, node.buffer.shape));
      place = add_lifetime(count * byte_size(node.buffer.type));
    }
    if (place.kind == Place::Kind::Slot) lifetimes_[place.number].last = plan_.steps.size();
    return place;
  }

  Place add_constant(const Array& data) {
    plan_.constants.push_back(data);
    return {Place::Kind::Constant, plan_.constants.size() - 1};
  }

  Place add_lifetime(const Index& bytes) {
    lifetimes_.push_back({bytes, plan_.steps.size(), plan_.steps.size()});
    return {Place::Kind::Slot, lifetimes_.size() - 1};
  }

  Graph& graph_;
  const Planning& planning_;
  std::vector<Group> groups_;
  bool reuses_memory_;
  ExecutionPlan plan_;
  /// Of the kernels, by their texts.
  std::map<std::string, std::size_t> numbers_;
  Names outcomes_;
  std::map<std::string, std::size_t> last_read_;
  std::map<std::string, Place> places_;
  Names in_place_;
  std::vector<Lifetime> lifetimes_;
  std::vector<Expr> untested_;
  /// The sizes that later steps will find.
  Names unknown_sizes_;
};

}  // namespace

ExecutionPlan plan_steps(Graph& graph, const Program& interface, std::vector<Group> groups,
                         const Planning& planning) {
  return StepPlanner(graph, interface, std::move(groups), planning).run();
}

}  // namespace dojo::graph
