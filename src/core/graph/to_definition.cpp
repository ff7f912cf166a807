#include <algorithm>

#include "core/analysis/finalise.h"
#include "core/graph/data_sizes.h"
#include "core/graph/definition.h"
#include "core/graph/kernel.h"
#include "core/graph/passes.h"
#include "core/graph/plan.h"
#include "core/graph/structure.h"
#include "core/ir/print.h"
#include "core/ir/spelling.h"
#include "core/model/names.h"
#include "support/text.h"

namespace dojo::graph {
namespace {

/// A constant with more elements is a weight, if the model may have any.
constexpr std::int64_t kLongestTable = 16;
/// Each takes about ten bytes of a file that may have 4 MiB.
constexpr std::int64_t kLongestNeededTable = 100'000;

class Describer {
 public:
  Describer(const Graph& graph, const std::string& name, bool is_self_contained)
      : graph_(graph), is_self_contained_(is_self_contained) {
    const Program interface = interface_of(graph, name);
    std::map<std::string, std::string> names;
    for (const std::string& size : interface.sizes) {
      sizes_[size] = Index::variable(names[size] = pool_.take(as_identifier(size)));
    }
    for (const Parameter& parameter : interface.parameters) {
      names[parameter.buffer.name] = pool_.take(as_identifier(parameter.buffer.name));
    }
    entry_.interface = renamed_interface(interface, names);
    for (std::size_t at = 0; at < graph.inputs.size(); ++at) {
      tensors_[graph.inputs[at].tensor] = entry_.interface.parameters[at].buffer;
    }
    model_.definition.name = name;
  }

  BoundModel run(const std::vector<Group>& groups) {
    for (const Group& group : groups) {
      add_group(group);
    }
    std::vector<Parameter>& parameters = entry_.interface.parameters;
    auto parameter = parameters.begin();
    for (const Port& input : graph_.inputs) {
      if (!input.outcome.empty()) give(parameter->buffer, input.outcome);
      ++parameter;
    }
    for (const Port& output : graph_.outputs) {
      give((parameter++)->buffer, output.tensor);
    }
    parameters.insert(parameters.begin() + std::ssize(graph_.inputs), weights_.begin(),
                      weights_.end());
    model_.definition.entries = {entry_};
    return model_;
  }

 private:
  void give(const Buffer& output, const std::string& tensor) {
    const std::string source = holder_of(tensor).name;
    if (source != output.name) entry_.body.push_back({Reshape{output, source}});
  }

  void add_group(const Group& group) {
    const Node& result = graph_.node(group.back());
    const auto* procedure = result.as<Procedure>();
    const bool appends = procedure != nullptr && procedure->appends;
    const Kernel kernel = make_kernel(graph_, group, appends);
    KernelCall call{.kernel = name_of(kernel.program)};
    auto tensor = kernel.tensors.begin();
    for (const Parameter& parameter : kernel.program.parameters) {
      if (parameter.role == Role::Size) {
        const Index size = sizes_.at(kernel.sizes[call.sizes.size()]);
        call.sizes[parameter.buffer.name] = size;
      } else if (parameter.role == Role::Input) {
        call.arguments.emplace_back(seen_as(*tensor++, sized(parameter.buffer, call.sizes)));
      } else if (parameter.role == Role::InOut) {
        call.arguments.emplace_back((tensors_[group.back()] = holder_of(procedure->start)).name);
      } else {
        Buffer& buffer = tensors_[group.back()] = sized(parameter.buffer, call.sizes);
        call.results = {buffer.name =
                            pool_.take(as_identifier(result.layer.substr(0, kLongestName)))};
      }
    }
    entry_.body.push_back({call});
  }

  std::string name_of(Program kernel) {
    for (Parameter& parameter : kernel.parameters) {
      parameter.is_constant = false;
    }
    std::vector<Program>& kernels = model_.definition.kernels;
    const auto [known, is_new] =
        kernel_names_.emplace(to_text(kernel), fmt::format("k{}", kernels.size()));
    kernel.name = known->second;
    if (is_new) kernels.push_back(finalise(kernel));
    return known->second;
  }

  /// A name for the tensor in the shape that a kernel wants.
  std::string seen_as(const std::string& tensor, Buffer wanted) {
    const Buffer holder = holder_of(tensor);
    if (holder.shape == wanted.shape) return holder.name;
    const auto [known, is_new] = views_.try_emplace({graph_.storage_of(tensor), wanted.shape});
    if (!is_new) return known->second;
    known->second = wanted.name = pool_.take(holder.name);
    entry_.body.push_back({Reshape{wanted, holder.name}});
    return wanted.name;
  }

  Buffer holder_of(const std::string& tensor) {
    const Node& node = graph_.node(graph_.storage_of(tensor));
    if (!tensors_.contains(node.buffer.name)) tensors_[node.buffer.name] = add_constant(node);
    return tensors_.at(node.buffer.name);
  }

  Buffer add_constant(const Node& node) {
    const Array& data = node.as<Stored>()->data;
    Buffer buffer = node.buffer;
    buffer.name = pool_.take(
        as_identifier(node.label.empty() ? "constant" : node.label.substr(0, kLongestName)));
    if (!is_self_contained_ && data.count() > kLongestTable) {
      weights_.push_back({.buffer = buffer, .is_constant = true});
      model_.weights[buffer.name] = data;
      return buffer;
    }
    if (data.count() > kLongestNeededTable) {
      fail(
          "layer {} has a constant of {} elements that is not an initializer, and a model's text "
          "can hold only {}",
          in_quotes(node.layer), data.count(), kLongestNeededTable);
    }
    Table table{buffer};
    const Type type = compute_type(data.type());
    for (std::int64_t at = 0; at < data.count(); ++at) {
      table.values.push_back(is_float(type) ? real_constant(data.real(at), type)
                                            : integer_constant(data.integer(at), type));
    }
    entry_.body.push_back({table});
    return buffer;
  }

  static constexpr std::size_t kLongestName = 200;

  const Graph& graph_;
  bool is_self_contained_;
  BoundModel model_;
  ModelEntry entry_;
  std::vector<Parameter> weights_;
  NamePool pool_;
  Substitution sizes_;
  /// By the graph's names.
  Buffers tensors_;
  std::map<std::pair<std::string, Indices>, std::string> views_;
  std::map<std::string, std::string> kernel_names_;
};

}  // namespace

BoundModel describe(Graph graph, const std::string& name, const Describing& describing) {
  require_static(graph, "be written in the notation, or differentiated");
  graph.folds_constants = false;
  for (const std::string& tensor : graph.live_tensors()) {
    Node& node = graph.node(tensor);
    node.is_constant = node.as<Stored>() != nullptr;
    if (describing.is_for_gradient && heavy_reduction(node)) graph.kept.insert(tensor);
  }
  simplify_graph(graph);
  GraphPlayer player(graph);
  if (describing.is_for_gradient) choose_fusions(player);
  return Describer(graph, name, describing.is_self_contained).run(player.groups());
}

}  // namespace dojo::graph
