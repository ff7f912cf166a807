#include "backend/run/check/stand_ins.h"

#include <algorithm>

#include "core/analysis/dependence.h"
#include "core/ir/control.h"
#include "core/ir/traverse.h"

namespace dojo::check {
namespace {

/// 1 if the loop's index walks up some array, -1 if down, and 0 if it picks no element.
int direction_of(const Loop& loop) {
  for (const Use& use : uses_in(loop.body)) {
    for (const Index& subscript : use.access.subscripts) {
      if (!depends_on(subscript, loop.range.name)) continue;
      const std::optional<Index> stride = stride_of(subscript, loop.range.name);
      return stride && stride->as_constant().value_or(1) < 0 ? -1 : 1;
    }
  }
  return 0;
}

class Shortener {
 public:
  Shortener(const Program& program, const Cut& cut)
      : program_(program), cut_(cut), names_(names_of(program)) {}

  std::optional<Program> run() {
    const Block body = shortened(program_.body, Facts(program_));
    if (body == program_.body) return std::nullopt;
    Program shorter = program_;
    shorter.body.clear();
    for (const Parameter& parameter : program_.parameters) {
      if (parameter.role == Role::Result) append(shorter.body, fill(parameter.buffer, 0));
    }
    append(shorter.body, rewrite_stmts(body, [&](const Stmt& stmt) {
             Block block{stmt};
             // A temporary of zeros would hide the statements that multiply by it.
             if (const auto* declare = stmt.as<Declare>())
               append(block, fill(declare->buffer, 0.5));
             return block;
           }));
    return shorter;
  }

 private:
  Block shortened(const Block& block, const Facts& facts) {
    Block result;
    for (const Stmt& stmt : block) {
      const auto* loop = stmt.as<Loop>();
      // Work that is cut short may look like bad input.
      if (stmt.as<Raise>()) continue;
      if (loop != nullptr && as_while(*loop)) {
        append(result, with_steps_counted(*loop, facts));
        continue;
      }
      result.push_back(loop != nullptr ? Stmt::make(shortened(*loop, facts), stmt.location())
                                       : map_blocks(stmt, [&](const Block& inner) {
                                           return shortened(inner, facts);
                                         }));
    }
    return result;
  }

  Block with_steps_counted(const Loop& loop, const Facts& facts) {
    const If& step = *as_while(loop);
    const Buffer taken{claim_name(loop.range.name + ".taken", names_), Type::I64};
    const auto set_taken = [&](const Index& count) {
      const std::string name = claim_name(taken.name, names_);
      return Stmt::make(
          Assign{.name = name, .target = Access{taken.name}, .value = index_value(count)});
    };
    Block body = shortened(step.then_block, facts.inside(loop.range));
    body.push_back(set_taken(Index::variable(loop.range.name) + 1));
    const Expr has_steps_left =
        operate(Op::Less, {load({taken.name}, Type::I64), index_value(cut_.steps)});
    const Expr condition = operate(Op::And, {has_steps_left, step.condition});
    return {Stmt::make(Declare{taken}), set_taken(0),
            Stmt::make(while_loop(loop.range.name, condition, body))};
  }

  Loop shortened(Loop loop, const Facts& facts) {
    const bool is_long = loop.range.extent().as_constant().value_or(INT64_MAX) > cut_.steps;
    const bool is_cut =
        is_long && (cut_.takes_any_loop || carried_conflict({program_, facts}, loop));
    if (!is_cut || cut_.is_deep) loop.body = shortened(loop.body, facts.inside(loop.range));
    if (!is_cut) return loop;

    Range& range = loop.range;
    for (const Use& use : uses_in(loop.body)) {
      if (use.writes && depends_on(use.access, range.name)) with_gaps_.insert(use.access.buffer);
    }
    // A sweep back must meet the elements that the sweep forward wrote.
    const std::int64_t direction = direction_of(loop) * range.step;
    if (direction != 0 && (direction > 0) == cut_.keeps_the_end) {
      range.start = range.start + (max(range.extent() - cut_.steps, 0) * range.step);
    } else {
      const Index stop = range.start + (cut_.steps * range.step);
      range.stop = range.step > 0 ? min(range.stop, stop) : max(range.stop, stop);
    }
    return loop;
  }

  Block fill(const Buffer& buffer, double value) {
    if (!with_gaps_.contains(buffer.name)) return {};
    const Type type = compute_type(buffer.type);
    Assign assign{.name = claim_name("fill_" + buffer.name, names_),
                  .target = Access{buffer.name},
                  .value = is_float(type) ? real_constant(value, type) : integer_constant(0, type)};
    for (const Index& extent : buffer.shape) {
      assign.ranges.push_back({claim_name("at", names_), 0, extent});
      assign.target.subscripts.push_back(Index::variable(assign.ranges.back().name));
    }
    return {Stmt::make(std::move(assign))};
  }

  const Program& program_;
  Cut cut_;
  Names names_;
  Names with_gaps_;
};

/// Comparisons of integers stay, as they may keep a subscript in bounds.
Expr forced(const Expr& condition, bool truth) {
  const auto* apply = condition.as<Apply>();
  if (apply == nullptr) return condition;
  const std::vector<Expr>& operands = apply->operands;
  if (apply->op == Op::Not) return operate(Op::Not, {forced(operands[0], !truth)});
  if (apply->op == Op::And || apply->op == Op::Or) {
    return operate(apply->op, {forced(operands[0], truth), forced(operands[1], truth)});
  }
  return is_float(operands[0].type()) ? integer_constant(truth ? 1 : 0, Type::Bool) : condition;
}

Block with_forced(const Block& block, const std::vector<int>& branches, int& next_branch) {
  const auto inside = [&](const Block& inner) { return with_forced(inner, branches, next_branch); };
  Block result;
  for (const Stmt& stmt : block) {
    const auto* given = stmt.as<If>();
    if (given == nullptr) {
      result.push_back(map_blocks(stmt, inside));
      continue;
    }
    const bool skips_then = std::ranges::binary_search(branches, next_branch++);
    const bool skips_else = std::ranges::binary_search(branches, next_branch++);
    If branch{given->condition, inside(given->then_block), inside(given->else_block)};
    const Block& skipped = skips_then ? branch.then_block : branch.else_block;
    if (skips_then != skips_else && !skipped.empty() && !has_raise(skipped)) {
      branch.condition = forced(branch.condition, skips_then);
    }
    result.push_back(Stmt::make(std::move(branch), stmt.location()));
  }
  return result;
}

}  // namespace

std::optional<Program> with_fewer_steps(const Program& program, const Cut& cut) {
  return Shortener(program, cut).run();
}

std::optional<Program> with_branches_forced(const Program& program,
                                            const std::vector<int>& branches) {
  Program changed = program;
  int next_branch = 0;
  changed.body = with_forced(program.body, branches, next_branch);
  return changed.body == program.body ? std::nullopt : std::optional(changed);
}

}  // namespace dojo::check
