#include "core/analysis/tensorised.h"

#include <algorithm>

#include "core/analysis/uses.h"
#include "core/ir/traverse.h"
#include "support/text.h"

namespace dojo {

std::optional<Type> type_of_operand(const Expr& factor) {
  if (const auto* element = factor.as<Load>()) return element->stored;
  const auto* rounding = factor.as<Cast>();
  return rounding && rounding->to == Type::BF16 ? std::optional(Type::BF16) : std::nullopt;
}

std::optional<UnitOperands> operands_for(const MatrixUnit& unit, const Expr& product) {
  const Apply* apply = as_op(product, Op::Mul);
  if (apply == nullptr) return std::nullopt;
  const Expr& left = apply->operands[0];
  const Expr& right = apply->operands[1];
  if (!type_of_operand(left) || !type_of_operand(right)) return std::nullopt;
  if (unit.takes(*type_of_operand(left), *type_of_operand(right))) return {{left, right}};
  if (unit.takes(*type_of_operand(right), *type_of_operand(left))) return {{right, left}};
  return std::nullopt;
}

Conflict unit_conflict(const Loop& loop, const Program& program) {
  const MatrixUnit* unit = unit_named(loop.marks.unit);
  if (unit == nullptr) {
    return fmt::format("there is no unit {}; the units are {}", in_quotes(loop.marks.unit),
                       listed(unit_names()));
  }
  if (loop.marks != Marks{.unit = loop.marks.unit}) return "a unit's loop takes no other mark";
  if (loop.range.step != 1 || loop.range.extent() != unit->terms ||
      !buffers_read(loop.range).empty())
    return fmt::format("{} takes {} terms, with a step of 1", unit->name, unit->terms);
  if (program.strict && is_float(unit->sum)) return "the kernel is strict";
  const Buffers buffers = buffers_of(program);
  const Names written = buffers_written(loop.body);
  for (const Stmt& stmt : loop.body) {
    if (stmt.as<Prefetch>()) continue;
    const auto* sum = stmt.as<Assign>();
    if (!sum || sum->accumulate != Reduction::Sum || !sum->ranges.empty() ||
        depends_on(sum->target, loop.range.name) ||
        buffers.at(sum->target.buffer).type != unit->sum) {
      return fmt::format("it does more than add to sums of {}", type_name(unit->sum));
    }
    if (!operands_for(*unit, sum->value)) {
      return fmt::format("a term is no product of elements of {} and {}", type_name(unit->first),
                         type_name(unit->second));
    }
    const auto reads_a_sum = [&](const Use& use) {
      return !use.writes && !use.accumulate && written.contains(use.access.buffer);
    };
    if (std::ranges::any_of(uses_in({stmt}), reads_a_sum)) return "it reads a sum that it adds to";
  }
  return std::nullopt;
}

}  // namespace dojo
