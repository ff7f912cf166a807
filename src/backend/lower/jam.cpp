#include "backend/lower/jam.h"

#include <algorithm>

#include "core/analysis/uses.h"

namespace dojo {
namespace {

/// The statement that each copy has at one position.
using Twins = std::vector<Stmt>;

template <class T, class Part>
auto parts_of(const Twins& twins, Part T::* part) {
  std::vector<Part> parts;
  parts.reserve(twins.size());
  for (const Stmt& twin : twins) {
    parts.push_back(twin.as<T>()->*part);
  }
  return parts;
}

template <class T>
bool all_equal(const std::vector<T>& values) {
  return std::ranges::count(values, values.front()) == std::ssize(values);
}

/// The values that some copy's range has, and those that all have.
struct Overlap {
  Range any;
  Range all;
};

Overlap overlap_of(const std::vector<Range>& ranges, const Facts& facts) {
  Overlap overlap{ranges.front(), ranges.front()};
  for (const Range& range : ranges) {
    overlap.any.start = facts.simplify(min(overlap.any.start, range.start));
    overlap.any.stop = facts.simplify(max(overlap.any.stop, range.stop));
    overlap.all.start = facts.simplify(max(overlap.all.start, range.start));
    overlap.all.stop = facts.simplify(min(overlap.all.stop, range.stop));
  }
  return overlap;
}

Expr contains(const Range& own, const Range& widest) {
  const Expr index = index_value(Index::variable(own.name));
  const Expr from_start = operate(Op::GreaterEqual, {index, index_value(own.start)});
  const Expr before_stop = operate(Op::Less, {index, index_value(own.stop)});
  if (own.start == widest.start) return before_stop;
  return own.stop == widest.stop ? from_start : operate(Op::And, {from_start, before_stop});
}

/// Whether the body has loops, and they are all empty outside the copy's own range.
bool idles_outside(const Loop& loop, const Range& widest, const Facts& facts) {
  const Facts outside = facts.inside(widest).given(contains(loop.range, widest), false);
  const auto is_loop = [](const Stmt& stmt) { return stmt.as<Loop>() != nullptr; };
  return std::ranges::any_of(loop.body, is_loop) &&
         std::ranges::all_of(loop.body, [&](const Stmt& stmt) {
           const auto* inner = stmt.as<Loop>();
           return !inner || (buffers_read(inner->range).empty() &&
                             outside.proves_nonnegative(-inner->range.extent()));
         });
}

/// Puts a test around all that is not a loop, which idles by itself, or a declaration.
Block guarded_between_loops(Block body, const Expr& is_live) {
  for (Stmt& stmt : body) {
    if (!stmt.as<Loop>() && !stmt.as<Declare>()) stmt = Stmt::make(If{is_live, {stmt}});
  }
  return body;
}

/// Such a body goes copy by copy, so that what a copy broadcasts is used at once and then freed.
bool is_several_sums(const Block& body) {
  return body.size() > 1 && std::ranges::all_of(body, [](const Stmt& stmt) {
           return stmt.as<Assign>() && stmt.as<Assign>()->accumulate;
         });
}

class Jammer {
 public:
  explicit Jammer(const Buffers& buffers) : buffers_(buffers) {}

  Block jam(const std::vector<Block>& copies, const Facts& facts) const {
    Block result;
    const auto has_same_length = [&](const Block& copy) { return copy.size() == copies[0].size(); };
    if (!std::ranges::all_of(copies, has_same_length) || is_several_sums(copies.front())) {
      std::ranges::for_each(copies, [&](const Block& copy) { append(result, copy); });
      return result;
    }
    for (std::size_t position = 0; position < copies.front().size(); ++position) {
      Twins twins;
      for (const Block& copy : copies) {
        twins.push_back(copy[position]);
      }
      append(result, jam_twins(twins, facts));
    }
    return result;
  }

