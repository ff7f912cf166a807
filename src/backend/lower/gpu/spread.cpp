#include "backend/lower/gpu/spread.h"

#include <algorithm>

#include "backend/lower/gpu/in_step.h"
#include "core/analysis/teams.h"

namespace dojo::lowering {
namespace {

/// A thread has no vector registers, but loads and stores this many elements at once.
constexpr int kWidestAccess = 4;
constexpr std::int64_t kMostCopiesForAThread = 64;

Expr is_below(const Index& index, const Index& stop) {
  return operate(Op::Less, {index_value(index), index_value(stop)});
}

Block under(const std::optional<Expr>& condition, const Block& block) {
  return condition ? Block{Stmt::make(If{*condition, block})} : block;
}

/// How the iterations of one round are dealt out: each thread gets `copies` runs of `lanes`.
struct Deal {
  explicit Deal(const Marks& marks)
      : threads(marks.threads),
        lanes(std::min(marks.vector, kWidestAccess)),
        copies(std::min<std::int64_t>(marks.interleave, kMostCopiesForAThread / lanes)) {}

  std::int64_t round() const { return threads * copies * lanes; }

  std::vector<Index> iterations(const Index& first, const Index& thread) const {
    std::vector<Index> values;
    for (std::int64_t copy = 0; copy < copies; ++copy) {
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        values.push_back(first + ((thread + (copy * threads)) * lanes) + lane);
      }
    }
    return values;
  }

  std::int64_t threads;
  std::int64_t lanes;
  std::int64_t copies;
};

class Spreader {
 public:
  explicit Spreader(const Program& program)
      : stock_{names_of(program), buffers_of(program), joint_arrays(program.body)} {
    for (const Parameter& parameter : program.parameters) {
      if (parameter.role == Role::Input) stock_.inputs.insert(parameter.buffer.name);
    }
  }

  Block spread(const Block& block, const Facts& facts) {
    Block result;
    for (const Stmt& stmt : block) {
      if (const auto fill = as_joint_fill(stmt, stock_.joint)) {
        result.push_back(flattened(*fill, facts));
      } else if (const auto* loop = stmt.as<Loop>()) {
        result.push_back(spread(*loop, facts));
      } else if (const auto* branch = stmt.as<If>()) {
        const Expr& test = branch->condition;
        result.push_back(Stmt::make(If{test, spread(branch->then_block, facts.given(test)),
                                       spread(branch->else_block, facts.given(test, false))}));
      } else if (!stmt.as<Prefetch>()) {
        result.push_back(stmt);
      }
    }
    return result;
  }

 private:
  Stmt spread(Loop loop, const Facts& facts) {
    loop.body = spread(loop.body, facts.inside(loop.range));
    Marks& marks = loop.marks;
    if (!marks.binds_threads()) {
      if (marks.vector > 1)
        marks.interleave = std::min(std::exchange(marks.vector, 1), kWidestAccess);
      marks.parallel = false;
      return Stmt::make(std::move(loop));
    }
    const Range threads{fresh(loop, "thread"), 0, marks.threads};
    const Index thread = Index::variable(threads.name);
    const Block body = std::ranges::any_of(loop.body, is_collective)
                           ? in_rounds(loop, thread, facts)
                           : at_own_pace(loop, thread, facts);
    return Stmt::make(Loop{threads, {.level = marks.level, .threads = marks.threads}, body});
  }

  /// Threads that need not meet take whole rounds with no tests, and then single iterations.
  Block at_own_pace(const Loop& loop, const Index& thread, const Facts& facts) {
    const Range& range = loop.range;
    const Deal deal(loop.marks);
    const Index count = facts.simplify(max(range.extent(), 0));
    const bool has_copies = deal.round() > deal.threads;
    const Index rounds = has_copies || count == deal.round()
                             ? facts.simplify(floor_div(count, deal.round()))
                             : Index(0);
    Block result;
    if (rounds != 0) {
      append(result, repeated(loop, rounds, facts, [&](const Index& round) {
               return in_step(loop, deal.iterations(range.start + (round * deal.round()), thread),
                              std::nullopt, facts, stock_);
             }));
    }
    const Index done = rounds * deal.round();
    if (facts.proves_at_most(count, done)) return result;
    const Range rest{fresh(loop, "rest"), range.start + done + thread, range.stop, deal.threads};
    const Block body = in_step(loop, {Index::variable(rest.name)}, std::nullopt, facts, stock_);
    result.push_back(Stmt::make(Loop{rest, {}, body}));
    return result;
  }

