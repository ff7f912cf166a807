// Reductions. Either each lane has its own, or the lanes share the terms of one.
#include "core/interpreter/reference/accumulator.h"
#include "core/interpreter/reference/evaluator.h"
#include "core/interpreter/scalar.h"

namespace dojo::reference {
namespace {

constexpr int kResultCost = 10;

bool finds_index(const Node& node) {
  return node.reduction == Reduction::ArgMax || node.reduction == Reduction::ArgMin;
}

/// How many loads would jump between rows if `variable` ran along the lanes.
int scattered_loads(const Node& node, int variable) {
  int count = 0;
  for (const Node& operand : node.operands) {
    const bool picks_row = node.kind == Node::Kind::Load && &operand != &node.operands.back();
    if (picks_row && (operand.uses & variable_set(variable)) != 0) return 1;
    count += scattered_loads(operand, variable);
  }
  return count;
}

}  // namespace

void Evaluator::reduce(const Node& node, Frame& frame, const Lanes& lanes, Run& out) {
  if (suits_lanes(node, frame, lanes)) {
    reduce_in_lanes(node, frame, lanes, out);
    return;
  }
  std::int64_t unused = 0;
  std::int64_t& variable = lanes.variable == kNoVariable ? unused : frame.variables[lanes.variable];
  const std::int64_t first = variable;
  for (int lane = 0; lane < lanes.count; ++lane) {
    variable = first + (lane * lanes.step);
    if (lanes.is_active(lane)) {
      out.set(lane, finds_index(node) ? find_best(node, frame) : reduce_one(node, frame));
    } else {
      out.set(lane, {});
    }
  }
  variable = first;
}

bool Evaluator::suits_lanes(const Node& reduction, Frame& frame, const Lanes& lanes) {
  if (lanes.count == 1 || finds_index(reduction) || reduction.spans.empty()) return false;
  for (const Span& span : reduction.spans) {
    const VariableSet uses = span.bounds[0].uses | span.bounds[1].uses;
    if ((uses & variable_set(lanes.variable)) != 0) return false;
  }
  const Span& inner = reduction.spans.back();
  if ((inner.bounds[0].uses | inner.bounds[1].uses) != 0) return true;

  constexpr std::int64_t kLongRun = 32;
  const std::int64_t length = trip_count(evaluate(inner.bounds[0], frame).integer,
                                         evaluate(inner.bounds[1], frame).integer, inner.step);
  if (std::min<std::int64_t>(length, lanes.count) < kLongRun) return lanes.count >= length;
  const Node& body = reduction.operands[0];
  return scattered_loads(body, lanes.variable) <= scattered_loads(body, inner.variable);
}

void Evaluator::reduce_in_lanes(const Node& node, Frame& frame, const Lanes& lanes, Run& out) {
  const Scratch totals(*this);
  const Scratch extras(*this);
  const Scratch terms(*this);
  Accumulator accumulator(node.reduction, node.type, node.constant, *totals, *extras);
  const bool certain = for_each_run(node.spans, frame, [&](const Lanes& steps) {
    for (int step = 0; step < steps.count; ++step) {
      evaluate(node.operands[0], frame, lanes, *terms);
      budget.charge(std::int64_t{accumulator.lane_cost()} * lanes.count);
      accumulator.add(*terms, lanes.count);
      frame.variables[steps.variable] += steps.step;
    }
  });
  budget.charge(std::int64_t{kResultCost} * lanes.count);
  for (int lane = 0; lane < lanes.count; ++lane) {
    out.set(lane, certain ? accumulator.of_lane(lane) : Estimate::unknown());
  }
}

Estimate Evaluator::reduce_one(const Node& node, Frame& frame) {
  const Scratch totals(*this);
  const Scratch extras(*this);
  const Scratch terms(*this);
  Accumulator accumulator(node.reduction, node.type, node.constant, *totals, *extras);
  int widest = 0;
  const bool certain = for_each_run(node.spans, frame, [&](const Lanes& lanes) {
    evaluate(node.operands[0], frame, lanes, *terms);
    budget.charge(std::int64_t{accumulator.lane_cost()} * lanes.count);
    accumulator.add(*terms, lanes.count);
    widest = std::max(widest, lanes.count);
  });
  budget.charge((4 * kResultCost) + (2 * widest));
  return certain ? accumulator.of_all() : Estimate::unknown();
}

Estimate Evaluator::find_best(const Node& node, Frame& frame) {
  const Scratch values(*this);
  Contest contest(node.reduction, compute_type(node.operands[0].type));
  const bool certain = for_each_run(node.spans, frame, [&](const Lanes& lanes) {
    evaluate(node.operands[0], frame, lanes, *values);
    budget.charge(std::int64_t{2} * kResultCost * lanes.count);
    for (int lane = 0; lane < lanes.count; ++lane) {
      contest.add(values->get(lane), frame.variables[lanes.variable] + (lane * lanes.step));
    }
  });
  return certain ? contest.winner() : Estimate::unknown();
}

}  // namespace dojo::reference
