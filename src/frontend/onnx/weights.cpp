#include "frontend/onnx/weights.h"

#include <algorithm>
#include <functional>
#include <set>

namespace dojo::onnx {
namespace {

std::vector<std::int64_t> integers_of(const proto::Node& node, const std::string& attribute) {
  const auto found = std::ranges::find(node.attributes, attribute, &proto::Attribute::name);
  return found == node.attributes.end() ? std::vector<std::int64_t>{} : found->integers;
}

void for_each_graph(const proto::Graph& graph,
                    const std::function<void(const proto::Graph&)>& visit) {
  visit(graph);
  for (const proto::Node& node : graph.nodes) {
    for (const proto::Attribute& attribute : node.attributes) {
      if (attribute.graph) for_each_graph(*attribute.graph, visit);
    }
  }
}

bool is_float_matrix(const proto::Tensor& tensor) {
  const std::set<std::int64_t> float_types{1, 10, 11, 16};
  const auto is_unit = [](std::int64_t extent) { return extent == 1; };
  return float_types.contains(tensor.data_type) && tensor.dims.size() >= 2 &&
         std::all_of(tensor.dims.begin() + 2, tensor.dims.end(), is_unit);
}

/// If the node multiplies by its input at `position`: whether that has a row for each input.
std::optional<bool> sums_over_rows(const proto::Node& node, std::size_t position,
                                   std::size_t rank) {
  const auto is_set = [&](const std::string& name, std::int64_t usual) {
    return std::ranges::any_of(integers_of(node, name), [&](auto value) { return value != usual; });
  };
  if (node.op_type == "Conv" && position == 1 && !is_set("group", 1)) return false;
  if ((node.op_type != "MatMul" && node.op_type != "Gemm") || rank != 2 || position > 1)
    return std::nullopt;
  return position == 1 ? !is_set("transB", 0) : is_set("transA", 0);
}

class WeightTracer {
 public:
  explicit WeightTracer(const proto::Graph& graph) {
    for_each_graph(graph, [&](const proto::Graph& inner) {
      for (const proto::ValueInfo& output : inner.outputs) {
        outputs_.insert(output.name);
      }
      for (const proto::Node& node : inner.nodes) {
        for (std::size_t position = 0; position < node.inputs.size(); ++position) {
          readers_[node.inputs[position]].emplace_back(&node, position);
        }
      }
    });
  }

  WeightMatrix trace(const proto::Tensor& tensor) {
    WeightMatrix matrix{&tensor};
    std::vector<std::pair<std::string, bool>> pending{{tensor.name, false}};
    for (std::set<std::string> seen; !pending.empty();) {
      const auto [name, is_turned] = pending.back();
      pending.pop_back();
      if (!seen.insert(name).second) continue;
      matrix.is_shared |= outputs_.contains(name);
      for (const auto& [node, position] : readers_[name]) {
        if (const auto turns = passes_on(*node, tensor)) {
          pending.emplace_back(node->outputs.front(), is_turned != *turns);
        } else {
          note_use(*node, position, is_turned, matrix);
        }
      }
    }
    return matrix;
  }

 private:
  /// If the node's output is the same matrix: whether it is transposed.
  static std::optional<bool> passes_on(const proto::Node& node, const proto::Tensor& tensor) {
    if (!node.domain.empty() || node.outputs.empty()) return std::nullopt;
    if (node.op_type == "Identity" || node.op_type == "Cast") return false;
    if (node.op_type != "Transpose" || tensor.dims.size() != 2) return std::nullopt;
    return integers_of(node, "perm") != std::vector<std::int64_t>{0, 1};
  }

  static void note_use(const proto::Node& node, std::size_t position, bool is_turned,
                       WeightMatrix& matrix) {
    const auto over_rows = node.domain.empty()
                               ? sums_over_rows(node, position, matrix.tensor->dims.size())
                               : std::nullopt;
    if (!over_rows) {
      matrix.is_shared |= node.op_type != "Shape" && node.op_type != "Size";
      return;
    }
    if (matrix.nodes.empty()) matrix.is_transposed = *over_rows != is_turned;
    matrix.nodes.push_back(node.name);
  }

  std::set<std::string> outputs_;
  std::map<std::string, std::vector<std::pair<const proto::Node*, std::size_t>>> readers_;
};

}  // namespace

std::vector<WeightMatrix> weight_matrices(const proto::ModelProto& model) {
  WeightTracer tracer(model.graph);
  std::vector<WeightMatrix> matrices;
  for (const proto::Tensor& tensor : model.graph.initializers) {
    if (!is_float_matrix(tensor)) continue;
    if (WeightMatrix matrix = tracer.trace(tensor); !matrix.nodes.empty())
      matrices.push_back(std::move(matrix));
  }
  return matrices;
}

bool has_nested_external_data(const proto::ModelProto& model) {
  bool found = false;
  const auto look = [&](const proto::Graph& graph) {
    if (&graph != &model.graph)
      found |= std::ranges::any_of(graph.initializers, &proto::Tensor::is_external);
    for (const proto::Node& node : graph.nodes) {
      for (const proto::Attribute& attribute : node.attributes) {
        found |= attribute.tensor && attribute.tensor->is_external;
      }
    }
  };
  for_each_graph(model.graph, look);
  for (const proto::Function& function : model.functions) {
    for_each_graph(function.body, look);
  }
  return found;
}

}  // namespace dojo::onnx
