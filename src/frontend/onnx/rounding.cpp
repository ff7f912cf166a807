#include "frontend/onnx/rounding.h"

#include "frontend/onnx/operators.h"

namespace dojo::onnx {
namespace {

bool is_cast(const proto::Node& node) {
  return node.op_type == "Cast" || node.op_type == "CastLike";
}

bool only_moves(const proto::Node& node) {
  static const Operators kMovers = [] {
    Operators operators;
    add_shapes(operators);
    add_slices(operators);
    add_gathers(operators);
    return operators;
  }();
  return is_cast(node) || kMovers.contains(node.op_type);
}

}  // namespace

Rounding::Rounding(const proto::Graph& body, bool is_main) {
  for (const proto::ValueInfo& output : body.outputs) {
    if (is_main) results_.insert(output.name);
    moved_.insert(output.name);
  }
  for (const proto::Node& node : body.nodes) {
    if (only_moves(node)) moved_.insert(node.inputs.begin(), node.inputs.end());
  }
}

Buffer Rounding::apply(Graph& graph, const proto::Node& node, std::size_t output,
                       const Buffer& value) const {
  const std::string& name = node.outputs[output];
  // ONNX Runtime drops a cast to f16 that only arithmetic follows, and no other.
  const bool cast_rounds =
      value.type == Type::BF16 || graph.node(value.name).is_constant || moved_.contains(name);
  const bool rounds = results_.contains(name) || node.op_type == "DequantizeLinear" ||
                      (is_cast(node) && cast_rounds);
  return rounds ? graph.rounded(value) : value;
}

}  // namespace dojo::onnx
