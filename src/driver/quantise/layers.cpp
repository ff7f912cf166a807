#include "driver/quantise/layers.h"

#include <fnmatch.h>

#include <map>
#include <optional>

#include "frontend/onnx/file.h"
#include "frontend/onnx/upgrade.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::quantise {
namespace {

using onnx::proto::Node;

/// Fewer save next to nothing.
constexpr std::int64_t kFewestWeights = 256;

class LayerFinder {
 public:
  explicit LayerFinder(const onnx::proto::Graph& graph) {
    for (const onnx::proto::Tensor& tensor : graph.initializers) {
      initializers_[tensor.name] = &tensor;
    }
    for (const Node& node : graph.nodes) {
      for (const std::string& input : node.inputs) {
        ++readers_[input];
      }
      if (node.op_type == "Transpose" && node.domain.empty())
        transposes_[node.outputs.at(0)] = &node;
    }
  }

  std::optional<Layer> layer_at(const Node& node) const {
    const bool is_convolution = node.op_type == "Conv";
    const bool is_product = is_convolution || node.op_type == "Gemm" || node.op_type == "MatMul";
    if (!is_product || !node.domain.empty()) return std::nullopt;
    const auto turned = transposes_.find(node.inputs.at(1));
    const Node* transpose = turned == transposes_.end() ? nullptr : turned->second;
    const auto found = initializers_.find(transpose ? transpose->inputs.at(0) : node.inputs[1]);
    if (found == initializers_.end()) return std::nullopt;
    const std::size_t rank = found->second->dims.size();
    if (is_convolution ? transpose != nullptr : rank != 2) return std::nullopt;
    const bool swaps = transpose && (!onnx::attribute_of(*transpose, "perm") ||
                                     onnx::integer_of(*transpose, "perm", 0) == 1);
    const bool has_outputs_first =
        is_convolution || swaps != (onnx::integer_of(node, "transB", 0) != 0);
    Layer layer{&node, found->second, has_outputs_first ? 0U : 1U, has_outputs_first ? 1U : 0U};
    layer.left_alone = objection_to(layer);
    return layer;
  }

 private:
  std::string objection_to(const Layer& layer) const {
    std::int64_t count = 1;
    for (const std::int64_t extent : layer.weights->dims) {
      count *= extent;
    }
    if (layer.weights->data_type != onnx::number_of_type(Type::F32)) return "not f32";
    if (readers_.at(layer.weights->name) > 1) return "shared";
    if (onnx::integer_of(*layer.node, "group", 1) > 1) return "grouped";
    return count < kFewestWeights ? "small" : "";
  }

  std::map<std::string, const onnx::proto::Tensor*> initializers_;
  std::map<std::string, const Node*> transposes_;
  std::map<std::string, int> readers_;
};

}  // namespace

std::vector<Layer> layers_of(const onnx::proto::Graph& graph,
                             const std::vector<std::string>& kept) {
  const LayerFinder finder(graph);
  std::vector<Layer> layers;
  for (const Node& node : graph.nodes) {
    if (const std::optional<Layer> layer = finder.layer_at(node)) layers.push_back(*layer);
  }
  for (const std::string& glob : kept) {
    bool has_matched = false;
    for (Layer& layer : layers) {
      const auto matches = [&](const std::string& name) {
        return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
      };
      if (!matches(layer.name()) && !matches(layer.weights->name)) continue;
      layer.left_alone = "kept";
      has_matched = true;
    }
    if (!has_matched) fail("{} matches no layer and no weights", in_quotes(glob));
  }
  return layers;
}

}  // namespace dojo::quantise
