// The operations on whole tensors that several operators are made of.
#pragma once

#include <limits>
#include <set>

#include "frontend/onnx/broadcast.h"
#include "frontend/onnx/call.h"

namespace dojo::onnx {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

using Axes = std::set<std::size_t>;

/// An axis that may count from the end, as one from the start. Fails if there is none such.
std::size_t axis_at(std::int64_t axis, std::size_t rank);
/// Fails if an axis is named twice.
Axes axes_at(const Numbers& axes, std::size_t rank);
/// `first` and all that follow.
Axes axes_from(std::size_t first, std::size_t rank);
/// Fails unless an attribute is from 1 to a million.
std::int64_t positive(std::int64_t value, const char* what);

Indices part_of(const Indices& all, std::size_t first, std::size_t end = SIZE_MAX);
Indices joined(Indices first, const Indices& second);
Indices replaced(Indices indices, std::size_t position, const Index& index);
Indices without(Indices indices, std::size_t position);
/// `whole / parts`, which must leave nothing over.
Index exact_share(Graph& graph, const Index& whole, const Index& parts);

void require_shape(Graph& graph, const Buffer& tensor, const Indices& shape);

using Exprs = std::vector<Expr>;
/// Applies a rule to the elements of operands that are broadcast together.
Buffer map_elements(Graph& graph, Type type, const std::vector<Buffer>& operands,
                    const std::function<Expr(const Exprs&)>& rule);
Buffer converted(Graph& graph, const Buffer& tensor, Type type);

/// The subscripts at which the value of an index tensor points, if it may count from the end.
Index wrapped(const Expr& position, const Index& extent);

/// Reduces `term` over some axes of `shape`, which are kept with an extent of 1.
Expr reduce_over(Graph& graph, Reduction reduction, const Indices& shape, const Axes& axes,
                 const Indices& subscripts, const ElementRule& term);
Indices reduced_shape(Indices shape, const Axes& axes);
Buffer reduced(Graph& graph, Reduction reduction, const Buffer& tensor, const Axes& axes);
Buffer mean_of(Graph& graph, const Buffer& tensor, const Axes& axes);
/// Drops dimensions of 1.
Buffer squeezed(Graph& graph, const Buffer& tensor, const Axes& axes);

Buffer transposed(Graph& graph, const Buffer& tensor, const std::vector<std::size_t>& order);
Buffer concatenated(Graph& graph, const std::vector<Buffer>& parts, std::size_t axis);
/// As NumPy's matmul, in the type that the operands compute as, and stored as `type`.
Buffer matrix_product(Graph& graph, const Buffer& a, const Buffer& b, Type type);

/// The steps of a softmax. `top` and `total` keep their reduced axes.
struct SoftmaxParts {
  Buffer top;
  Buffer weights;
  Buffer total;
};
SoftmaxParts softmax_parts(Graph& graph, const Buffer& scores, const Axes& axes);
Buffer softmax_of(Graph& graph, const Buffer& scores, const Axes& axes);
Buffer log_softmax_of(Graph& graph, const Buffer& scores, const Axes& axes);

/// The next step of a procedure: `target = value` over the ranges.
Stmt set_all(const std::vector<Range>& ranges, const Access& target, const Expr& value,
             std::optional<Reduction> accumulate = std::nullopt);

inline Expr exp_of(const Expr& x) { return unary(Op::Exp, x); }
inline Expr log_of(const Expr& x) { return unary(Op::Log, x); }
inline Expr sqrt_of(const Expr& x) { return unary(Op::Sqrt, x); }
inline Expr abs_of(const Expr& x) { return unary(Op::Abs, x); }
inline Expr floor_of(const Expr& x) { return unary(Op::Floor, x); }
inline Expr sigmoid_of(const Expr& x) { return 1 / (1 + exp_of(-x)); }
inline Expr softplus_of(const Expr& x) {
  return maximum(x, 0) + unary(Op::Log1p, exp_of(-abs_of(x)));
}
/// A Bool as 0 or 1, so that it can be compared and added; any other value as it is.
inline Expr as_number(const Expr& x) { return x.type() == Type::Bool ? cast(Type::I32, x) : x; }

}  // namespace dojo::onnx
