#include "core/interpreter/reference/reference.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/interpreter/scalar.h"

namespace dojo::reference {
namespace {

/// Reading through a chain of deferred statements recurses, so the stack limits its length.
constexpr int kDeepestDemand = 128;
/// A statement in a loop that writes fewer elements is not worth a version of its own.
constexpr std::int64_t kLeastDeferredInLoop = 4096;
/// A cheap statement that writes more elements is computed again rather than kept.
constexpr std::int64_t kMostAlwaysMemoised = std::int64_t{1} << 16U;
/// A scattered write that may be off by more elements makes them unknown instead of wider.
constexpr double kWidestScatter = 64;
constexpr int kWriteCost = 12;

bool reads_data(const Node& node) {
  if (node.kind == Node::Kind::Load || node.kind == Node::Kind::Cast) return true;
  return node.kind == Node::Kind::Reduce || std::ranges::any_of(node.operands, reads_data);
}

/// Whether it is plain and certain, for any one element, if the span reaches it.
bool is_plain(const Span& span) {
  return span.step == 1 && std::ranges::none_of(span.bounds, reads_data);
}

/// The most elements that a statement with an inverse writes.
double elements_written(const Step& step, const Store& store) {
  double count = 1;
  for (std::size_t axis = 0; axis < store.shape().size(); ++axis) {
    const bool is_ranged = (*step.inverse)[axis].variable != kNoVariable;
    if (is_ranged) count *= static_cast<double>(store.shape()[axis]);
  }
  return count;
}

void forget_box(Store& store, const Box& box, std::size_t axis, std::int64_t first) {
  if (axis == box.size()) {
    store.forget(first, 1);
    return;
  }
  const auto extent = static_cast<double>(store.shape()[axis]);
  const auto begin = static_cast<std::int64_t>(std::clamp(box[axis].low, 0.0, extent));
  const auto end = static_cast<std::int64_t>(std::clamp(box[axis].high + 1, 0.0, extent));
  if (axis + 1 == box.size()) {
    if (begin < end) store.forget(first + begin, end - begin);
    return;
  }
  for (std::int64_t index = begin; index < end; ++index) {
    forget_box(store, box, axis + 1, first + (index * store.strides()[axis]));
  }
}

}  // namespace

Reference::Reference(const Program& program, const Arguments& arguments, std::int64_t budget,
                     Mode mode)
    : plan_(make_plan(program, arguments.sizes)), mode_(mode) {
  frame_.variables.resize(plan_.variables);
  frame_.stores.resize(plan_.buffer_types.size());
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role == Role::Size) continue;
    const Array& array = arguments.arrays.at(parameter.buffer.name);
    frame_.stores[plan_.buffer_slots.at(parameter.buffer.name)] =
        parameter.role == Role::Result ? std::make_shared<Store>(array.type(), array.shape())
                                       : std::make_shared<Store>(array);
  }
  evaluator_.budget.limit = budget;
  run(plan_.steps);
}

bool Reference::read(const std::string& buffer, const Segment& segment, std::int64_t budget,
                     Run& out) {
  evaluator_.budget.limit = work() + budget;
  const Evaluator::Scratch positions(evaluator_);
  for (int lane = 0; lane < segment.count; ++lane) {
    positions->integer[lane] = segment.position(lane);
  }
  try {
    evaluator_.fetch(*frame_.stores[plan_.buffer_slots.at(buffer)], *positions, segment.count, out);
  } catch (const OutOfBudget&) {
    return false;
  }
  return true;
}

void Reference::run(const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    try {
      switch (step.kind) {
        case Step::Kind::Declare: declare(step); break;
        case Step::Kind::Assign: run_assign(step); break;
        case Step::Kind::Loop: run_loop(step); break;
        case Step::Kind::While: run_while(step); break;
        case Step::Kind::If: run_if(step); break;
        case Step::Kind::Raise: throw UnsuitableInputs();
      }
    } catch (const OutOfBudget&) {
      cut_short_ = true;
      pass_over({&step, 1}, current_variables());
    }
  }
}

