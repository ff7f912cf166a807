// Small pieces of program that several moves build.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/analysis/uses.h"
#include "core/ir/traverse.h"

namespace dojo {

inline Index index_of(const Range& range) { return Index::variable(range.name); }
/// The range's value in its iteration `position`, counted from 0.
Index value_at(const Range& range, const Index& position);

Access element(const Buffer& buffer, std::vector<Index> subscripts = {});
Expr read(const Buffer& buffer, std::vector<Index> subscripts = {});
Stmt declare(const Buffer& buffer, Location location);
Stmt assign(std::string name, Access target, Expr value, Location location,
            std::optional<Reduction> accumulate = std::nullopt);
/// `body` inside a loop for each range, the first outermost.
Block nest(const std::vector<Range>& ranges, Block body, Location location);
/// The loop that is the whole of the block, if there is one.
const Loop* only_loop(const Block& block);

/// A range cut in tiles. The old index is `value`.
struct Tiling {
  Range outer;
  Range inner;
  Index value;
};
Tiling tile(const Range& range, std::int64_t size, std::string outer_name, std::string inner_name,
            const Facts& facts);

/// A dimension that holds `extent` elements: a constant if it is a tile's, and in any case free of
/// the indices `varying`. Nothing if the sizes alone set no limit to it.
std::optional<Index> room_for(const Index& extent, const Facts& facts, const Names& varying);

/// The elements from `low` to `high` of one dimension.
struct Span {
  Index low;
  Index high;
};
/// What the uses can touch of one dimension, in terms of the indices outside their block.
std::optional<Span> span_of(const std::vector<Use>& uses, std::size_t dimension,
                            const Facts& facts);

/// The part of a unit-step range in which the indices are all non-negative, if each of them is
/// linear in the range's index.
std::optional<Range> restrict_range(const Range& range, const std::vector<Index>& nonnegative,
                                    const Facts& facts);

/// Replaces each outermost part for which `replace` gives something, in subscripts too.
Expr replace_parts(const Expr& expr,
                   const std::function<std::optional<Expr>(const Expr&)>& replace);
Index replace_parts(const Index& index,
                    const std::function<std::optional<Expr>(const Expr&)>& replace);

/// The reductions that stand in no other, and in no subscript.
std::vector<Expr> outermost_reductions(const Expr& value);
/// Replaces one of those.
Expr with_reduction_replaced(const Expr& value, const Expr& reduction, const Expr& replacement);

/// Whether the ranges have no steps, and bounds that neither read data nor use each other.
bool is_box(const std::vector<Range>& ranges);

/// Whether the expression divides by a variable, reduces or calls a function.
bool is_costly(const Expr& expr);

/// The type in which a copy of the value is staged: an element's own, and else the value's.
Type stored_type_of(const Expr& value);
/// With each read of the buffer made in the type that it now has.
Block with_loads_of(const Block& block, const Buffer& buffer);

}  // namespace dojo
