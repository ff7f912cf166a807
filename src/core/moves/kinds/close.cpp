// close LOOP turns a loop of statements into statements over all of its iterations. What
// was a product with a vector in each iteration becomes one product of matrices.
//
//     for k in 0..K:                        ->      c[i, j] += sum[k](a[i, k] * b[k, j])
//         c[i, j] += a[i, k] * b[k, j]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

class Closer {
 public:
  Closer(Turn& turn, const Site& site) : turn_(turn), facts_(site.facts(turn.program())) {
    range_ = given_ = site.stmt().as<Loop>()->range;
    if (range_.step < 0) range_ = {range_.name, range_.stop + 1, range_.start + 1};
    buffers_ = buffers_of(turn.program());
  }

  Block close(Block body) {
    own_ = buffers_declared(body);
    for (const std::string& temporary : own_) {
      body = rewrite_accesses(body, temporary, [&](Access access) {
        access.subscripts.insert(access.subscripts.begin(), index_of(range_) - range_.start);
        return access;
      });
    }
    require_separable(body);
    for (Stmt& stmt : body) {
      const auto* declaration = stmt.as<Declare>();
      stmt = declaration ? declare(widened(declaration->buffer), stmt.location())
                         : Stmt::make(closed(*stmt.as<Assign>()), stmt.location());
    }
    return body;
  }

 private:
  /// Each statement is to run for all iterations at once, before the next starts.
  void require_separable(const Block& body) const {
    const Setting setting{turn_.program(), facts_};
    const auto may_swap = [&](const Use& a, const Use& b) {
      return commute(turn_.program(), a, b);
    };
    Block earlier;
    for (const Stmt& stmt : body) {
      if (stmt.as<Declare>()) continue;
      // An array statement may overwrite what its earlier iterations have read.
      Assign reading = *stmt.as<Assign>();
      Assign writing = reading;
      reading.target = {"%read"};
      reading.accumulate.reset();
      writing.value = integer_constant(0, writing.value.type());
      const Block writes{Stmt::make(writing, stmt.location())};
      turn_.refuse_if(carried_conflict(setting, {given_, {}, writes}, may_swap));
      turn_.refuse_if(
          backward_conflict(setting, given_, {Stmt::make(reading, stmt.location())}, writes));
      turn_.refuse_if(backward_conflict(setting, given_, earlier, {stmt}));
      earlier.push_back(stmt);
    }
  }

  Buffer widened(Buffer buffer) {
    buffer.shape.insert(buffer.shape.begin(), range_.extent());
    for (Index& length : buffer.shape) {
      const auto room = room_for(length, facts_.inside(range_), {range_.name});
      if (!room) turn_.refuse("the sizes set no limit to how large {} would be", buffer.name);
      length = facts_.simplify(max(*room, 0));
    }
    return buffers_[buffer.name] = buffer;
  }

  /// How far to shift a range of a triangle, so that the largest operand no longer slides with the
  /// loop.
  Index shift_for(const Range& range, const Expr& value, const Names& inner) const {
    Index shift = 0;
    std::size_t rank = 0;
    if (!depends_on(range, range_.name)) return shift;
    for_each_expr(value, [&](const Expr& part) {
      const auto* read = part.as<Load>();
      if (!read || own_.contains(read->access.buffer)) return;
      for (const Index& subscript : read->access.subscripts) {
        const Index rest = subscript - index_of(range);
        const bool is_shifted = stride_of(subscript, range.name) == 1 && !reads_data(rest) &&
                                !intersects(variables_of(rest), inner);
        if (is_shifted && read->access.subscripts.size() > rank) {
          shift = rest;
          rank = read->access.subscripts.size();
        }
      }
    });
    return shift;
  }

  Substitution straighten(std::vector<Range>& ranges, const Expr& value, const Names& inner) const {
    Substitution values;
    for (Range& range : ranges) {
      const Index shift = range.step == 1 ? shift_for(range, value, inner) : 0;
      range = substitute(range, values);
      range.start = range.start + shift;
      range.stop = range.stop + shift;
      values[range.name] = index_of(range) - shift;
    }
    return values;
  }

  void straighten(Assign& statement) const {
    Names inner = names_of(statement.ranges);
    for_each_expr(statement.value, [&](const Expr& part) {
      if (part.as<Reduce>()) inner.merge(names_of(part.as<Reduce>()->ranges));
    });
    const Substitution values = straighten(statement.ranges, statement.value, inner);
    statement.target = substitute(statement.target, values);
    statement.value = rewrite(substitute(statement.value, values), [&](const Expr& part) {
      const auto* reduction = part.as<Reduce>();
      if (!reduction || is_arg_reduction(reduction->reduction)) return part;
      std::vector<Range> ranges = reduction->ranges;
      const Substitution shifted = straighten(ranges, reduction->body, inner);
      return reduce(reduction->reduction, ranges, substitute(reduction->body, shifted));
    });
  }