void Reference::declare(const Step& step) {
  // The statements after this one need the buffer, whatever is left of the budget.
  const std::int64_t limit = std::exchange(evaluator_.budget.limit, highest_integer(Type::I64));
  std::vector<std::int64_t> shape;
  for (const Node& dimension : step.target.operands) {
    const Estimate extent = evaluator_.evaluate(dimension, frame_);
    if (!extent.is_exact()) throw UnsuitableInputs();
    shape.push_back(std::max<std::int64_t>(extent.integer, 0));
  }
  const int buffer = step.target.buffer;
  frame_.stores[buffer] = std::make_shared<Store>(plan_.buffer_types[buffer], std::move(shape));
  evaluator_.budget.used += std::int64_t{20} * kWriteCost;
  evaluator_.budget.limit = limit;
}

void Reference::run_assign(const Step& step) {
  if (defer(step) || assign_now(step)) return;
  pass_over({&step, 1}, current_variables());
}

void Reference::run_if(const Step& step) {
  const Estimate condition = evaluator_.evaluate(step.value, frame_);
  if (condition.is_exact()) {
    run(condition.integer != 0 ? step.body : step.else_body);
  } else {
    pass_over({&step, 1}, current_variables());
  }
}

void Reference::run_loop(const Step& step) {
  const Span& span = step.spans.front();
  const Estimate start = evaluator_.evaluate(span.bounds[0], frame_);
  const Estimate stop = evaluator_.evaluate(span.bounds[1], frame_);
  if (!start.is_exact() || !stop.is_exact()) {
    pass_over({&step, 1}, current_variables());
    return;
  }
  const auto index = [&](std::int64_t trip) { return start.integer + (trip * span.step); };
  const auto pass_over_trips = [&](std::int64_t first, std::int64_t last) {
    Box variables = current_variables();
    const auto ends = {static_cast<double>(index(first)), static_cast<double>(index(last))};
    variables[span.variable] = {std::min(ends), std::max(ends)};
    pass_over(step.body, variables);
    cut_short_ = true;
  };

  Budget& budget = evaluator_.budget;
  const std::int64_t trips = trip_count(start.integer, stop.integer, span.step);
  const std::int64_t used_before = budget.used;
  ++loop_depth_;
  for (std::int64_t trip = 0; trip < trips; ++trip) {
    if (budget.is_spent()) {
      pass_over_trips(trip, trips - 1);
      break;
    }
    // Tails come last, so an outermost loop that cannot finish saves enough for its last trip.
    const bool may_skip = loop_depth_ == 1 && trip > 0 && trip + 2 < trips;
    if (may_skip && budget.limit - budget.used < 3 * ((budget.used - used_before) / trip)) {
      pass_over_trips(trip, trips - 2);
      trip = trips - 1;
    }
    frame_.variables[span.variable] = index(trip);
    ++budget.used;
    run(step.body);
  }
  --loop_depth_;
}

void Reference::run_while(const Step& step) {
  const Step& guarded = step.body.front();
  for (std::int64_t trip = 0;; ++trip) {
    const Estimate condition = evaluator_.evaluate(guarded.value, frame_);
    if (!condition.is_exact() || evaluator_.budget.is_spent()) {
      pass_over({&step, 1}, current_variables());
      cut_short_ = true;
      break;
    }
    if (condition.integer == 0) break;
    frame_.variables[step.spans.front().variable] = trip;
    ++evaluator_.budget.used;
    ++loop_depth_;
    run(guarded.body);
    --loop_depth_;
  }
}

