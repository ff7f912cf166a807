#include "core/moves/opener.h"

#include <algorithm>

#include "core/moves/array_statement.h"
#include "core/moves/build.h"
#include "core/moves/sums.h"

namespace dojo {
namespace {

constexpr std::int64_t kDefaultBlockTerms = 4096;

/// The outermost reductions that are evaluated whenever `expr` is, each once.
void collect_eager(const Expr& expr, std::vector<Expr>& found) {
  if (expr.as<Reduce>()) {
    if (std::ranges::find(found, expr) == found.end()) found.push_back(expr);
  } else if (const auto* apply = expr.as<Apply>(); apply && guard_of_operand(apply->op, 1)) {
    collect_eager(apply->operands[0], found);
  } else {
    for_each_child(
        expr, [&](const Expr& child) { collect_eager(child, found); }, [](const Index&) {});
  }
}

bool share_loops(const Expr& a, const Expr& b) {
  const Reduce& first = *a.as<Reduce>();
  const Reduce& second = *b.as<Reduce>();
  return first.ranges == second.ranges && !is_arg_reduction(first.reduction) &&
         !is_arg_reduction(second.reduction);
}

bool is_f32_sum(const Expr& expr) {
  return expr.as<Reduce>()->reduction == Reduction::Sum && expr.type() == Type::F32;
}

std::optional<std::int64_t> count_after(const std::vector<Range>& ranges, std::size_t position,
                                        const Facts& facts) {
  const auto rest = ranges.begin() + static_cast<std::ptrdiff_t>(position) + 1;
  return short_count({rest, ranges.end()}, facts.inside(std::vector(ranges.begin(), rest)));
}

/// The outermost index along which blocks of about kDefaultBlockTerms can be cut.
Blocking default_blocking(const std::vector<Range>& ranges, const Facts& facts) {
  for (std::size_t position = 0;; ++position) {
    if (const auto inside = count_after(ranges, position, facts)) {
      return {ranges[position].name, std::max<std::int64_t>(kDefaultBlockTerms / *inside, 1)};
    }
  }
}

}  // namespace

Block Opener::open(const Block& block, const Facts& facts) {
  Block result;
  for (const Stmt& stmt : block) {
    open(stmt, {result, facts});
  }
  return result;
}

void Opener::open(const Stmt& stmt, Place place) {
  location_ = stmt.location();
  stem_ = handle_of(stmt).value_or("test");
  if (!holds_array_code({stmt})) {
    place.block.push_back(stmt);
  } else if (stmt.as<Assign>()) {
    open_assignment(stmt, place);
  } else if (const auto* loop = stmt.as<Loop>()) {
    Range range = loop->range;
    range.start = value(range.start, place);
    range.stop = value(range.stop, place);
    const Block body = open(loop->body, place.facts.inside(range));
    place.block.push_back(Stmt::make(Loop{range, loop->marks, body}, stmt.location()));
  } else if (const auto* branch = stmt.as<If>()) {
    const Expr condition = value(branch->condition, place);
    const If opened{condition, open(branch->then_block, place.facts.given(condition)),
                    open(branch->else_block, place.facts.given(condition, false))};
    place.block.push_back(Stmt::make(opened, stmt.location()));
  } else {
    const Stmt opened =
        map_parts(stmt, {}, [&](const Index& index) { return value(index, place); });
    place.block.push_back(opened);
  }
}

void Opener::open_assignment(const Stmt& stmt, Place place) {
  if (reads_own_writes({turn_.program(), place.facts}, stmt)) {
    append(place.block, open(detached(turn_, stmt, place.facts), place.facts));
    return;
  }
  Assign statement = *stmt.as<Assign>();
  Substitution renaming;
  loops(as_loops(std::exchange(statement.ranges, {}), renaming), place, [&](Place inside) {
    statement.value = value(substitute(statement.value, renaming), inside);
    for (Index& subscript : statement.target.subscripts) {
      subscript = value(substitute(subscript, renaming), inside);
    }
    inside.block.push_back(Stmt::make(statement, location_));
  });
}

std::vector<Range> Opener::as_loops(const std::vector<Range>& ranges, Substitution& renaming) {
  std::vector<Range> renamed;
  for (const Range& range : ranges) {
    renamed.push_back(substitute(range, renaming));
    renamed.back().name = turn_.fresh(stem_ + "." + range.name);
    renaming[range.name] = index_of(renamed.back());
  }
  return renamed;
}

void Opener::loops(const std::vector<Range>& ranges, Place place,
                   const std::function<void(Place)>& fill) {
  if (ranges.empty()) {
    fill(place);
    return;
  }
  Loop loop{ranges.front()};
  loop.range.start = value(loop.range.start, place);
  loop.range.stop = value(loop.range.stop, place);
  loops({ranges.begin() + 1, ranges.end()}, {loop.body, place.facts.inside(loop.range)}, fill);
  place.block.push_back(Stmt::make(std::move(loop), location_));
}

Index Opener::value(const Index& index, Place place) {
  return map_data(index, [&](const Expr& data) { return value(data, place); });
}

Expr Opener::value(const Expr& expr, Place place) {
  if (!has_reduction(expr)) return expr;
  std::vector<Expr> pending;
  collect_eager(expr, pending);
  std::map<Expr, Expr> results;
  while (!pending.empty()) {
    std::vector<Expr> alike{pending.front()};
    std::copy_if(pending.begin() + 1, pending.end(), std::back_inserter(alike),
                 [&](const Expr& other) { return share_loops(pending.front(), other); });
    const std::vector<Expr> values = reductions(alike, place);
    for (std::size_t which = 0; which < alike.size(); ++which) {
      results.emplace(alike[which], values[which]);
      std::erase(pending, alike[which]);
    }
  }
  const Expr rest = replace_parts(expr, [&](const Expr& part) -> std::optional<Expr> {
    if (!part.as<Reduce>()) return std::nullopt;
    return results.contains(part) ? results.at(part) : part;
  });
  if (!has_reduction(rest)) return rest;
  if (const auto* apply = rest.as<Apply>(); apply && guard_of_operand(apply->op, 1)) {
    return lazy_value(*apply, place);
  }
  return map_children(
      rest, [&](const Expr& child) { return value(child, place); },
      [&](const Index& index) { return value(index, place); });
}

Expr Opener::lazy_value(const Apply& apply, Place place) {
  const Expr condition = value(apply.operands[0], place);
  const Buffer result = scalar("chosen", apply.operands[1].type(), std::nullopt, place.block);
  If choice{condition};
  for (const bool truth : {true, false}) {
    Expr side = integer_constant(truth ? 1 : 0, Type::Bool);
    for (std::size_t position = 1; position < apply.operands.size(); ++position) {
      if (guard_of_operand(apply.op, position) == truth) side = apply.operands[position];
    }
    Block& block = truth ? choice.then_block : choice.else_block;
    add(block, result, value(side, {block, place.facts.given(condition, truth)}));
  }
  place.block.push_back(Stmt::make(std::move(choice), location_));
  return read(result);
}

Opener::Nest Opener::plan_nest(const std::vector<Range>& ranges, bool must_block,
                               const Facts& facts) {
  std::optional<Blocking> blocking;
  if (blocking_ && names_of(ranges).contains(blocking_->index)) {
    turn_.refuse_if_strict();
    blocking = blocking_;
    used_blocking_ = true;
  } else if (must_block) {
    blocking = default_blocking(ranges, facts);
  }
  Nest nest;
  for (std::size_t position = 0; position < ranges.size(); ++position) {
    const Range& range = ranges[position];
    if (!blocking || range.name != blocking->index) {
      nest.inner.push_back(as_loops({range}, nest.values).front());
      continue;
    }
    const auto inside = count_after(ranges, position, facts);
    if (must_block && (!inside || *inside * blocking->size > kLongestShortSum)) {
      turn_.refuse("a block might hold more than {} terms of a long sum", kLongestShortSum);
    }
    nest.outer = std::exchange(nest.inner, {});
    const std::string name = stem_ + "." + range.name;
    const std::string outer_name = turn_.fresh(name + ".outer");
    const Tiling tiling = tile(substitute(range, nest.values), blocking->size, outer_name,
                               turn_.fresh(name + ".inner"), facts.inside(nest.outer));
    nest.outer.push_back(tiling.outer);
    nest.inner.push_back(tiling.inner);
    nest.values[range.name] = tiling.value;
  }
  return nest;
}

std::vector<Expr> Opener::reductions(const std::vector<Expr>& alike, Place place) {
  const Reduce& first = *alike.front().as<Reduce>();
  if (is_arg_reduction(first.reduction)) return {arg_reduction(first, place)};
  const bool strict = turn_.program().strict;
  const bool is_wide = strict || !short_count(first.ranges, place.facts);
  const bool must_block = is_wide && !strict && std::ranges::any_of(alike, is_f32_sum);
  const Nest nest = plan_nest(first.ranges, must_block, place.facts);

  const auto start = [&](const Expr& expr, Type type, const char* suffix, Block& block) {
    const Reduction reduction = expr.as<Reduce>()->reduction;
    return scalar(std::string(reduction_name(reduction)) + suffix, type, identity(reduction, type),
                  block);
  };
  std::vector<Buffer> totals;
  std::vector<Expr> results;
  for (const Expr& expr : alike) {
    totals.push_back(
        start(expr, is_wide && is_f32_sum(expr) ? Type::F64 : expr.type(), "", place.block));
    results.push_back(cast(expr.type(), read(totals.back())));
  }
  loops(nest.outer, place, [&](Place block) {
    std::vector<Buffer> parts = totals;
    for (std::size_t which = 0; which < alike.size() && !nest.outer.empty(); ++which) {
      parts[which] = start(alike[which], alike[which].type(), ".part", block.block);
    }
    loops(nest.inner, block, [&](Place inside) {
      for (std::size_t which = 0; which < alike.size(); ++which) {
        const Reduce& reduction = *alike[which].as<Reduce>();
        const Expr term = value(substitute(reduction.body, nest.values), inside);
        add(inside.block, parts[which], term, reduction.reduction);
      }
    });
    for (std::size_t which = 0; which < alike.size() && !nest.outer.empty(); ++which) {
      add(block.block, totals[which], read(parts[which]), alike[which].as<Reduce>()->reduction);
    }
  });
  return results;
}

Expr Opener::arg_reduction(const Reduce& reduction, Place place) {
  Substitution renaming;
  Range range = as_loops(reduction.ranges, renaming).front();
  range.start = value(range.start, place);
  range.stop = value(range.stop, place);
  const bool seeks_max = reduction.reduction == Reduction::ArgMax;
  const Type type = reduction.body.type();
  const Expr has_any = operate(Op::Greater, {index_value(range.extent()), index_value(0)});
  const Expr first = operate(Op::Select, {has_any, index_value(range.start), index_value(-1)});
  const Buffer where = scalar("where", Type::I64, first, place.block);
  const Buffer best = scalar(
      "best", type, identity(seeks_max ? Reduction::Max : Reduction::Min, type), place.block);

  loops({range}, place, [&](Place inside) {
    const Expr term = value(substitute(reduction.body, renaming), inside);
    const Expr next = read(scalar("next", type, term, inside.block));
    Expr wins = operate(seeks_max ? Op::Greater : Op::Less, {next, read(best)});
    if (is_float(type)) {
      const Expr is_number = operate(Op::Not, {operate(Op::IsNan, {read(best)})});
      wins = operate(Op::Or, {wins, operate(Op::And, {operate(Op::IsNan, {next}), is_number})});
    }
    If update{wins};
    add(update.then_block, best, next);
    add(update.then_block, where, index_value(index_of(range)));
    inside.block.push_back(Stmt::make(std::move(update), location_));
  });
  return read(where);
}

Buffer Opener::scalar(const std::string& suffix, Type type, const std::optional<Expr>& initial,
                      Block& block) {
  Buffer buffer{turn_.fresh(stem_ + "." + suffix), type};
  block.push_back(declare(buffer, location_));
  if (initial) block.push_back(assign(buffer.name, element(buffer), *initial, location_));
  return buffer;
}

void Opener::add(Block& block, const Buffer& target, const Expr& value,
                 std::optional<Reduction> accumulate) {
  block.push_back(assign(turn_.fresh(target.name), element(target), cast(target.type, value),
                         location_, accumulate));
}

}  // namespace dojo
