// The operations on whole tensors that the operators of every front end are made of.
#pragma once

#include <set>

#include "core/graph/functions.h"
#include "core/graph/graph.h"

namespace dojo::graph {

using Axes = std::set<std::size_t>;
using Exprs = std::vector<Expr>;

/// An axis that may count from the end, as one from the start. Fails if there is none such.
std::size_t axis_at(std::int64_t axis, std::size_t rank);
/// `first` and all that follow.
Axes axes_from(std::size_t first, std::size_t rank);

Indices part_of(const Indices& all, std::size_t first, std::size_t end = SIZE_MAX);
Indices joined(Indices first, const Indices& second);
Indices replaced(Indices indices, std::size_t position, const Index& index);
Indices without(Indices indices, std::size_t position);
/// The subscripts of a slice across the axis, at one position along it.
Indices across(const std::vector<Range>& others, std::size_t axis, const Index& position);
/// The subscripts at which the value of an index tensor points, if it may count from the end.
Index wrapped(const Expr& position, const Index& extent);

/// The element at the last subscripts of a shape. Only dimensions that are fixed at 1 stretch.
Expr read_broadcast(const Buffer& tensor, const Indices& subscripts);
/// Applies a rule to the elements of operands that are so broadcast to the first.
Buffer elementwise(Graph& graph, Type type, const std::vector<Buffer>& operands,
                   const std::function<Expr(const Exprs&)>& rule);
Buffer converted(Graph& graph, const Buffer& tensor, Type type);

/// Reduces `term` over some axes of `shape`, which are kept with an extent of 1.
Expr reduce_over(Graph& graph, Reduction reduction, const Indices& shape, const Axes& axes,
                 const Indices& subscripts, const ElementRule& term);
Indices reduced_shape(Indices shape, const Axes& axes);
Buffer reduced(Graph& graph, Reduction reduction, const Buffer& tensor, const Axes& axes);
Buffer mean_of(Graph& graph, const Buffer& tensor, const Axes& axes);
/// Drops dimensions of 1.
Buffer squeezed(Graph& graph, const Buffer& tensor, const Axes& axes);

Buffer transposed(Graph& graph, const Buffer& tensor, const std::vector<std::size_t>& order);
Buffer end_to_end(Graph& graph, const std::vector<Buffer>& parts, std::size_t axis);

/// The steps of a softmax. `top` and `total` keep their reduced axes.
struct SoftmaxParts {
  Buffer top;
  Buffer weights;
  Buffer total;
};
SoftmaxParts softmax_parts(Graph& graph, const Buffer& scores, const Axes& axes);
Buffer softmax_of(Graph& graph, const Buffer& scores, const Axes& axes);
/// The same, but a row that is all -inf gives zeros.
Buffer masked_softmax_of(Graph& graph, const Buffer& scores, const Axes& axes);
Buffer log_softmax_of(Graph& graph, const Buffer& scores, const Axes& axes);

/// These keep the axes that they are taken over.
struct Moments {
  Buffer mean;
  Buffer variance;
};

Moments moments_of(Graph& graph, const Buffer& x, const Axes& axes);
Buffer mean_square_of(Graph& graph, const Buffer& x, const Axes& axes);
/// `(x - mean) * factor`.
Buffer standardised(Graph& graph, const Buffer& x, const Buffer& mean, const Buffer& factor);

struct Scan {
  std::size_t axis = 0;
  bool is_exclusive = false;
  bool is_reversed = false;
  /// The total of nothing.
  double start = 0;
  std::function<Expr(const Expr&, const Expr&)> join;
};

Buffer scanned(Graph& graph, const Buffer& x, const Scan& scan);

/// A copy of `x`, with each update written where `place` says.
Buffer scattered(Graph& graph, const Buffer& x, const Buffer& updates,
                 std::optional<Reduction> reduction,
                 const std::function<Indices(const Indices&)>& place);

/// The next step of a procedure: `target = value` over the ranges.
Stmt set_all(const std::vector<Range>& ranges, const Access& target, const Expr& value,
             std::optional<Reduction> accumulate = std::nullopt);

}  // namespace dojo::graph
