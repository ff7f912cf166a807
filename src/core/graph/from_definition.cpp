#include <algorithm>

#include "core/graph/calls.h"
#include "core/graph/definition.h"
#include "core/ir/match.h"

namespace dojo::graph {
namespace {

Array array_of(const Table& table) {
  const Array array(table.result.type, *fixed_shape(table.result.shape));
  for (std::int64_t at = 0; at < array.count(); ++at) {
    const Constant& value = *table.values[at].as<Constant>();
    if (is_float(array.type())) {
      array.set_real(at, value.real);
    } else {
      array.set_integer(at, value.integer);
    }
  }
  return array;
}

class EntryReader {
 public:
  EntryReader(const ModelDefinition& model, Graph& graph) : model_(model), graph_(graph) {}

  void begin(const Program& interface, const Weights& weights, const StoredWeights& stored) {
    graph_.strict = graph_.strict || interface.strict;
    for (const std::string& size : interface.all_sizes()) {
      graph_.add_size(size);
    }
    for (const Expr& requirement : interface.requirements) {
      require_of_sizes(graph_, requirement);
    }
    for (const Parameter& parameter : argument_parameters(interface)) {
      const Buffer& buffer = parameter.buffer;
      graph_.start_layer(buffer.name);
      bind(buffer.name, tensor_for(parameter, weights, stored));
      if (parameter.is_constant) {
        graph_.node(tensors_.at(buffer.name).name).is_constant = true;
      } else {
        graph_.inputs.push_back({buffer.name, tensors_.at(buffer.name).name});
      }
    }
  }

  void add(const ModelStmt& stmt) {
    try {
      match(
          stmt.value, [&](const KernelCall& call) { add_kernel_call(call); },
          [&](const Reshape& reshape) { add_reshape(reshape); },
          [&](const Table& table) { bind(table.result.name, graph_.add_stored(array_of(table))); });
    } catch (const Error& error) {
      throw SourceError(error.what(), stmt.location);
    }
  }

  void end(const Program& interface) {
    for (Port& input : graph_.inputs) {
      const std::string& last = tensors_.at(input.name).name;
      if (last != input.tensor) input.outcome = last;
    }
    for (const Parameter& result : result_parameters(interface)) {
      graph_.outputs.push_back({result.buffer.name, tensors_.at(result.buffer.name).name});
    }
  }

 private:
  Buffer tensor_for(const Parameter& parameter, const Weights& weights,
                    const StoredWeights& stored) {
    const Buffer& buffer = parameter.buffer;
    if (parameter.is_constant && weights.contains(buffer.name))
      return graph_.add_stored(weights.at(buffer.name).repacked(buffer.type), /*is_opaque=*/true);
    if (!parameter.is_constant || !stored.contains(buffer.name))
      return graph_.add_given(buffer.type, buffer.shape);
    const StoredWeight& weight = stored.at(buffer.name);
    const auto [entry, is_new] = by_identity_.try_emplace(weight.identity);
    if (is_new) entry->second = add_stored_weight(graph_, weight);
    if (entry->second.shape != buffer.shape)
      fail("{} has the identity of a weight of another shape", buffer.name);
    return entry->second;
  }

  void bind(const std::string& name, const Buffer& tensor) {
    tensors_[name] = tensor;
    std::string& label = graph_.node(tensor.name).label;
    if (label.empty()) label = name;
  }

  void add_reshape(const Reshape& reshape) {
    const Buffer source = tensors_.at(reshape.source);
    graph_.start_layer(reshape.result.name);
    graph_.require(same(product_of(source.shape), product_of(reshape.result.shape)));
    bind(reshape.result.name, graph_.reshape(source, reshape.result.shape));
  }

  void add_kernel_call(const KernelCall& call) {
    graph_.start_layer(!call.label.empty()    ? call.label
                       : call.results.empty() ? call.kernel
                                              : call.results.front());
    const Program& kernel = model_.kernel(call.kernel);
    std::vector<Buffer> arguments;
    std::vector<std::string> written;
    for (const Parameter& parameter : argument_parameters(kernel)) {
      const CallArgument& argument = call.arguments[arguments.size()];
      if (parameter.role == Role::InOut) written.push_back(std::get<std::string>(argument));
      arguments.push_back(match(
          argument, [&](const std::string& name) { return tensors_.at(name); },
          [&](const Expr& number) {
            return define_stored(graph_, parameter.buffer.type, {},
                                 [&](const Indices&) { return number; });
          }));
    }
    written.insert(written.end(), call.results.begin(), call.results.end());
    const std::vector<Buffer> outputs = add_call(graph_, kernel, call.sizes, arguments);
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      bind(written[at], outputs[at]);
    }
  }

  const ModelDefinition& model_;
  Graph& graph_;
  /// What each name stands for by now.
  Buffers tensors_;
  Buffers by_identity_;
};

}  // namespace

EntryGraph graph_of(const ModelDefinition& model, const ModelEntry& entry, const Weights& weights,
                    Graph graph, const StoredWeights& stored) {
  EntryReader reader(model, graph);
  reader.begin(entry.interface, weights, stored);
  for (const ModelStmt& stmt : entry.body) {
    reader.add(stmt);
  }
  reader.end(entry.interface);
  look_up_as_stored(graph);
  Program interface = entry.interface;
  std::erase_if(interface.parameters,
                [](const Parameter& parameter) { return parameter.is_constant; });
  interface.requirements = graph.requirements();
  interface.strict = graph.strict;
  return {std::move(graph), std::move(interface)};
}

}  // namespace dojo::graph
