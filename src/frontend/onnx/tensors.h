// The operations on whole tensors that need ONNX's rules: open sizes that broadcast, or turn out to
// be equal.
#pragma once

#include "core/graph/tensors.h"
#include "frontend/onnx/broadcast.h"
#include "frontend/onnx/call.h"

namespace dojo::onnx {

/// Fails if an axis is named twice.
Axes axes_at(const Numbers& axes, std::size_t rank);
/// Fails unless an attribute is from 1 to a million.
std::int64_t positive(std::int64_t value, const char* what);
/// `whole / parts`, which must leave nothing over.
Index exact_share(Graph& graph, const Index& whole, const Index& parts);

void require_shape(Graph& graph, const Buffer& tensor, const Indices& shape);

/// Applies a rule to the elements of operands that are broadcast together.
Buffer map_elements(Graph& graph, Type type, const std::vector<Buffer>& operands,
                    const std::function<Expr(const Exprs&)>& rule);

/// Adds an input that broadcasts to `x`, if the node has it.
Buffer plus_input(Call& call, const Buffer& x, std::size_t position);

Buffer concatenated(Graph& graph, const std::vector<Buffer>& parts, std::size_t axis);
/// As NumPy's matmul, in the type that the operands compute as, and stored as `type`.
Buffer matrix_product(Graph& graph, const Buffer& a, const Buffer& b, Type type);

}  // namespace dojo::onnx
