// The numbers are those of the fields in onnx.proto.
#include "frontend/onnx/editor.h"

#include <algorithm>
#include <utility>

#include "frontend/onnx/fields.h"
#include "frontend/onnx/weights.h"
#include "support/error.h"

namespace dojo::onnx {
namespace {

using proto::add_field;

/// The first that has tensors of 4 bits, and the opset that goes with it.
constexpr std::int64_t kIrWithNibbles = 10;
constexpr std::int64_t kOpsetWithNibbles = 21;
constexpr std::int64_t kIrOfOpset13 = 7;

void add_attributes(std::string& node, const IntegerAttributes& attributes) {
  constexpr std::int64_t kInteger = 2;
  for (const auto& [name, value] : attributes) {
    std::string attribute;
    add_field(attribute, 1, name);
    add_field(attribute, 3, value);
    add_field(attribute, 20, kInteger);
    add_field(node, 5, attribute);
  }
}

void add_new_node(std::string& graph, const NewNode& node) {
  std::string message;
  for (const std::string& input : node.inputs) {
    add_field(message, 1, input);
  }
  add_field(message, 2, node.output);
  add_field(message, 3, node.output + '_' + node.op_type);
  add_field(message, 4, node.op_type);
  add_attributes(message, node.attributes);
  add_field(graph, 1, message);
}

void add_tensor(std::string& graph, const std::string& name, const Array& elements) {
  std::string message;
  for (const std::int64_t extent : elements.shape()) {
    add_field(message, 1, extent);
  }
  add_field(message, 2, number_of_type(elements.type()));
  add_field(message, 8, name);
  add_field(message, 9, elements.view());
  add_field(graph, 5, message);
}

}  // namespace

ModelEditor::ModelEditor(File& file) : file_(&file) {
  const proto::Graph& graph = file.model().graph;
  for (const proto::Node& node : graph.nodes) {
    names_.insert(node.outputs.begin(), node.outputs.end());
  }
  for (const proto::Tensor& tensor : graph.initializers) {
    names_.insert(tensor.name);
  }
  for (const proto::ValueInfo& input : graph.inputs) {
    names_.insert(input.name);
  }
}

std::string ModelEditor::fresh_name(const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; !names_.insert(name).second; ++number) {
    name = fmt::format("{}_{}", wanted, number);
  }
  return name;
}

NodeEdit& ModelEditor::edit(const proto::Node& node) {
  return edits_.try_emplace(&node, NodeEdit{node.inputs, node.outputs}).first->second;
}

std::string ModelEditor::add_initializer(const std::string& wanted, const Array& elements) {
  return initializers_.emplace_back(fresh_name(wanted), elements).first;
}

void ModelEditor::replace_initializer(NewNode node) { replaced_[node.output] = std::move(node); }

std::string ModelEditor::bytes(bool embeds_data) const {
  if (embeds_data && has_nested_external_data(original()))
    fail("a node or an inner graph has external data, which cannot be carried over");
  std::string message;
  bool has_graph = false;
  proto::for_each_field(file_->bytes(), [&](const proto::Field& field) {
    if (field.tag == 7) {
      if (std::exchange(has_graph, true)) fail("its graph is in several parts");
      add_field(message, 7, graph_bytes(field.bytes, embeds_data));
    } else if (field.tag == 1) {
      const std::int64_t needed = opset_ >= kOpsetWithNibbles ? kIrWithNibbles : kIrOfOpset13;
      add_field(message, 1, std::max(field.integer(), needed));
    } else if (field.tag == 8 && opset_ != 0 &&
               proto::domain_of(proto::field_of(field.bytes, 1)).empty()) {
      std::string opset;
      add_field(opset, 2, opset_);
      add_field(message, 8, opset);
    } else {
      message += field.whole;
    }
  });
  return message;
}

std::string ModelEditor::graph_bytes(std::string_view original, bool embeds_data) const {
  std::string graph;
  for (const auto& [name, node] : replaced_) {
    add_new_node(graph, node);
  }
  auto node = file_->model().graph.nodes.begin();
  auto initializer = file_->model().graph.initializers.begin();
  proto::for_each_field(original, [&](const proto::Field& field) {
    if (field.tag == 1) return add_nodes(graph, field.bytes, *node++);
    if (field.tag == 5) {
      const proto::Tensor& tensor = *initializer++;
      if (replaced_.contains(tensor.name)) return;
      if (tensor.is_external && embeds_data)
        return add_tensor(graph, tensor.name, file_->elements(tensor));
    }
    const bool is_gone =
        field.tag == 11 && replaced_.contains(proto::field_of(field.bytes, 1).text());
    if (!is_gone) graph += field.whole;
  });
  for (const auto& [name, elements] : initializers_) {
    add_tensor(graph, name, elements);
  }
  for (const std::string& name : outputs_) {
    std::string output;
    add_field(output, 1, name);
    add_field(graph, 12, output);
  }
  return graph;
}

void ModelEditor::add_nodes(std::string& graph, std::string_view original,
                            const proto::Node& node) const {
  const auto found = edits_.find(&node);
  if (found == edits_.end()) return add_field(graph, 1, original);
  const NodeEdit& edit = found->second;
  std::string message;
  for (const std::string& input : edit.inputs) {
    add_field(message, 1, input);
  }
  for (const std::string& output : edit.outputs) {
    add_field(message, 2, output);
  }
  proto::for_each_field(original, [&](const proto::Field& field) {
    const std::string attribute = field.tag == 5 ? proto::field_of(field.bytes, 1).text() : "";
    if (field.tag > 2 && !edit.dropped_attributes.contains(attribute) &&
        !edit.attributes.contains(attribute)) {
      message += field.whole;
    }
  });
  add_attributes(message, edit.attributes);
  for (const NewNode& added : edit.before) {
    add_new_node(graph, added);
  }
  add_field(graph, 1, message);
  for (const NewNode& added : edit.after) {
    add_new_node(graph, added);
  }
}

}  // namespace dojo::onnx