  /// Threads that must meet all take every round, and test what they do past the loop's end.
  Block in_rounds(const Loop& loop, const Index& thread, const Facts& facts) {
    const Range& range = loop.range;
    const Deal deal(loop.marks);
    const Index extent = range.extent();
    const bool is_one_round = facts.proves_at_most(extent, deal.round());
    const bool is_last_full = facts.proves_equal(floor_mod(extent, deal.round()), 0);
    const Index rounds = ceil_div(extent, deal.round());
    const Range widened{range.name, range.start,
                        range.start + ((is_one_round ? Index(1) : rounds) * deal.round())};
    const auto one_round = [&](const Index& round) {
      return in_step(loop, deal.iterations(range.start + (round * deal.round()), thread),
                     is_last_full ? std::nullopt : std::optional(widened), facts, stock_);
    };
    if (!is_one_round) return repeated(loop, rounds, facts, one_round);
    const bool may_be_empty = !facts.proves_nonnegative(extent - 1);
    return under(may_be_empty ? std::optional(is_below(0, extent)) : std::nullopt, one_round(0));
  }

  Block repeated(const Loop& loop, const Index& rounds, const Facts& facts,
                 const std::function<Block(const Index&)>& one_round) {
    if (rounds == 1) return one_round(0);
    if (facts.proves_at_most(rounds, 1)) return under(is_below(0, rounds), one_round(0));
    const Range range{fresh(loop, "round"), 0, rounds};
    return {Stmt::make(Loop{range, {}, one_round(Index::variable(range.name))})};
  }

  Stmt flattened(const JointFill& fill, const Facts& facts) {
    const std::string flat = claim_name(fill.assignment.as<Assign>()->name + ".flat", stock_.names);
    Substitution values;
    std::vector<Expr> tests;
    std::int64_t count = 1;
    Block body{fill.assignment};
    for (std::size_t depth = fill.loops.size(); depth > 0; --depth) {
      const Loop& loop = fill.loops[depth - 1];
      const Range& range = loop.range;
      const std::int64_t room = std::max<std::int64_t>(room_of(fill, depth - 1, facts), 1);
      const bool is_full = facts.proves_equal(range.extent(), room);
      const bool is_vector = depth == fill.loops.size() && loop.marks.vector >= kWidestAccess &&
                             room % kWidestAccess == 0;
      const std::int64_t lanes = is_vector ? kWidestAccess : 1;
      const Index above = floor_div(Index::variable(flat), count);
      values[range.name] =
          range.start + ((depth == 1 ? above : floor_mod(above, room / lanes)) * lanes);
      body = lanes_of_fill(body, range, lanes, is_full);
      count *= room / lanes;
    }
    return Stmt::make(Loop{{flat, 0, count}, {.parallel = true}, substitute(body, values)});
  }

  static std::int64_t room_of(const JointFill& fill, std::size_t depth, Facts facts) {
    for (std::size_t outer = 0; outer < depth; ++outer) {
      facts = facts.inside(fill.loops[outer].range);
    }
    const auto room = facts.constant_upper_bound(fill.loops[depth].range.extent());
    if (!room) fail("no limit is known to loop {}", fill.loops[depth].range.name);
    return *room;
  }

  /// The body at the range's index and the next few, with one test for all where that will do.
  static Block lanes_of_fill(const Block& body, const Range& range, std::int64_t lanes,
                             bool is_full) {
    const Index first = Index::variable(range.name);
    Block together;
    Block one_by_one;
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      const Block copy = substitute(body, {{range.name, first + lane}});
      append(together, copy);
      if (lane + 1 < lanes) append(one_by_one, under(is_below(first + lane, range.stop), copy));
    }
    if (is_full) return together;
    return {Stmt::make(If{is_below(first + (lanes - 1), range.stop), together, one_by_one})};
  }

  std::string fresh(const Loop& loop, const char* suffix) {
    return claim_name(fmt::format("{}.{}", loop.range.name, suffix), stock_.names);
  }

  Stock stock_;
};

}  // namespace

Program spread_over_threads(const Program& program) {
  Program result = program;
  result.body = Spreader(program).spread(program.body, Facts(program));
  return result;
}

bool is_collective(const Stmt& stmt) {
  return any_stmt({stmt}, [](const Stmt& inner) {
    const auto* loop = inner.as<Loop>();
    return loop && (loop->marks.binds_threads() || loop->marks.parallel);
  });
}

}  // namespace dojo::lowering
