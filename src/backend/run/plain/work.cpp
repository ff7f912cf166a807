#include "backend/run/plain/work.h"

#include <algorithm>

#include "backend/run/check/sizes.h"
#include "core/ir/traverse.h"

namespace dojo::plain {
namespace {

// In nanoseconds.
constexpr double kNodeCost = 0.3;
constexpr double kCallCost = 12;
constexpr double kWriteCost = 1;
/// Of a term of a float sum that has no call and no condition, since that is vectorised.
constexpr double kSimpleTermCost = 0.25;

bool calls_the_host(const Expr& expr) {
  const auto* apply = expr.as<Apply>();
  if (apply == nullptr) return false;
  const Op op = apply->op;
  return op == Op::FloorDiv || op == Op::Mod || op == Op::Pow || (op >= Op::Exp && op != Op::Sqrt);
}

bool is_simple_term(const Expr& body) {
  return is_float(body.type()) && !any_expr(body, [](const Expr& part) {
           return calls_the_host(part) || part.as<Reduce>() || as_op(part, Op::Select);
         });
}

double cost_of(const Expr& expr, const Sizes& at) {
  if (const auto* reduce = expr.as<Reduce>()) {
    Sizes inside = at;
    const double terms = check::mean_trips(reduce->ranges, inside);
    const bool is_simple = reduce->reduction == Reduction::Sum && is_simple_term(reduce->body);
    return terms * (is_simple ? kSimpleTermCost : kWriteCost + cost_of(reduce->body, inside));
  }
  double cost = calls_the_host(expr) ? kCallCost : kNodeCost;
  for_each_child(
      expr, [&](const Expr& operand) { cost += cost_of(operand, at); }, [](const Index&) {});
  return cost;
}

void add_work(const Block& block, const Sizes& at, double times, Work& work) {
  for (const Stmt& stmt : block) {
    Sizes inside = at;
    if (const auto* assign = stmt.as<Assign>()) {
      const double elements = check::mean_trips(assign->ranges, inside);
      work.nanoseconds += times * elements * (kWriteCost + cost_of(assign->value, inside));
    } else if (const auto* loop = stmt.as<Loop>()) {
      const double trips = check::mean_trips({loop->range}, inside);
      add_work(loop->body, inside, times * trips, work);
    } else if (const auto* branch = stmt.as<If>()) {
      work.nanoseconds += times * cost_of(branch->condition, at);
      add_work(branch->then_block, at, times, work);
      add_work(branch->else_block, at, times, work);
    } else if (const auto* declare = stmt.as<Declare>()) {
      work.temporary_bytes += check::bytes_at(declare->buffer, at);
    }
  }
}

}  // namespace

Work work_of(const Program& program, const Sizes& sizes) {
  Work work;
  add_work(program.body, sizes, 1, work);
  return work;
}

}  // namespace dojo::plain