  /// The same points, with the loop's range last.
  std::optional<std::vector<Range>> with_loop_last(std::vector<Range> ranges) const {
    const Facts inside = facts_.inside(range_);
    std::vector<Index> conditions;
    for (Range& range : ranges) {
      if (!depends_on(range, range_.name)) continue;
      const auto start = inside.lower_bound(range.start, {range_.name});
      const auto stop = inside.upper_bound(range.stop, {range_.name});
      if (!start || !stop || range.step != 1 || !buffers_read(range).empty()) return std::nullopt;
      for (const Index& margin :
           {index_of(range) - range.start, range.stop - 1 - index_of(range)}) {
        if (depends_on(margin, range_.name)) conditions.push_back(margin);
      }
      range = {range.name, facts_.simplify(*start), facts_.simplify(*stop)};
    }
    const auto last = restrict_range(range_, conditions, facts_.inside(ranges));
    if (!last) return std::nullopt;
    ranges.push_back(*last);
    return ranges;
  }

  Assign closed(Assign statement) const {
    straighten(statement);
    const auto sunk = with_loop_last(statement.ranges);
    if (sunk && statement.accumulate && !depends_on(statement.target, range_.name)) {
      const std::vector<Range> outer(sunk->begin(), sunk->end() - 1);
      if (facts_.inside(outer).proves_in_bounds(statement.target,
                                                buffers_.at(statement.target.buffer))) {
        statement.ranges = outer;
        statement.value = reduced_over(sunk->back(), *statement.accumulate, statement.value);
        return statement;
      }
    }
    // Tiles line up only along indices that have the same bounds in every row.
    if (sunk && is_triangular_reduction(statement)) {
      statement.ranges = *sunk;
    } else {
      statement.ranges.insert(statement.ranges.begin(), range_);
    }
    return statement;
  }

  bool is_triangular_reduction(const Assign& statement) const {
    const auto starts_with_loop = [&](const Range& range) {
      return depends_on(range.start, range_.name);
    };
    return any_expr(statement.value, [&](const Expr& part) {
      const auto* reduction = part.as<Reduce>();
      return reduction && (std::ranges::any_of(statement.ranges, starts_with_loop) ||
                           depends_on(reduction->ranges.front(), range_.name));
    });
  }

  static Expr reduced_over(const Range& range, Reduction reduction, const Expr& term) {
    const auto* inner = term.as<Reduce>();
    if (!inner || inner->reduction != reduction) return reduce(reduction, {range}, term);
    std::vector<Range> ranges = inner->ranges;
    ranges.insert(ranges.begin(), range);
    return reduce(reduction, ranges, inner->body);
  }

  Turn& turn_;
  Facts facts_;
  /// The loop's range, and the same counted upward.
  Range given_;
  Range range_;
  Buffers buffers_;
  Names own_;
};

Program close_loop(Turn& turn) {
  const Site site = turn.loop(0);
  const Loop& loop = *site.stmt().as<Loop>();
  if (loop.marks != Marks{} || std::abs(loop.range.step) != 1)
    turn.refuse("it has marks or a step");
  if (!buffers_read(loop.range).empty()) turn.refuse("its bounds are read from data");
  const auto is_plain = [](const Stmt& stmt) { return stmt.as<Assign>() || stmt.as<Declare>(); };
  if (!std::ranges::all_of(loop.body, is_plain)) turn.refuse("its body has more than assignments");
  if (has_checked_use(uses_in(loop.body))) turn.refuse("some subscripts in it are checked");
  return replace(turn.program(), site, Closer(turn, site).close(loop.body));
}

/// An open loop is as the player made it.
Offers offer_closing(const Site& site) {
  const auto* loop = site.stmt().as<Loop>();
  return loop && holds_array_code(loop->body) ? offer_loop(site) : Offers{};
}

}  // namespace

const MoveKind kClose{
    .name = "close",
    .forms = {{MoveGroup::ArrayStatements,
               {{"LOOP"}},
               "the reverse: turns a loop of statements into statements with one more index, or "
               "one more sum",
               "a conflict would change order; an iteration reads what the same statement wrote "
               "in an earlier one; it has marks, a step, inner blocks, checked subscripts or "
               "bounds read from data"}},
    .play = close_loop,
    .offer = offer_closing,
    .traits = {.widens_scopes = true},
};

}  // namespace dojo