bool Reference::defer(const Step& step) {
  if (mode_ == Mode::Whole || !step.inverse || !std::ranges::all_of(step.spans, is_plain)) {
    return false;
  }
  std::shared_ptr<Store>& target = frame_.stores[step.target.buffer];
  const double elements = elements_written(step, *target);
  if (loop_depth_ > 0 && elements < kLeastDeferredInLoop) return false;
  if (target->depth() >= kDeepestDemand) return false;

  Deferred deferred{.step = &step, .frame = {frame_.variables, {}}};
  deferred.frame.stores.resize(frame_.stores.size());
  deferred.memoised = step.reduces || elements <= kMostAlwaysMemoised || loop_depth_ > 0;
  for (const int buffer : step.reads) {
    Store& read = *frame_.stores[buffer];
    if (read.depth() >= kDeepestDemand) return false;
    deferred.frame.stores[buffer] = frame_.stores[buffer];
    // A chain of statements that were all computed again could take exponential time.
    if (read.deferred() != nullptr && !read.deferred()->memoised) deferred.memoised = true;
  }
  target = std::make_shared<Store>(target, std::move(deferred));
  return true;
}

/// Returns false if a bound is in doubt.
bool Reference::assign_now(const Step& step) {
  Store& store = writable(step.target.buffer);
  const bool waits = !step.spans.empty() && step.reads.contains(step.target.buffer);
  std::vector<Write> waiting;
  const Evaluator::Scratch positions(evaluator_);
  const Evaluator::Scratch values(evaluator_);
  const bool certain = evaluator_.for_each_run(step.spans, frame_, [&](const Lanes& lanes) {
    evaluator_.locate(step.target, frame_, lanes, *positions);
    evaluator_.evaluate(step.value, frame_, lanes, *values);
    evaluator_.budget.charge(std::int64_t{kWriteCost} * (waits ? 2 : 1) * (lanes.count + 2));
    for (int lane = 0; lane < lanes.count; ++lane) {
      const Write next{positions->get(lane), values->get(lane)};
      if (waits) {
        waiting.push_back(next);
      } else {
        write(step, store, next);
      }
    }
  });
  for (const Write& next : waiting) {
    write(step, store, next);
  }
  return certain;
}

void Reference::write(const Step& step, Store& store, const Write& write) {
  const Type type = compute_type(store.type());
  const auto updated = [&](std::int64_t position) {
    if (!step.accumulate) return convert(write.value, type, store.type());
    const Op op = combiner(*step.accumulate);
    return convert(apply(op, type, element(store, position), write.value), type, store.type());
  };
  if (write.position.is_exact()) {
    store.set(write.position.integer, updated(write.position.integer));
    return;
  }

  // Any element within the doubt may get the value, or keep its own.
  const double doubt = std::min(write.position.error, static_cast<double>(store.count()));
  const auto reach = static_cast<std::int64_t>(doubt);
  const std::int64_t begin = std::max<std::int64_t>(write.position.integer - reach, 0);
  const std::int64_t end = std::min(write.position.integer + reach + 1, store.count());
  evaluator_.budget.charge(end - begin);
  if (!step.accumulate || doubt > kWidestScatter) {
    store.forget(begin, end - begin);
    return;
  }
  for (std::int64_t position = begin; position < end; ++position) {
    store.set(position, join(type, element(store, position), updated(position)));
  }
}

Estimate Reference::element(Store& store, std::int64_t position) {
  if (store.holds(position)) return store.get(position);
  const Evaluator::Scratch positions(evaluator_);
  const Evaluator::Scratch value(evaluator_);
  positions->integer[0] = position;
  evaluator_.fetch(store, *positions, 1, *value);
  return value->get(0);
}

Store& Reference::writable(int buffer) {
  std::shared_ptr<Store>& store = frame_.stores[buffer];
  // A deferred statement that shares a version must go on seeing it as it was.
  if (store->is_input() || store.use_count() > 1) store = std::make_shared<Store>(store);
  return *store;
}

Box Reference::current_variables() const {
  Box box;
  for (const std::int64_t value : frame_.variables) {
    box.push_back({static_cast<double>(value), static_cast<double>(value)});
  }
  return box;
}

void Reference::pass_over(std::span<const Step> steps, Box variables) {
  evaluator_.met_doubt = true;
  for_each_write(steps, std::move(variables), [&](int buffer, const Box& subscripts) {
    Store& store = writable(buffer);
    forget_box(store, subscripts, 0, 0);
    evaluator_.budget.used += (std::int64_t{10} * kWriteCost) + (store.count() / 64);
  });
}

}  // namespace dojo::reference
