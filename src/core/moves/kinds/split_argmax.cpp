// split_argmax STATEMENT finds each argmax or argmin of stored values in two reductions, which
// lanes can share: the extreme value, and then the first index that has it.
//
//     argmax[j](x[j])      ->      min[j](j if x[j] == max[k](x[k]) or isnan(x[j]) else LARGEST)
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Expr in_two_passes(Turn& turn, const Reduce& search, const Facts& facts) {
  const Range& range = search.ranges.front();
  Range first_pass = range;
  first_pass.name = turn.fresh(range.name);
  const Expr best =
      reduce(search.reduction == Reduction::ArgMax ? Reduction::Max : Reduction::Min, {first_pass},
             substitute(search.body, {{range.name, index_of(first_pass)}}));
  Expr is_best = operate(Op::Equal, {search.body, best});
  if (is_float(best.type()))
    is_best = operate(Op::Or, {is_best, operate(Op::IsNan, {search.body})});

  const auto limit = facts.constant_upper_bound(range.extent());
  const Type type = limit && *limit < highest_integer(Type::I32) ? Type::I32 : Type::I64;
  const Expr none = identity(Reduction::Min, type);
  const Expr position = cast(type, index_value(index_of(range) - range.start));
  const Expr found =
      reduce(Reduction::Min, {range}, operate(Op::Select, {is_best, position, none}));
  const Expr index = operate(Op::Add, {cast(Type::I64, found), index_value(range.start)});
  return operate(Op::Select, {operate(Op::Equal, {found, none}), index_value(-1), index});
}

Program split_argmax(Turn& turn) {
  const Site site = turn.assign(0);
  Assign statement = *site.stmt().as<Assign>();
  const Facts facts = site.facts(turn.program()).inside(statement.ranges);
  statement.value = replace_parts(statement.value, [&](const Expr& part) -> std::optional<Expr> {
    const auto* search = part.as<Reduce>();
    if (!search) return std::nullopt;
    // A computed value might round differently the second time, and then match nothing.
    const bool qualifies = is_arg_reduction(search->reduction) && search->body.as<Load>() &&
                           search->ranges.front().step == 1 && !has_reduction(search->body);
    return qualifies ? in_two_passes(turn, *search, facts) : part;
  });
  if (statement == *site.stmt().as<Assign>()) turn.refuse("it has no argmax or argmin of an array");
  return replace(turn.program(), site, {at(site, statement)});
}

}  // namespace

const MoveKind kSplitArgmax{
    .name = "split_argmax",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}},
               "finds the extreme value, then its first index",
               "no `argmax` or `argmin` is of stored values"}},
    .play = split_argmax,
    .offer = offer_assign,
};

}  // namespace dojo
