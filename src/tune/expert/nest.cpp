#include "tune/expert/nest.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/constant_work.h"
#include "core/analysis/lanes.h"
#include "core/analysis/marks.h"
#include "core/ir/control.h"
#include "core/moves/build.h"
#include "tune/expert/repairs.h"

namespace dojo::expert {
namespace {

/// Each lane would have its own copy of arrays that may be long, and go its own way through them.
bool iterates_on_own_arrays(const Loop& loop) {
  constexpr std::int64_t kLongestPrivate = 64;
  const auto is_long = [](const Index& length) {
    return length.as_constant().value_or(INT64_MAX) > kLongestPrivate;
  };
  return has_while(loop.body) && any_stmt(loop.body, [&](const Stmt& stmt) {
           return stmt.as<Declare>() &&
                  std::ranges::any_of(stmt.as<Declare>()->buffer.shape, is_long);
         });
}

constexpr double kShortestPeriod = 64;
constexpr std::int64_t kMostCases = 8;

double instructions_of(const Apply& apply) {
  switch (apply.op) {
    case Op::Add:
    case Op::Sub: {
      const auto is_product = [](const Expr& term) {
        return as_op(term, Op::Mul) || as_op(term, Op::Pow);
      };
      return std::ranges::any_of(apply.operands, is_product) ? 0 : 1;
    }
    case Op::Max:
    case Op::Min: return 2;
    case Op::Div:
    case Op::Sqrt: return 6;
    case Op::Pow: return apply.operands[1].as<Constant>() ? 1 : 40;
    default: return apply.op >= Op::Exp && apply.op <= Op::Atan2 ? 14 : 1;
  }
}

double instructions_of(Assign assign) {
  // A term that is switched off by a test of indices is branched around.
  const Apply* choice = as_op(assign.value, Op::Select);
  if (assign.accumulate && choice && buffers_read(choice->operands[0]).empty()) {
    assign.value = Expr(choice->operands[1]);
  }
  const bool is_fused = assign.accumulate == Reduction::Sum && as_op(assign.value, Op::Mul);
  double count = assign.accumulate && !is_fused ? 1 : 0;
  for_each_expr(assign.value, [&](const Expr& part) {
    const auto* apply = part.as<Apply>();
    if (apply && !buffers_read(part).empty()) count += instructions_of(*apply);
  });
  return count;
}

bool is_long_repair(const If& branch) {
  return tests_for_nan(branch.condition) && !Player::loops_in(branch.then_block).empty();
}

/// The block's statements, with conditions flattened and loops left out.
void collect_direct(const Block& block, Block& direct, std::vector<const Loop*>& loops) {
  for (const Stmt& stmt : block) {
    if (const auto* loop = stmt.as<Loop>()) {
      loops.push_back(loop);
    } else if (const auto* branch = stmt.as<If>()) {
      direct.push_back(Stmt::make(If{branch->condition}));
      if (!is_long_repair(*branch)) collect_direct(branch->then_block, direct, loops);
      collect_direct(branch->else_block, direct, loops);
    } else {
      direct.push_back(stmt);
    }
  }
}

int cases_in(const Loop& loop, const Facts& outside) {
  const Expr index = index_value(index_of(loop.range));
  bool picks = false;
  for_each_expr(Stmt::make(loop), [&](const Expr& part) {
    const Apply* test = as_op(part, Op::Equal);
    picks |= test && test->operands[0] == index && test->operands[1].as<Constant>();
  });
  if (!picks) return 0;
  const std::int64_t most = outside.constant_upper_bound(loop.range.extent()).value_or(0);
  return most > 1 && most <= kMostCases ? static_cast<int>(most) : 0;
}

class Describer {
 public:
  Describer(const Player& player, const Loop& top, const Words& shared)
      : player_(player),
        buffers_(buffers_of(player.program())),
        written_(buffers_written(top.body)),
        constants_(constant_work_of(player.program()).arrays) {
    for (const std::string& loop : shared) {
      for (const std::string& buffer : buffers_declared(player.loop(loop).body)) {
        private_to_[buffer].insert(loop);
      }
    }
  }

  Nest describe(const Loop& loop, const Facts& outside, bool is_within_slight = false) {
    Nest nest{loop.range.name, player_.likely_extent(loop.range, outside.ranges())};
    nest.is_open = player_.is_guess(loop.range.extent()) || reads_data(loop.range.extent());
    nest.is_likely = player_.is_likely(nest.name);
    nest.is_slight = player_.is_slight(loop.body).value_or(is_within_slight);
    const Setting setting{player_.program(), outside};
    const bool is_plain = loop.marks == Marks{} && loop.range.step == 1;
    nest.is_free = is_plain && !carried_conflict(setting, loop);
    nest.can_vectorise = is_plain && !has_marks(loop.body) && !iterates_on_own_arrays(loop) &&
                         !vector_conflict(setting, loop);

    if (const Loop* terms = only_loop(loop.body); terms && !terms->marks.unit.empty()) {
      add_unit(nest, *terms, outside.inside(loop.range));
      return nest;
    }
    nest.holds_only_a_loop = only_loop(loop.body) != nullptr;
    nest.ends_inner =
        nest.holds_only_a_loop && depends_on(only_loop(loop.body)->range.stop, nest.name);
    nest.bounds_inner = any_stmt(loop.body, [&](const Stmt& stmt) {
      return stmt.as<Loop>() && depends_on(stmt.as<Loop>()->range, nest.name);
    });
    nest.cases = cases_in(loop, outside);

    const Facts inside = outside.inside(loop.range);
    for (const std::string& buffer : buffers_declared(loop.body)) {
      private_to_[buffer].insert(nest.name);
    }
    Block direct;
    std::vector<const Loop*> loops;
    collect_direct(loop.body, direct, loops);
    add_statements(nest, direct, inside);
    for (const Loop* inner : loops) {
      nest.inner.push_back(describe(*inner, inside, nest.is_slight));
    }
    return nest;
  }

