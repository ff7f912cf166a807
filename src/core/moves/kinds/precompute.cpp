// precompute STATEMENT gives a statement of its own to the first costly part that an array
// statement would compute again and again. It names the new temporary.
//
//     y[i, j] = x[i, j] / sum[k](x[k, j])      ->      y.once[j] = sum[k](x[k, j])
//                                                      y[i, j] = x[i, j] / y.once[j]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/ranges.h"

namespace dojo {
namespace {

class Extractor {
 public:
  Extractor(Turn& turn, const Site& site)
      : turn_(turn),
        location_(site.stmt().location()),
        stem_(site.stmt().as<Assign>()->name),
        facts_(site.facts(turn.program())),
        buffers_(buffers_of(turn.program())) {}

  Expr extract(const Expr& expr, const std::vector<Range>& around) {
    if (!is_costly(expr)) return expr;
    if (found_) return expr == found_->first ? found_->second : extract_within(expr, around);
    const std::vector<Range> needed = ranges_needed(variables_of(expr), around);
    if (!is_repeated(expr, needed, around) || !store(expr, needed))
      return extract_within(expr, around);
    return found_->second;
  }

  const Block& statements() const { return statements_; }

 private:
  Expr extract_within(const Expr& expr, std::vector<Range> around) {
    if (const auto* reduction = expr.as<Reduce>()) {
      around.insert(around.end(), reduction->ranges.begin(), reduction->ranges.end());
      // Another reduction's index of the same name is not the same index.
      const Names bound = names_of(reduction->ranges);
      if (found_ && intersects(variables_of(found_->first), bound)) return expr;
    }
    return map_children(
        expr, [&](const Expr& child) { return extract(child, around); },
        [](const Index& index) { return index; });
  }

  /// What only the innermost loops repeat is left to `hoist`, unless it is a reduction.
  static bool is_repeated(const Expr& expr, const std::vector<Range>& needed,
                          const std::vector<Range>& around) {
    if (needed.size() == around.size()) return false;
    const bool reduces = has_reduction(expr);
    return reduces || !std::equal(needed.begin(), needed.end(), around.begin());
  }

  bool store(const Expr& expr, const std::vector<Range>& ranges) {
    const Facts inside = facts_.inside(ranges);
    Buffer buffer{{}, expr.type()};
    std::vector<Index> subscripts;
    for (const Range& range : ranges) {
      const auto room = room_for(range.extent(), inside, names_of(ranges));
      if (!room || range.step != 1 || !buffers_read(range).empty()) return false;
      buffer.shape.push_back(*room);
      subscripts.push_back(index_of(range) - range.start);
    }
    if (!can_speculate(expr, inside, buffers_)) return false;
    buffer.name = turn_.fresh(stem_ + ".once");
    const Assign definition{buffer.name, ranges, element(buffer, subscripts), std::nullopt, expr};
    statements_ = {declare(buffer, location_), Stmt::make(definition, location_)};
    found_.emplace(expr, read(buffer, subscripts));
    return true;
  }

  Turn& turn_;
  Location location_;
  std::string stem_;
  Facts facts_;
  Buffers buffers_;
  std::optional<std::pair<Expr, Expr>> found_;
  Block statements_;
};

Program precompute(Turn& turn) {
  const Site site = turn.assign(0);
  Assign statement = *site.stmt().as<Assign>();
  Extractor extractor(turn, site);
  statement.value = extractor.extract(statement.value, statement.ranges);
  Block block = extractor.statements();
  if (block.empty()) turn.refuse("it repeats nothing costly that is safe to compute early");
  block.push_back(at(site, statement));
  return replace(turn.program(), site, block);
}

}  // namespace

const MoveKind kPrecompute{
    .name = "precompute",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}},
               "stores a costly part that would be computed again and again",
               "there is none that stays in bounds"}},
    .play = precompute,
    .offer = offer_assign,
    .traits = {.reads_early = true},
};

}  // namespace dojo
