#include "core/moves/nan_search.h"

#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/opener.h"
#include "core/moves/ranges.h"
#include "core/moves/softmax.h"

namespace dojo {
namespace {

/// At least two registers on any target.
constexpr int kSearchLanes = 32;

Block with_innermost_in_lanes(const Block& block) {
  return rewrite_stmts(block, [](const Stmt& stmt) -> Block {
    const auto* loop = stmt.as<Loop>();
    if (!loop || only_loop(loop->body) || loop->range.step != 1) return {stmt};
    return {Stmt::make(Loop{loop->range, {.vector = kSearchLanes}, loop->body}, stmt.location())};
  });
}

/// The indices around a reduction that its terms, or their ranges, depend on.
std::vector<Range> rows_of(const SkippedTerms& skipped, const Expr& term) {
  return ranges_needed(variables_of(reduce(Reduction::Sum, skipped.ranges, term)), skipped.around);
}

std::optional<std::vector<Index>> shape_over(const std::vector<Range>& rows, const Facts& facts) {
  std::vector<Index> shape;
  for (const Range& row : rows) {
    const auto room = room_for(row.extent(), facts.inside(rows), names_of(rows));
    if (!room || row.step != 1 || !buffers_read(row).empty()) return std::nullopt;
    shape.push_back(*room);
  }
  return shape;
}

}  // namespace

Block opened_nest(Turn& turn, const std::string& stem, const std::vector<Range>& ranges,
                  const Block& body, const Facts& facts) {
  Substitution renaming;
  std::vector<Range> loops;
  for (const Range& range : ranges) {
    loops.push_back(substitute(range, renaming));
    loops.back().name = turn.fresh(stem + "." + written_name(range.name));
    renaming[range.name] = index_of(loops.back());
  }
  const Block nested = nest(loops, substitute(body, renaming), body.front().location());
  return Opener(turn, std::nullopt).open(nested, facts);
}

Expr add_nan_search(Turn& turn, const std::string& stem, const NanSearch& search,
                    const Facts& facts, Block& block) {
  const Buffer total{turn.fresh(stem), search.term.type()};
  block.push_back(declare(total, {}));
  block.push_back(assign(total.name, element(total), real_constant(0, total.type), {}));
  const Stmt step =
      assign(turn.fresh(total.name + ".term"), element(total), search.term, {}, Reduction::Sum);
  const Block loops = opened_nest(turn, total.name, search.ranges, {step}, facts);
  const bool in_lanes = search.takes_lanes && !holds_array_code(nest(search.ranges, {step}, {}));
  append(block, in_lanes ? with_innermost_in_lanes(loops) : loops);
  return read(total);
}

NanSearch along_memory(Expr term, std::vector<Range> ranges, const Facts& facts) {
  if (is_box(ranges)) ranges = in_memory_order(term, ranges);
  return {std::move(term), std::move(ranges), facts.ranges().empty()};
}

Block rerun_unless_finite(Turn& turn, const Stmt& statement, const Expr& factor,
                          const std::vector<Range>& ranges, const Facts& facts) {
  if (!is_float(factor.type())) return {};
  Assign exact = *statement.as<Assign>();
  const Expr term = operate(Op::Mul, {factor, real_constant(0, factor.type())});
  Block block;
  const Expr found =
      add_nan_search(turn, exact.name + ".search", along_memory(term, ranges, facts), facts, block);
  exact.name = turn.fresh(exact.name + ".exact");
  const If rerun{operate(Op::IsNan, {found}), {Stmt::make(exact, statement.location())}};
  block.push_back(Stmt::make(rerun, statement.location()));
  return block;
}

bool can_find_nan(const Program& program, const SkippedTerms& skipped, const Expr& term,
                  const Facts& facts) {
  const auto moves_live_part = [&](const Range& range) {
    return depends_on(skipped.live, range.name);
  };
  const std::vector<Range> rows = rows_of(skipped, term);
  return std::ranges::none_of(skipped.ranges, moves_live_part) && shape_over(rows, facts) &&
         can_speculate(reduce(Reduction::Sum, skipped.ranges, term), facts.inside(rows),
                       buffers_of(program));
}

Expr add_test_for_skipped_nan(Turn& turn, const std::string& stem, const SkippedTerms& skipped,
                              const Expr& term, const Facts& facts, Block& block) {
  const std::vector<Range> rows = rows_of(skipped, term);
  const std::vector<Range> points = followed_by(rows, skipped.ranges);
  const Expr any = add_nan_search(turn, stem, along_memory(term, points, facts), facts, block);

  const Range& whole = skipped.ranges.back();
  Block noting;
  const auto extreme_place = [&](const char* suffix, Reduction extreme) {
    const Buffer places{turn.fresh(stem + suffix), Type::I64, *shape_over(rows, facts)};
    Expr place = element_for(places, rows);
    const Access& target = place.as<Load>()->access;
    const Stmt start = assign(places.name, target, identity(extreme, Type::I64), {});
    block.push_back(declare(places, {}));
    append(block, opened_nest(turn, places.name, rows, {start}, facts));
    noting.push_back(assign(turn.fresh(places.name + ".found"), target,
                            index_value(index_of(whole)), {}, extreme));
    return place;
  };
  Expr test = operate(Op::GreaterEqual,
                      {extreme_place(".last", Reduction::Max), index_value(skipped.live.stop)});
  if (skipped.live.start != whole.start) {
    const Expr first = extreme_place(".first", Reduction::Min);
    test = operate(Op::Or, {test, operate(Op::Less, {first, index_value(skipped.live.start)})});
  }
  const Stmt step = Stmt::make(If{operate(Op::IsNan, {term}), noting});
  const Block locating = opened_nest(turn, stem + ".place", points, {step}, facts);
  block.push_back(Stmt::make(If{operate(Op::IsNan, {any}), locating}));
  return test;
}

}  // namespace dojo
