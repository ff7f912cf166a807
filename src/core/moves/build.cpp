#include "core/moves/build.h"

#include <ranges>

namespace dojo {
namespace {

/// An index that is non-negative just where this one is, with a quotient of `variable` multiplied
/// out.
Index without_quotient(const Index& constraint, const std::string& variable) {
  for (const Term& term : constraint.terms()) {
    const Atom& atom = term.factors.front();
    const Index rest = constraint - Index(term);
    if (term.factors.size() > 1 || std::abs(term.coefficient) != 1 ||
        atom->kind != AtomKind::Quotient || !depends_on(Index(atom), variable) ||
        reads_data(constraint)) {
      continue;
    }
    const Index& dividend = atom->operands[0];
    const std::int64_t divisor = atom->operands[1].as_constant().value_or(0);
    if (divisor <= 0) continue;
    return term.coefficient > 0 ? (rest * divisor) + dividend
                                : (rest * divisor) + divisor - 1 - dividend;
  }
  return constraint;
}

}  // namespace

Index value_at(const Range& range, const Index& position) {
  return range.start + (position * range.step);
}

Access element(const Buffer& buffer, std::vector<Index> subscripts) {
  return {buffer.name, std::move(subscripts)};
}

Expr read(const Buffer& buffer, std::vector<Index> subscripts) {
  return load(element(buffer, std::move(subscripts)), buffer.type);
}

Stmt declare(const Buffer& buffer, Location location) {
  return Stmt::make(Declare{buffer}, location);
}

Stmt assign(std::string name, Access target, Expr value, Location location,
            std::optional<Reduction> accumulate) {
  return Stmt::make(Assign{std::move(name), {}, std::move(target), accumulate, std::move(value)},
                    location);
}

Block nest(const std::vector<Range>& ranges, Block body, Location location) {
  for (const Range& range : ranges | std::views::reverse) {
    body = {Stmt::make(Loop{range, {}, std::move(body)}, location)};
  }
  return body;
}

const Loop* only_loop(const Block& block) {
  return block.size() == 1 ? block.front().as<Loop>() : nullptr;
}

Tiling tile(const Range& range, std::int64_t size, std::string outer_name, std::string inner_name,
            const Facts& facts) {
  const Index extent = range.extent();
  const Range outer{std::move(outer_name), 0, facts.simplify(ceil_div(extent, size))};
  const Index first = index_of(outer) * size;
  const Range inner{std::move(inner_name), 0,
                    facts.inside(outer).simplify(min(size, extent - first))};
  return {outer, inner, value_at(range, first + index_of(inner))};
}

std::optional<Index> room_for(const Index& extent, const Facts& facts, const Names& varying) {
  const bool is_of_sizes =
      !reads_data(extent) && !intersects(variables_of(extent), facts.range_names());
  if (is_of_sizes && !extent.as_constant() && !cases_of(extent)) return extent;
  if (const auto constant = facts.constant_upper_bound(extent)) {
    return Index(std::max<std::int64_t>(*constant, 0));
  }
  if (!facts.upper_bound(extent, facts.range_names())) return std::nullopt;
  return facts.upper_bound(extent, varying);
}

std::optional<Span> span_of(const std::vector<Use>& uses, std::size_t dimension,
                            const Facts& facts) {
  std::optional<Span> span;
  for (const Use& use : uses) {
    const Facts inside = facts.inside(use.ranges);
    const Index& subscript = use.access.subscripts[dimension];
    const auto low = inside.lower_bound(subscript, names_of(use.ranges));
    const auto high = inside.upper_bound(subscript, names_of(use.ranges));
    if (!low || !high) return std::nullopt;
    span = span ? Span{min(span->low, *low), max(span->high, *high)} : Span{*low, *high};
  }
  if (!span) return std::nullopt;
  return Span{facts.simplify(span->low), facts.simplify(span->high)};
}

std::optional<Range> restrict_range(const Range& range, const std::vector<Index>& nonnegative,
                                    const Facts& facts) {
  if (range.step != 1) return std::nullopt;
  Range part = range;
  for (const Index& given : nonnegative) {
    if (const auto cases = cases_of(given); cases && cases->kind == AtomKind::Min) {
      const auto narrower = restrict_range(part, cases->values, facts);
      if (!narrower) return std::nullopt;
      part = *narrower;
      continue;
    }
    const Index constraint = without_quotient(given, range.name);
    const auto stride = stride_of(constraint, range.name).value_or(0).as_constant().value_or(0);
    if (stride == 0) {
      if (facts.inside(range).proves_nonnegative(constraint)) continue;
      return std::nullopt;
    }
    const Index rest = constraint - (index_of(range) * stride);
    if (stride > 0) {
      part.start = max(part.start, ceil_div(-rest, stride));
    } else {
      part.stop = min(part.stop, floor_div(rest, -stride) + 1);
    }
  }
  return Range{range.name, facts.simplify(part.start), facts.simplify(part.stop)};
}

Expr replace_parts(const Expr& expr,
                   const std::function<std::optional<Expr>(const Expr&)>& replace) {
  if (auto replaced = replace(expr)) return *replaced;
  return map_children(
      expr, [&](const Expr& child) { return replace_parts(child, replace); },
      [&](const Index& index) { return replace_parts(index, replace); });
}

Index replace_parts(const Index& index,
                    const std::function<std::optional<Expr>(const Expr&)>& replace) {
  return map_data(index, [&](const Expr& data) { return replace_parts(data, replace); });
}

std::vector<Expr> outermost_reductions(const Expr& value) {
  if (value.as<Reduce>()) return {value};
  std::vector<Expr> found;
  const auto search = [&](const Expr& child) {
    std::ranges::copy(outermost_reductions(child), std::back_inserter(found));
  };
  for_each_child(value, search, [](const Index&) {});
  return found;
}

Expr with_reduction_replaced(const Expr& value, const Expr& reduction, const Expr& replacement) {
  return replace_parts(value, [&](const Expr& part) -> std::optional<Expr> {
    if (part == reduction) return replacement;
    return part.as<Reduce>() || part.as<Load>() ? std::optional(part) : std::nullopt;
  });
}

bool is_box(const std::vector<Range>& ranges) {
  return std::ranges::all_of(ranges, [&](const Range& range) {
    const auto bounds_it = [&](const Range& other) { return depends_on(range, other.name); };
    return range.step == 1 && buffers_read(range).empty() &&
           std::ranges::none_of(ranges, bounds_it);
  });
}

bool is_costly(const Expr& expr) {
  return any_expr(expr, [](const Expr& part) {
    const auto* apply = part.as<Apply>();
    if (!apply) return part.as<Reduce>() != nullptr;
    const bool is_function = apply->op >= Op::Exp && apply->op <= Op::Atan2;
    const bool is_general_power = apply->op == Op::Pow && !is_constant(apply->operands[1], 2);
    const bool divides = apply->op == Op::Div && !apply->operands[1].as<Constant>();
    return is_function || is_general_power || divides;
  });
}

Type stored_type_of(const Expr& value) {
  return value.as<Load>() ? value.as<Load>()->stored : value.type();
}

Block with_loads_of(const Block& block, const Buffer& buffer) {
  return rewrite(block, [&](const Expr& part) {
    const auto* element = part.as<Load>();
    return element && element->access.buffer == buffer.name ? load(element->access, buffer.type)
                                                            : part;
  });
}

}  // namespace dojo
