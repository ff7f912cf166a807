#include "core/graph/stored.h"

#include <algorithm>

#include "support/text.h"

namespace dojo::graph {
namespace {

Buffer add_array(Graph& graph, const StoredWeight& weight, const std::shared_ptr<const void>& data,
                 Type type, const std::vector<std::int64_t>& shape) {
  if (data == nullptr && std::ranges::count(shape, 0) == 0)
    fail("{} came without one of its arrays", weight.description);
  const std::shared_ptr<std::byte> storage(data,
                                           static_cast<std::byte*>(const_cast<void*>(data.get())));
  return graph.add_stored(Array(type, shape, storage), /*is_opaque=*/true);
}

std::vector<std::int64_t> declared_shape(const StoredWeight& weight) {
  std::vector<std::int64_t> shape = weight.shape;
  if (weight.is_transposed) std::ranges::reverse(shape);
  return shape;
}

Expr matrix_element(const Graph& graph, const StoredMatrix& matrix, Indices at) {
  if (matrix.is_transposed) std::ranges::reverse(at);
  const Expr value = cast(Type::F32, read(graph.node(matrix.values).buffer, at));
  if (matrix.group == 0) return value;
  const Indices group{at[0], floor_div(at[1], matrix.group)};
  const Expr scaled = value * read(graph.node(matrix.scales).buffer, group);
  return matrix.offsets.empty() ? scaled : scaled + read(graph.node(matrix.offsets).buffer, group);
}

}  // namespace

void require_suitable(const StoredWeight& weight, const Buffer& parameter) {
  const std::string& name = weight.description.empty() ? parameter.name : weight.description;
  if (parameter.type != Type::F32)
    fail("{} is {}, and a stored weight stands for f32", parameter.name, type_name(parameter.type));
  if (fixed_shape(parameter.shape) != declared_shape(weight)) {
    Indices wanted = parameter.shape;
    if (weight.is_transposed) std::ranges::reverse(wanted);
    fail("{} has the shape {}, and should have {}", name, bracketed(weight.shape),
         shape_text(wanted));
  }
  if (weight.identity.empty() || !weight.read) fail("{} needs an identity and a reader", name);
  if (weight.group == 0) {
    if (compute_type(weight.type) != Type::F32)
      fail("{} is {}, and should be f32, f16 or bf16", name, type_name(weight.type));
    return;
  }
  const bool has_codes = weight.type == Type::I8 || weight.type == Type::I4;
  if (!has_codes || compute_type(weight.scale_type) != Type::F32 || weight.shape.size() != 2 ||
      weight.is_transposed || weight.group < 0 || weight.shape[1] % weight.group != 0) {
    fail(
        "{} is in groups, so it must be a matrix of i8 or i4 whose rows are whole groups, with "
        "scales of f32, f16 or bf16",
        name);
  }
}

Buffer add_stored_weight(Graph& graph, const StoredWeight& weight) {
  const StoredWeight::Arrays arrays = weight.read();
  StoredMatrix matrix{
      .values = add_array(graph, weight, arrays.values, weight.type, weight.shape).name,
      .group = weight.group,
      .is_transposed = weight.is_transposed,
      .may_round_operand = weight.may_round_operand};
  if (weight.group > 0) {
    const std::vector<std::int64_t> groups{weight.shape[0], weight.shape[1] / weight.group};
    matrix.scales = add_array(graph, weight, arrays.scales, weight.scale_type, groups).name;
    if (weight.has_offsets)
      matrix.offsets = add_array(graph, weight, arrays.offsets, weight.scale_type, groups).name;
  }
  const std::vector<std::int64_t> shape = declared_shape(weight);
  const Buffer tensor =
      graph.define(Type::F32, {shape.begin(), shape.end()},
                   [&](const Indices& at) { return matrix_element(graph, matrix, at); });
  if (shape.size() == 2) graph.matrices[tensor.name] = matrix;
  return tensor;
}

void look_up_as_stored(Graph& graph) {
  if (graph.matrices.empty()) return;
  const auto as_stored = [&](const Expr& part) {
    const auto* element = part.as<Load>();
    if (!element || !graph.matrices.contains(element->access.buffer)) return part;
    const Indices& at = element->access.subscripts;
    return std::ranges::any_of(at, reads_data)
               ? matrix_element(graph, graph.matrices.at(element->access.buffer), at)
               : part;
  };
  for (const std::string& name : graph.live_tensors()) {
    const auto* formula = graph.node(name).as<Formula>();
    if (!formula) continue;
    const Expr changed = rewrite(formula->value, as_stored);
    if (changed != formula->value) graph.redefine(name, changed);
  }
}

}  // namespace dojo::graph
