#include "frontend/onnx/order.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "support/error.h"
#include "support/text.h"

namespace dojo::onnx {
namespace {

void add_values_read(const proto::Node& node, std::vector<std::string>& names) {
  names.insert(names.end(), node.inputs.begin(), node.inputs.end());
  for (const proto::Attribute& attribute : node.attributes) {
    if (!attribute.graph) continue;
    std::ranges::move(outer_values_of(*attribute.graph), std::back_inserter(names));
  }
}

std::map<std::string, const proto::Node*> writers_in(const proto::Graph& graph) {
  std::map<std::string, const proto::Node*> writers;
  for (const proto::Node& node : graph.nodes) {
    for (const std::string& output : node.outputs) {
      if (output.empty() || writers.emplace(output, &node).second) continue;
      fail("the value {} is written twice, the second time by node {}", in_quotes(output),
           in_quotes(name_of(node)));
    }
  }
  return writers;
}

}  // namespace

std::vector<std::string> outer_values_of(const proto::Graph& graph) {
  std::vector<std::string> names;
  std::set<std::string> own;
  for (const proto::Node& node : graph.nodes) {
    add_values_read(node, names);
    own.insert(node.outputs.begin(), node.outputs.end());
  }
  for (const proto::ValueInfo& output : graph.outputs) {
    names.push_back(output.name);
  }
  for (const proto::ValueInfo& input : graph.inputs) {
    own.insert(input.name);
  }
  for (const proto::Tensor& initializer : graph.initializers) {
    own.insert(initializer.name);
  }
  std::erase_if(names, [&](const std::string& name) { return own.contains(name); });
  return names;
}

std::map<std::string, bool> inputs_of_one_branch(const proto::Graph& graph,
                                                 const std::string& flag) {
  std::map<std::string, int> branches;
  std::vector<std::string> always;
  for (const proto::Node& node : graph.nodes) {
    if (node.op_type != "If" || node.inputs != std::vector{flag}) {
      add_values_read(node, always);
      continue;
    }
    for (const proto::Attribute& attribute : node.attributes) {
      if (!attribute.graph) continue;
      for (const std::string& value : outer_values_of(*attribute.graph)) {
        branches[value] |= attribute.name == "then_branch" ? 1 : 2;
      }
    }
  }
  std::map<std::string, bool> inputs;
  for (const proto::ValueInfo& input : graph.inputs) {
    const int readers = branches[input.name];
    if (readers == 1 || readers == 2) inputs[input.name] = readers == 1;
  }
  for (const std::string& value : always) {
    inputs.erase(value);
  }
  for (const proto::ValueInfo& output : graph.outputs) {
    inputs.erase(output.name);
  }
  return inputs;
}

std::string name_of(const proto::Node& node) {
  return !node.name.empty() || node.outputs.empty() ? node.name : node.outputs.front();
}

std::vector<const proto::Node*> needed_nodes(const proto::Graph& graph) {
  struct Visit {
    const proto::Node* node;
    bool is_leaving;
  };
  const auto writers = writers_in(graph);
  std::vector<Visit> stack;
  const auto push_writer = [&](const std::string& value) {
    if (const auto writer = writers.find(value); writer != writers.end())
      stack.push_back({writer->second, false});
  };
  for (const proto::ValueInfo& output : graph.outputs | std::views::reverse) {
    push_writer(output.name);
  }

  std::vector<const proto::Node*> order;
  std::map<const proto::Node*, bool> is_finished;
  while (!stack.empty()) {
    const Visit visit = stack.back();
    stack.pop_back();
    const auto [entry, is_new] = is_finished.emplace(visit.node, false);
    if (visit.is_leaving) {
      entry->second = true;
      order.push_back(visit.node);
    } else if (is_new) {
      stack.push_back({visit.node, true});
      std::vector<std::string> values;
      add_values_read(*visit.node, values);
      for (const std::string& value : values | std::views::reverse) {
        push_writer(value);
      }
    } else if (!entry->second) {
      fail("the graph has a cycle: node {} depends on its own output",
           in_quotes(name_of(*visit.node)));
    }
  }
  return order;
}

}  // namespace dojo::onnx