 private:
  Block jam_twins(const Twins& twins, const Facts& facts) const {
    const Stmt& first = twins.front();
    const auto is_alike = [&](const Stmt& twin) {
      return twin.node().value.index() == first.node().value.index();
    };
    if (!std::ranges::all_of(twins, is_alike)) return twins;
    if (first.as<Loop>()) return jam_loops(twins, facts);
    if (first.as<Prefetch>() && all_equal(twins)) return {first};
    const auto* branch = first.as<If>();
    if (!branch || !all_equal(parts_of(twins, &If::condition))) return twins;
    const Expr& condition = branch->condition;
    return {Stmt::make(If{condition, jam(parts_of(twins, &If::then_block), facts.given(condition)),
                          jam(parts_of(twins, &If::else_block), facts.given(condition, false))})};
  }

  Stmt in_step(const Range& range, const Marks& marks, const std::vector<Block>& bodies,
               const Facts& facts) const {
    return Stmt::make(Loop{range, marks, jam(bodies, facts.inside(range))});
  }

  Block jam_loops(const Twins& twins, const Facts& facts) const {
    const Loop& first = *twins.front().as<Loop>();
    const std::vector<Range> ranges = parts_of(twins, &Loop::range);
    std::vector<Block> bodies = parts_of(twins, &Loop::body);
    if (all_equal(ranges)) return {in_step(first.range, first.marks, bodies, facts)};
    if (first.range.step != 1 || !buffers_read(first.range).empty()) return twins;

    const Overlap overlap = overlap_of(ranges, facts);
    const auto idles = [&](const Stmt& twin) {
      return idles_outside(*twin.as<Loop>(), overlap.any, facts);
    };
    const bool is_vector = first.marks.vector > 1;
    if (!is_vector && !std::ranges::all_of(twins, idles))
      return with_ragged_ends(twins, overlap.all, facts);
    for (std::size_t copy = 0; copy < bodies.size(); ++copy) {
      Block& body = bodies[copy];
      const Expr is_live = contains(ranges[copy], overlap.any);
      body = is_vector ? guarded(body, is_live, buffers_declared(body), facts.inside(overlap.any))
                       : guarded_between_loops(body, is_live);
    }
    return {in_step(overlap.any, first.marks, bodies, facts)};
  }

  /// Each copy runs alone up to the common part, and again after it.
  Block with_ragged_ends(const Twins& twins, const Range& common, const Facts& facts) const {
    Block result;
    const auto add_alone = [&](const Loop& loop, const Index& start, const Index& stop) {
      if (!facts.allows({stop - start - 1})) return;
      const Range part{loop.range.name, facts.simplify(start), facts.simplify(stop)};
      result.push_back(Stmt::make(Loop{part, {.interleave = loop.marks.interleave}, loop.body}));
    };
    for (const Stmt& twin : twins) {
      const Loop& loop = *twin.as<Loop>();
      add_alone(loop, loop.range.start, min(loop.range.stop, common.start));
    }
    result.push_back(
        in_step(common, twins.front().as<Loop>()->marks, parts_of(twins, &Loop::body), facts));
    for (const Stmt& twin : twins) {
      const Loop& loop = *twin.as<Loop>();
      add_alone(loop, max(common.start, common.stop), loop.range.stop);
    }
    return result;
  }

  /// Keeps the lanes outside a copy's range from having any effect. Their own scalars need no
  /// guard, which keeps masks out of an inner loop over a register tile.
  Block guarded(const Block& body, const Expr& is_live, const Names& own,
                const Facts& facts) const {
    Block result;
    for (const Stmt& stmt : body) {
      const auto* loop = stmt.as<Loop>();
      const auto* assign = stmt.as<Assign>();
      const bool is_harmless = assign && own.contains(assign->target.buffer) &&
                               assign->target.subscripts.empty() &&
                               can_speculate(assign->value, facts, buffers_);
      if (loop && buffers_read(loop->range).empty()) {
        const Block inner = guarded(loop->body, is_live, own, facts.inside(loop->range));
        result.push_back(Stmt::make(Loop{loop->range, loop->marks, inner}));
      } else if (is_harmless || stmt.as<Declare>() || stmt.as<Prefetch>()) {
        result.push_back(stmt);
      } else {
        result.push_back(Stmt::make(If{is_live, {stmt}}));
      }
    }
    return result;
  }

  const Buffers& buffers_;
};

}  // namespace

Block jam(const std::vector<Block>& copies, const Facts& facts, const Buffers& buffers) {
  return Jammer(buffers).jam(copies, facts);
}

}  // namespace dojo
