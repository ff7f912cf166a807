#include "core/moves/fragility.h"

#include <algorithm>
#include <cmath>

#include "core/ir/traverse.h"

namespace dojo {
namespace {

bool is_whole_power(const Apply& power) {
  const auto* exponent = power.operands[1].as<Constant>();
  return exponent && exponent->real > 0 && exponent->real == std::floor(exponent->real);
}

/// Follows the error of one value through a block.
class ErrorTracer {
 public:
  explicit ErrorTracer(Expr source) : source_(std::move(source)) {}

  bool finds_fragile_use(const Block& block) {
    for (std::size_t known = 1; std::exchange(known, reached_.size()) != reached_.size();) {
      for_each_stmt(block, [&](const Stmt& stmt) {
        const auto* assign = stmt.as<Assign>();
        if (assign && carries_error(assign->value)) reached_.insert(assign->target.buffer);
      });
    }
    return any_stmt(block, [&](const Stmt& stmt) {
      return stmt.as<Assign>() &&
             any_expr(stmt.as<Assign>()->value, [&](const Expr& part) { return is_fragile(part); });
    });
  }

 private:
  /// What cannot be negative, as a square cannot, is no longer in danger of crossing 0.
  static bool settles_sign(const Apply& apply) {
    const Expr& last = apply.operands.back();
    switch (apply.op) {
      case Op::Exp:
      case Op::Abs:
      case Op::Round: return true;
      case Op::Max: return last.as<Constant>() != nullptr;
      case Op::Mul: return apply.operands.front() == last;
      case Op::Pow: return is_constant(last, 2);
      default: return false;
    }
  }

  bool carries_error(const Expr& value) const {
    if (value == source_) return true;
    if (const auto* use = value.as<Load>()) return reached_.contains(use->access.buffer);
    if (!is_float(value.type()) || (value.as<Apply>() && settles_sign(*value.as<Apply>()))) {
      return false;
    }
    bool carries = false;
    for_each_child(
        value, [&](const Expr& child) { carries = carries || carries_error(child); },
        [](const Index&) {});
    return carries;
  }

  bool is_fragile(const Expr& value) const {
    if (const auto* conversion = value.as<Cast>()) {
      return !is_float(conversion->to) && carries_error(conversion->operand);
    }
    const auto* apply = value.as<Apply>();
    if (!apply) return false;
    const auto is_reached = [&](const Expr& operand) { return carries_error(operand); };
    switch (apply->op) {
      case Op::Div: return is_reached(apply->operands[1]);
      case Op::Pow: return !is_whole_power(*apply) && is_reached(apply->operands[0]);
      case Op::Sqrt:
      case Op::Log:
      case Op::Floor:
      case Op::Ceil:
      case Op::FloorDiv:
      case Op::Mod:
      case Op::Equal:
      case Op::NotEqual: return std::ranges::any_of(apply->operands, is_reached);
      default: return false;
    }
  }

  Expr source_;
  Names reached_;
};

}  // namespace

bool feeds_fragile_operation(const Block& block, const Expr& value) {
  return ErrorTracer(value).finds_fragile_use(block);
}

}  // namespace dojo
