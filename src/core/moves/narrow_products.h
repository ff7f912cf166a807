// What the moves on sums of products of narrow numbers have in common.
#pragma once

#include <optional>
#include <string>

#include "core/analysis/contraction.h"
#include "core/moves/turn.h"

namespace dojo {

/// The outermost sums of that type of a product whose two factors read arrays along the sum.
std::vector<Contraction> operand_products_in(const Assign& statement, Type sum);
/// Whether it is known that the type, bf16 or an integer, holds a factor exactly.
bool factor_fits(const Expr& factor, Type type);
/// The first such sum whose factors fit 16 bits, as i16 or bf16, and both move with `index`.
std::optional<Contraction> find_short_products(const Assign& statement, const std::string& index,
                                               Type sum);

/// `x - zero_point`, or `x - zero_point if is_inside else 0`.
struct OffsetFactor {
  /// An element of 8 bits.
  Expr x;
  /// It is the same for all the terms, and 0 if there is none.
  Expr zero_point;
  std::optional<Expr> is_inside;
};
std::optional<OffsetFactor> as_offset_factor(const Expr& factor, const std::vector<Range>& terms);

/// Those of the ranges that a factor uses, in the order in which they lie in memory.
std::vector<Range> ranges_used_by(const Expr& factor, const std::vector<Range>& ranges);

/// Appends statements that store the value at each point of a box, in a new temporary of that type.
/// Refuses the move if that might read out of bounds.
Buffer store_over(Turn& turn, const Site& site, const std::string& name, Type type,
                  const std::vector<Range>& box, const Expr& value, Block& statements);
/// Where the indices of a box lie in a temporary that store_over() made.
std::vector<Index> places_in(const std::vector<Range>& box);

}  // namespace dojo
