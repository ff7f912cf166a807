// Sums of products: matrix products, convolutions and their kin. Whatever treats those specially
// finds them here, and learns here what part each axis plays.
#pragma once

#include <optional>
#include <vector>

#include "core/ir/traverse.h"

namespace dojo {

/// In `c[b, i, j] = sum[k](x[b, i, k] * y[b, k, j])`, these are b, i and j.
enum class AxisRole : std::uint8_t { Batch, Row, Column };

/// The indices that move each side of a product.
struct Sides {
  Names first;
  Names second;

  /// An axis that moves neither side counts as a batch.
  AxisRole role_of(const std::string& axis) const;
};

/// `sum[terms](first * second)`.
struct Contraction {
  Expr sum;
  std::vector<Range> terms;
  Expr first;
  Expr second;

  Sides sides() const { return {variables_of(first), variables_of(second)}; }
  /// Nothing unless `factor` is one of the two.
  std::optional<Expr> factor_beside(const Expr& factor) const;
};

std::optional<Contraction> as_contraction(const Expr& value);
/// All those in a statement, the outer ones first.
std::vector<Contraction> contractions_in(const Stmt& stmt);

/// Whether each factor is used again along one of the axes, as a matrix unit needs. A convolution
/// by channel has no columns, and a product with a vector no rows.
bool has_rows_and_columns(const Contraction& product, const std::vector<Range>& axes);

/// Whether a reduction, of products or not, costs what a contraction does: it combines two operands
/// or slides a window along one of `axes`, and so reads each element many times.
bool reuses_operands(const Reduce& reduction, const Names& axes);

}  // namespace dojo