 private:
  void add_unit(Nest& nest, const Loop& terms, const Facts& facts) {
    nest.unit_loop = terms.range.name;
    nest.unit = unit_named(terms.marks.unit);
    add_statements(nest, terms.body, facts.inside(terms.range));
    for (Operand& operand : nest.operands) {
      if (!operand.uses(nest.unit_loop)) continue;
      // Until it is packed, a group that is not in one piece would have to be gathered.
      const double group = operand.stride(nest.unit_loop) == 1 ? nest.unit->terms : std::nan("");
      operand.strides.erase(nest.unit_loop);
      operand.element_bytes *= nest.unit->terms;
      for (auto& [loop, stride] : operand.strides) {
        stride /= group;
      }
    }
  }

  void add_statements(Nest& nest, const Block& direct, const Facts& facts) {
    for (const Stmt& stmt : direct) {
      const auto* assign = stmt.as<Assign>();
      if (!assign) continue;
      nest.operations += instructions_of(*assign);
      if (assign->accumulate && !depends_on(assign->target, nest.name)) {
        ++nest.accumulators;
        nest.accumulating = assign->name;
      }
    }
    std::set<std::pair<Access, bool>> seen;
    for (const Use& use : uses_in(direct)) {
      if (use.access.subscripts.empty() || !seen.emplace(use.access, use.writes).second) continue;
      nest.operands.push_back(operand_of(use, facts));
    }
  }

  /// An index that wraps only now and then, as on a periodic grid, walks memory as if it never did.
  Index unwrapped(const Index& offset) const {
    return map_atoms(offset, [&](const Atom& atom) {
      const bool seldom_wraps =
          atom->kind == AtomKind::Remainder && player_.likely(atom->operands[1]) >= kShortestPeriod;
      return seldom_wraps ? atom->operands[0] : Index(atom);
    });
  }

  Operand operand_of(const Use& use, const Facts& facts) {
    const Access& access = use.access;
    const Buffer& buffer = buffers_.at(access.buffer);
    Operand operand{access.buffer, {}, byte_size(buffer.type), use.writes};
    operand.is_steady = !access.checked && !written_.contains(access.buffer);
    operand.is_constant = constants_.contains(access.buffer);
    operand.bytes = player_.likely_bytes(buffer);
    operand.is_guarded = !use.guards.empty();
    operand.private_to = private_to_[access.buffer];
    const Index offset = unwrapped(flat_offset(access.subscripts, buffer.shape));
    for (const Range& range : facts.ranges()) {
      const auto stride = stride_of(offset, range.name);
      if (stride == 0) continue;
      operand.strides[range.name] = stride ? player_.likely(*stride, facts.ranges()) : std::nan("");
    }
    for (const auto& [first, first_stride] : operand.strides) {
      const auto range = std::ranges::find(facts.ranges(), first, &Range::name);
      const double reach = std::abs(first_stride) * player_.likely_extent(*range, facts.ranges());
      for (const auto& [second, second_stride] : operand.strides) {
        const double step = std::abs(second_stride);
        operand.is_window |= first != second && step >= std::abs(first_stride) && step < reach;
      }
    }
    return operand;
  }

  const Player& player_;
  Buffers buffers_;
  Names written_;
  Names constants_;
  std::map<std::string, Names> private_to_;
};

}  // namespace

Nest describe(const Player& player, const std::string& loop, const Words& shared) {
  const Loop top = player.loop(loop);
  Nest nest = Describer(player, top, shared).describe(top, player.facts_at(loop));
  for (const std::string& name : shared) {
    nest.shared.push_back(
        {name, player.likely_extent(player.loop(name).range, player.facts_at(name).ranges())});
  }
  return nest;
}

Sides sides_of(const Nest& terms, const std::function<bool(const Operand&)>& is_second) {
  Sides sides;
  for (const Operand& operand : terms.operands) {
    for (const auto& [loop, stride] : operand.strides) {
      (is_second(operand) ? sides.second : sides.first).insert(loop);
    }
  }
  return sides;
}

std::vector<const Nest*> spine_of(const Nest& nest) {
  std::vector<const Nest*> spine{&nest};
  while (spine.back()->inner.size() == 1) {
    spine.push_back(spine.back()->inner.data());
  }
  return spine;
}

std::vector<const Nest*> free_loops(const Nest& nest) {
  std::vector<const Nest*> loops;
  for (const Nest* loop : spine_of(nest)) {
    if (!loop->is_free) break;
    loops.push_back(loop);
    if (!loop->holds_only_a_loop) break;
  }
  return loops;
}

double trips(const std::vector<const Nest*>& loops) {
  double product = 1;
  for (const Nest* loop : loops) {
    product *= loop->extent;
  }
  return product;
}

int lanes_of(const Player& player, const std::string& loop) {
  return player.target().vector_bytes / lane_bytes(player.loop(loop).body);
}

}  // namespace dojo::expert
