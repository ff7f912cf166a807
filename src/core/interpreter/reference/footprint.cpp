#include "core/interpreter/reference/footprint.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace dojo::reference {
namespace {

/// Beyond this, doubles skip integers and an index may wrap.
constexpr double kLargestExact = 0x1p52;

bool is_bounded(const Interval& a) { return a.low > -kLargestExact && a.high < kLargestExact; }
Interval checked(const Interval& a) { return is_bounded(a) ? a : Interval{}; }

Interval point(std::int64_t value) {
  return checked({static_cast<double>(value), static_cast<double>(value)});
}

Interval combine(Op op, const Interval& a, const Interval& b) {
  if (op == Op::Min) return {std::min(a.low, b.low), std::min(a.high, b.high)};
  if (op == Op::Max) return {std::max(a.low, b.low), std::max(a.high, b.high)};
  if (op == Op::Mod && b.low > 0) return {0, b.high - 1};
  if (!is_bounded(a) || !is_bounded(b)) return {};
  if (op == Op::Add) return checked({a.low + b.low, a.high + b.high});
  if (op == Op::Mul) {
    const auto ends = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    return checked({std::min(ends), std::max(ends)});
  }
  if (op == Op::FloorDiv && b.low > 0) {
    const auto ends = {a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high};
    return {std::floor(std::min(ends)), std::floor(std::max(ends))};
  }
  return {};
}

Interval interval_of(const Node& node, const Box& variables) {
  if (node.kind == Node::Kind::Linear) {
    Interval sum = point(node.constant.integer);
    for (const Multiple& multiple : node.multiples) {
      const Interval term =
          combine(Op::Mul, point(multiple.coefficient), variables[multiple.variable]);
      sum = combine(Op::Add, sum, term);
    }
    return sum;
  }
  if (node.kind != Node::Kind::Apply || node.operands.size() != 2) return {};
  return combine(node.op, interval_of(node.operands[0], variables),
                 interval_of(node.operands[1], variables));
}

struct Walk {
  Box variables;
  const std::function<void(int, const Box&)>& visit;
  std::set<int> locals;

  /// Returns false if the span is empty.
  bool enter(const Span& span) {
    const Interval start = interval_of(span.bounds[0], variables);
    const Interval stop = interval_of(span.bounds[1], variables);
    Interval& values = variables[span.variable];
    values =
        span.step > 0 ? Interval{start.low, stop.high - 1} : Interval{stop.low + 1, start.high};
    return values.low <= values.high;
  }

  void walk(const Step& step) {
    if (step.kind == Step::Kind::Declare) locals.insert(step.target.buffer);
    for (const Span& span : step.spans) {
      if (!enter(span)) return;
    }
    if (step.kind == Step::Kind::Assign && !locals.contains(step.target.buffer)) {
      Box subscripts;
      for (const Node& subscript : step.target.operands) {
        subscripts.push_back(interval_of(subscript, variables));
      }
      visit(step.target.buffer, subscripts);
    }
    walk(step.body);
    walk(step.else_body);
  }

  void walk(std::span<const Step> steps) {
    for (const Step& step : steps) {
      walk(step);
    }
  }
};

}  // namespace

void for_each_write(std::span<const Step> steps, Box variables,
                    const std::function<void(int, const Box&)>& visit) {
  Walk{std::move(variables), visit}.walk(steps);
}

}  // namespace dojo::reference
