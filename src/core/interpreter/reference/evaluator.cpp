#include "core/interpreter/reference/evaluator.h"

#include <algorithm>

#include "core/interpreter/scalar.h"

namespace dojo::reference {
namespace {

// Costs, in the budget's units.
constexpr int kDispatchCost = 12;
constexpr int kStridedLoadCost = 4;
constexpr int kFetchCost = 5;
constexpr int kCastCost = 12;

std::int64_t first_value(const Node& linear, const Frame& frame) {
  std::int64_t value = linear.constant.integer;
  for (const Multiple& multiple : linear.multiples) {
    const std::int64_t variable = frame.variables[multiple.variable];
    value = wrapping_add(value, wrapping_multiply(multiple.coefficient, variable));
  }
  return value;
}

std::int64_t lane_step(const Node& linear, const Lanes& lanes) {
  std::int64_t step = 0;
  for (const Multiple& multiple : linear.multiples) {
    if (multiple.variable == lanes.variable) step = wrapping_add(step, multiple.coefficient);
  }
  return wrapping_multiply(step, lanes.step);
}

void fill_sequence(std::int64_t first, std::int64_t step, int count, Run& out) {
  for (int lane = 0; lane < count; ++lane) {
    out.integer[lane] = first;
    first = wrapping_add(first, step);
  }
  std::fill_n(out.error.begin(), count, 0.0);
}

void broadcast(Type type, int count, Run& values) {
  if (is_float(type)) {
    std::fill_n(values.real.begin(), count, double{values.real[0]});
  } else {
    std::fill_n(values.integer.begin(), count, std::int64_t{values.integer[0]});
  }
  std::fill_n(values.error.begin(), count, double{values.error[0]});
}

/// Masks in the lanes where the condition may have the value `truth`. Returns whether any has.
bool may_be(bool truth, const Run& condition, const Lanes& lanes, Run& mask) {
  bool any = false;
  for (int lane = 0; lane < lanes.count; ++lane) {
    const bool possible = (condition.integer[lane] != 0) == truth || condition.error[lane] != 0;
    const bool taken = possible && lanes.is_active(lane);
    mask.integer[lane] = taken ? 1 : 0;
    any = any || taken;
  }
  return any;
}

}  // namespace

Evaluator::Scratch::Scratch(Evaluator& evaluator) : evaluator_(evaluator) {
  if (evaluator.borrowed_ == evaluator.runs_.size()) {
    evaluator.runs_.push_back(std::make_unique<Run>());
  }
  run_ = evaluator.runs_[evaluator.borrowed_++].get();
}

void Evaluator::evaluate(const Node& node, Frame& frame, const Lanes& lanes, Run& out) {
  if (lanes.count > 1 && (node.uses & variable_set(lanes.variable)) == 0) {
    evaluate(node, frame, Lanes{}, out);
    broadcast(node.type, lanes.count, out);
    return;
  }
  budget.charge(kDispatchCost);
  switch (node.kind) {
    case Node::Kind::Constant: out.set(0, node.constant); break;
    case Node::Kind::Linear:
      fill_sequence(first_value(node, frame), lane_step(node, lanes), lanes.count, out);
      break;
    case Node::Kind::Load: load(node, frame, lanes, out); break;
    case Node::Kind::Cast:
      evaluate(node.operands[0], frame, lanes, out);
      cast(node.operands[0].type, node.type, lanes.count, out);
      break;
    case Node::Kind::Apply: operate(node, frame, lanes, out); break;
    case Node::Kind::Reduce: reduce(node, frame, lanes, out); break;
  }
}

Estimate Evaluator::evaluate(const Node& node, Frame& frame) {
  if (node.kind == Node::Kind::Linear) return {.integer = first_value(node, frame)};
  const Scratch value(*this);
  evaluate(node, frame, Lanes{}, *value);
  return value->get(0);
}

void Evaluator::evaluate_stored(const Step& step, Type stored, Frame& frame, const Lanes& lanes,
                                Run& out) {
  evaluate(step.value, frame, lanes, out);
  cast(compute_type(stored), stored, lanes.count, out);
}

void Evaluator::cast(Type from, Type to, int count, Run& values) {
  if (from == to) return;
  budget.charge(std::int64_t{kCastCost} * count);
  for (int lane = 0; lane < count; ++lane) {
    values.set(lane, convert(values.get(lane), from, to));
  }
}

void Evaluator::operate(const Node& node, Frame& frame, const Lanes& lanes, Run& out) {
  if (node.op == Op::Select) {
    select(node, frame, lanes, out);
    return;
  }
  const Type type = compute_type(node.operands[0].type);
  const Scratch a(*this);
  evaluate(node.operands[0], frame, lanes, *a);
  const Scratch b(*this);
  const bool has_second = node.operands.size() > 1;
  if (has_second) evaluate(node.operands[1], frame, lanes, *b);
  budget.charge(std::int64_t{lane_cost(node.op, type)} * lanes.count);
  apply(node.op, type, *a, has_second ? *b : *a, lanes.count, out);
}

void Evaluator::select(const Node& node, Frame& frame, const Lanes& lanes, Run& out) {
  const Scratch condition(*this);
  evaluate(node.operands[0], frame, lanes, *condition);
  const Scratch true_mask(*this);
  const Scratch false_mask(*this);
  const bool any_true = may_be(true, *condition, lanes, *true_mask);
  const bool any_false = may_be(false, *condition, lanes, *false_mask);
  budget.charge(std::int64_t{kFetchCost} * lanes.count);
  if (!any_true || !any_false) {
    evaluate(node.operands[any_true ? 1 : 2], frame, lanes, out);
    return;
  }

  const Scratch other(*this);
  evaluate(node.operands[1], frame, {lanes.count, lanes.variable, lanes.step, &*true_mask}, out);
  evaluate(node.operands[2], frame, {lanes.count, lanes.variable, lanes.step, &*false_mask},
           *other);
  for (int lane = 0; lane < lanes.count; ++lane) {
    if (false_mask->integer[lane] == 0) continue;
    const bool in_doubt = true_mask->integer[lane] != 0;
    out.set(lane, in_doubt ? join(node.type, out.get(lane), other->get(lane)) : other->get(lane));
  }
}

std::optional<Evaluator::Line> Evaluator::line_of(const Node& load, const Frame& frame,
                                                  const Lanes& lanes) {
  const Store& store = *frame.stores[load.buffer];
  Line line;
  for (std::size_t axis = 0; axis < load.operands.size(); ++axis) {
    const Node& subscript = load.operands[axis];
    if (subscript.kind != Node::Kind::Linear) return std::nullopt;
    const std::int64_t dimension = store.shape()[axis];
    const std::int64_t first = first_value(subscript, frame);
    const std::int64_t step = lanes.count > 1 ? lane_step(subscript, lanes) : 0;
    if (first < 0 || first >= dimension || step >= dimension || step <= -dimension) {
      return std::nullopt;
    }
    const std::int64_t last = first + (step * (lanes.count - 1));
    if (last < 0 || last >= dimension) return std::nullopt;
    line.first += first * store.strides()[axis];
    line.stride += step * store.strides()[axis];
  }
  return line;
}

void Evaluator::locate(const Node& load, Frame& frame, const Lanes& lanes, Run& out) {
  if (const auto line = line_of(load, frame, lanes); line && lanes.mask == nullptr) {
    fill_sequence(line->first, line->stride, lanes.count, out);
    return;
  }
  const Store& store = *frame.stores[load.buffer];
  fill_sequence(0, 0, lanes.count, out);
  const Scratch subscripts(*this);
  for (std::size_t axis = 0; axis < load.operands.size(); ++axis) {
    evaluate(load.operands[axis], frame, lanes, *subscripts);
    budget.charge(std::int64_t{2} * lanes.count);
    const std::int64_t dimension = store.shape()[axis];
    const std::int64_t stride = store.strides()[axis];
    for (int lane = 0; lane < lanes.count; ++lane) {
      if (!lanes.is_active(lane)) continue;
      const Estimate subscript = subscripts->get(lane);
      const bool in_bounds = subscript.integer >= 0 && subscript.integer < dimension;
      if (!in_bounds && (subscript.is_exact() || store.count() == 0)) throw UnsuitableInputs();
      if (in_bounds) out.integer[lane] += subscript.integer * stride;
      if (subscript.is_exact()) continue;
      out.error[lane] += in_bounds ? subscript.error * static_cast<double>(stride) : kUnknown;
      met_doubt = true;
    }
  }
}

void Evaluator::load(const Node& node, Frame& frame, const Lanes& lanes, Run& out) {
  Store& store = *frame.stores[node.buffer];
  if (const auto line = store.is_input() ? line_of(node, frame, lanes) : std::nullopt) {
    const bool is_quick = line->stride == 1 && store.type() >= Type::F32;
    budget.charge(is_quick ? lanes.count / 2 : kStridedLoadCost * lanes.count);
    store.read_input(line->first, line->stride, lanes.count, out);
    return;
  }
  const Scratch positions(*this);
  locate(node, frame, lanes, *positions);
  for (int lane = 0; lane < lanes.count; ++lane) {
    if (!lanes.is_active(lane) || positions->error[lane] != 0) positions->integer[lane] = kNowhere;
  }
  fetch(store, *positions, lanes.count, out);
  for (int lane = 0; lane < lanes.count; ++lane) {
    if (positions->error[lane] != 0) out.set(lane, Estimate::unknown());
  }
}

void Evaluator::fetch(Store& store, const Run& positions, int count, Run& out) {
  budget.charge((3 * kDispatchCost) + (kFetchCost * count));
  const Scratch missing(*this);
  const auto any_missing = [&] {
    const auto* const begin = missing->integer.begin();
    return std::any_of(begin, begin + count, [](std::int64_t at) { return at != kNowhere; });
  };
  for (int lane = 0; lane < count; ++lane) {
    const std::int64_t position = positions.integer[lane];
    missing->integer[lane] = kNowhere;
    if (position == kNowhere) {
      out.set(lane, {});
    } else if (store.is_input()) {
      out.set(lane, store.read_input(position));
    } else if (store.holds(position)) {
      out.set(lane, store.get(position));
    } else {
      missing->integer[lane] = position;
    }
  }
  if (store.deferred() != nullptr) compute_missing(store, *missing, count, out);
  if (!any_missing()) return;
  if (store.previous() == nullptr) throw UnsuitableInputs();

  const Scratch older(*this);
  fetch(*store.previous(), *missing, count, *older);
  for (int lane = 0; lane < count; ++lane) {
    if (missing->integer[lane] == kNowhere) continue;
    out.set(lane, older->get(lane));
    // Keeping it spares the next read a walk down the versions.
    if (store.depth() > 2) store.set(missing->integer[lane], older->get(lane));
  }
}

bool Evaluator::for_each_run(std::span<const Span> spans, Frame& frame,
                             const std::function<void(const Lanes&)>& visit) {
  if (spans.empty()) {
    visit(Lanes{});
    return true;
  }
  const Span& span = spans.front();
  const Estimate start = evaluate(span.bounds[0], frame);
  const Estimate stop = evaluate(span.bounds[1], frame);
  if (!start.is_exact() || !stop.is_exact()) {
    met_doubt = true;
    return false;
  }
  const std::int64_t trips = trip_count(start.integer, stop.integer, span.step);
  const int at_once = spans.size() == 1 ? kLanes : 1;
  for (std::int64_t trip = 0; trip < trips; trip += at_once) {
    budget.charge(kDispatchCost);
    frame.variables[span.variable] = start.integer + (trip * span.step);
    if (spans.size() == 1) {
      const auto count = static_cast<int>(std::min<std::int64_t>(kLanes, trips - trip));
      visit({count, span.variable, span.step});
    } else if (!for_each_run(spans.subspan(1), frame, visit)) {
      return false;
    }
  }
  return true;
}

}  // namespace dojo::reference
