// Operators, functions, conditions and reductions.
#include "property/expressions.h"

#include <fmt/format.h>

#include <algorithm>

namespace dojo::property {
namespace {

/// Neither the product of two such values nor a sum of them leaves the exact whole numbers.
constexpr double kLargestFactor = 1000;
constexpr double kLargestSum = 1e6;

Value applied(const std::string& pattern, const Value& a, const Estimate& estimate) {
  return {fmt::format(fmt::runtime(pattern), a.text), a.type, estimate};
}

Value applied(const std::string& pattern, const Value& a, const Value& b,
              const Estimate& estimate) {
  return {fmt::format(fmt::runtime(pattern), a.text, b.text), a.type, estimate};
}

Value chosen(const std::string& test, const Value& a, const Value& b) {
  Estimate estimate = either(a.estimate, b.estimate);
  estimate.masked = true;
  return {fmt::format("({} if {} else {})", a.text, test, b.text), a.type, estimate};
}

Estimate any_value_of(Type type) { return stored({0x1p64}, type); }

}  // namespace

Value Expressions::tamed(const Value& value, double limit) {
  const Estimate& estimate = value.estimate;
  if (estimate.bound <= limit) return value;
  if (!estimate.is_exact()) return applied("tanh({})", value, smoothed(estimate, 1, value.type));
  const bool clamps = value.type != Type::U32 && random_.percent(30);
  static_assert(kTame == 7);
  return applied(clamps ? "min(max({}, -7), 7)" : "({} % 7)", value,
                 {kTame, 0, estimate.finite, estimate.masked});
}

Value Expressions::converted(Value value, Type type) {
  if (value.type == type) return value;
  if (is_float(type) && value.estimate.is_exact()) value = tamed(value, kLargestSum);
  const bool saturates = !is_float(type) && !value.estimate.finite;
  return {fmt::format("{}({})", type_name(type), value.text), type,
          saturates ? any_value_of(type) : stored(value.estimate, type)};
}

Value Expressions::any(const Wanted& wanted) {
  if (wanted.depth <= 0) return leaf(wanted);
  const int roll = random_.below(100);
  if (roll < 10) return leaf(wanted);
  if (roll < 20) return reduction(wanted);
  if (roll < 32) return choice(wanted);
  if (roll < 36) {
    const Type other = random_.pick({Type::F32, Type::F64, Type::I32, Type::I64, Type::U32});
    return converted(any({wanted.scope, other, wanted.depth - 1, true}), wanted.type);
  }
  const bool exact = wanted.exact || !is_float(wanted.type);
  const Value a = any(wanted.deeper());
  if (roll < 48) return with_literal(a, exact);
  if (roll < 62) return unary(a, exact);
  const Value b = any(wanted.deeper());
  if (exact || roll >= 68) return combine(a, b);
  if (roll < 66)
    return applied("({} / (abs({}) + 1))", a, b, divided(a.estimate, b.estimate, a.type));
  const Estimate both = added(a.estimate, b.estimate, a.type);
  return applied("atan2({}, abs({}) + 1)", a, b, smoothed(both, 2, a.type));
}

Value Expressions::combine(const Value& a, const Value& b) {
  const int roll = random_.below(100);
  if (roll < 20) {
    return applied(roll < 10 ? "min({}, {})" : "max({}, {})", a, b, either(a.estimate, b.estimate));
  }
  if (!is_float(a.type) && roll < 45) return integer_operation(a, b);
  // Integers wrap, so they may grow as they like.
  const Value left = is_float(a.type) ? tamed(a, kLargestFactor) : a;
  const Value right = is_float(b.type) ? tamed(b, kLargestFactor) : b;
  if (roll < 60 && can_multiply(left.estimate, right.estimate)) {
    return applied("({} * {})", left, right, multiplied(left.estimate, right.estimate, a.type));
  }
  return applied(roll % 2 == 0 ? "({} + {})" : "({} - {})", left, right,
                 added(left.estimate, right.estimate, a.type));
}

Value Expressions::integer_operation(const Value& a, const Value& b) {
  const char* pattern = random_.pick({"({} // {})", "({} % {})", "({} & {})", "({} | {})",
                                      "({} ^ {})", "({} << ({} & 7))", "({} >> ({} & 7))"});
  return applied(pattern, a, b, any_value_of(a.type));
}

Value Expressions::with_literal(const Value& a, bool exact) {
  const auto number = random_.between(2, 5);
  const Value literal{std::to_string(number), a.type, {static_cast<double>(number)}};
  if (!exact && random_.percent(30)) {
    const char* pattern = random_.pick({"({} / 3)", "(0.25 * {})", "({} * 0.1)"});
    return applied(pattern, a, divided(a.estimate, {}, a.type));
  }
  if (a.estimate.is_exact() && random_.percent(15)) {
    return applied("({} // {})", a, literal, a.estimate);
  }
  return combine(a, literal);
}

Value Expressions::unary(const Value& a, bool exact) {
  if (!exact && random_.percent(65)) return smooth_function(a);
  const Estimate same = is_float(a.type) ? a.estimate : stored(a.estimate, a.type);
  const int roll = random_.below(100);
  if (roll < 20) {
    const Value base = is_float(a.type) ? tamed(a, kLargestFactor) : a;
    return applied("({} ** 2)", base, multiplied(base.estimate, base.estimate, a.type));
  }
  if (roll < 40 && is_float(a.type) && a.estimate.is_exact()) {
    return applied(random_.pick({"floor({} / 2)", "ceil({} / 4)", "round({} / 2)"}), a, same);
  }
  return applied(random_.pick({"(-{})", "abs({})", "max({}, 0)"}), a, same);
}

Value Expressions::smooth_function(const Value& a) {
  if (random_.percent(35)) {
    const char* pattern = random_.pick({"sqrt(abs({}) + 1)", "log(abs({}) + 1)", "log1p(abs({}))"});
    return applied(pattern, a, smoothed(a.estimate, a.estimate.bound + 1, a.type));
  }
  const char* pattern = random_.pick({"exp(-abs({}))", "(1 / (1 + exp({})))", "expm1(-abs({}))",
                                      "tanh({})", "erf({})", "sin({})", "cos({})"});
  return applied(pattern, a, smoothed(a.estimate, 1, a.type));
}

Value Expressions::choice(const Wanted& wanted) {
  const std::string test = condition(wanted.scope, wanted.depth - 1);
  const Value a = any(wanted.deeper());
  Value b{"0", a.type};
  if (is_float(a.type) && random_.percent(10)) {
    b = {random_.pick({"-inf", "inf", "nan"}), a.type, {0, 0, false}};
  } else if (random_.percent(60)) {
    b = any(wanted.deeper());
  }
  return chosen(test, a, b);
}

Value Expressions::masked(const Value& value, const Axes& scope) {
  const std::string test = index_condition(scope);
  Value other{random_.pick({"0", "0", "1"}), value.type, {1}};
  if (is_float(value.type) && random_.percent(25)) other = {"-inf", value.type, {0, 0, false}};
  return chosen(test, value, other);
}

std::string Expressions::condition(const Axes& scope, int depth) {
  const int roll = random_.below(100);
  if (depth > 0 && roll < 20) {
    const std::string first = condition(scope, depth - 1);
    const std::string second = condition(scope, depth - 1);
    const char* pattern = random_.pick({"({} and {})", "({} or {})", "({} and not {})"});
    return fmt::format(fmt::runtime(pattern), first, second);
  }
  if (roll < 60) return index_condition(scope);
  if (roll < 68 && draft_.has_room_for_input()) {
    return subscripted(draft_.add_input(Type::Bool, shape_of(scope)).name, scope);
  }
  const Wanted operand{scope, compute_type(draft_.number_type()), depth - 1, true};
  const Value a = any(operand);
  if (!a.estimate.finite && random_.percent(30)) return "isnan(" + a.text + ")";
  const std::string b = random_.percent(50) ? "1" : any(operand).text;
  return fmt::format("({} {} {})", a.text, random_.pick({"<", "<=", ">", ">=", "==", "!="}), b);
}

std::string Expressions::index_condition(const Axes& scope) {
  if (scope.empty()) return fmt::format("({} > 4)", draft_.extent_within({}).text);
  const Axis a = random_.pick(scope);
  const Axis b = random_.pick(scope);
  const char* pattern =
      a.name != b.name
          ? random_.pick({"({0} <= {1})", "({0} <= {1})", "({0} > {1})", "({0} == {1})",
                          "({0} + {1} < {2})", "({0} != {1})", "({1} - 2 <= {0} and {0} <= {1})"})
          : random_.pick({"({0} > 0)", "({0} < {2} - 1)", "({0} % 2 == 0)", "({0} >= 3)",
                          "(2 * {0} < {2})", "({0} == 1)"});
  return fmt::format(fmt::runtime(pattern), a.name, b.name, a.extent.text);
}

std::string Expressions::range(const Axis& axis, const Axes& scope) {
  const char* pattern = "0..{0}";
  std::string outer;
  for (const Axis& other : scope) {
    if (other.extent == axis.extent) outer = other.name;
  }
  if (!outer.empty() && random_.percent(50)) {
    pattern = random_.pick({"0..{1}", "0..{1} + 1", "{1}..{0}", "max({1} - 2, 0)..{1} + 1"});
  } else if (random_.percent(4)) {
    outer = data_index(scope);
    pattern = random_.pick({"0..min({1}, {0})", "max({1}, 0)..{0}"});
  } else if (random_.percent(20)) {
    pattern = random_.pick({"1..{0}", "1..{0} - 1", "0..{0} step 2", "1..{0} step 3",
                            "{0} - 1..-1 step -1", "{0} - 1..0 step -2", "0..{0} // 2"});
  }
  return axis.name + " in " + fmt::format(fmt::runtime(pattern), axis.extent.text, outer);
}

Value Expressions::sum(const std::string& ranges, const Axes& axes, const Value& term) {
  const std::int64_t count = volume(axes);
  const double limit = std::max<double>(kLargestSum / static_cast<double>(count), kTame);
  const Value body = is_float(term.type) ? tamed(term, limit) : term;
  return applied("sum[" + ranges + "]({})", body, summed(body.estimate, count, body.type));
}

Value Expressions::reduction(const Wanted& wanted) {
  const int roll = random_.below(100);
  if (roll < 8 && !wanted.scope.empty()) return sparse_sum(wanted);
  const bool finds_index = roll >= 85;
  const Axes axes = draft_.new_axes(!finds_index && random_.percent(20) ? 2 : 1, wanted.scope);
  std::string ranges = range(axes.front(), wanted.scope);
  if (axes.size() > 1) ranges += ", " + range(axes.back(), wanted.scope + Axes{axes.front()});
  Wanted inner = wanted.within(axes);
  inner.exact = inner.exact || finds_index;
  Value body = load_over(inner.scope, inner);
  if (random_.percent(inner.depth > 0 ? 75 : 30)) body = combine(body, any(inner));
  if (random_.percent(15)) body = masked(body, inner.scope);
  if (roll < 55) return sum(ranges, axes, body);

  const std::string name = roll % 2 == 0 ? "max" : "min";
  if (finds_index) {
    const Estimate index{static_cast<double>(axes.front().extent.largest() + 1)};
    return converted({fmt::format("arg{}[{}]({})", name, ranges, body.text), Type::I64, index},
                     wanted.type);
  }
  const Estimate extreme =
      is_float(body.type) ? either(body.estimate, {0, 0, false}) : any_value_of(body.type);
  if (roll < 78) return applied(name + "[" + ranges + "]({})", body, extreme);
  if (!is_float(body.type)) return applied("prod[" + ranges + "](2 * {} + 1)", body, extreme);
  if (!body.estimate.is_exact()) return sum(ranges, axes, body);
  const std::string sign = fmt::format("{}(-1 if {{}} > 0 else 1)", type_name(body.type));
  return applied("prod[" + ranges + "](" + sign + ")", body, {1});
}

/// Over one row of a compressed sparse matrix.
Value Expressions::sparse_sum(const Wanted& wanted) {
  const Axis row = random_.pick(wanted.scope);
  const Axes entry = draft_.new_axes(1, wanted.scope);
  const std::string starts =
      draft_.add_indices({row.extent + draft_.constant(1)}, entry.front().extent, true);
  const std::string ranges =
      fmt::format("{0} in {1}[{2}]..{1}[{2} + 1]", entry.front().name, starts, row.name);
  const Value factor = load_over(entry, wanted);
  return sum(ranges, entry, combine(factor, any(wanted.within(entry))));
}

Value Expressions::contraction(const Wanted& wanted) {
  const Axes summed_axes = draft_.new_axes(random_.percent(25) ? 2 : 1, wanted.scope);
  Axes left = summed_axes;
  Axes right = summed_axes;
  std::vector<Axis> free_axes = wanted.scope;
  random_.shuffle(free_axes);
  for (std::size_t i = 0; i < free_axes.size(); ++i) {
    const bool is_shared = random_.percent(i < 2 ? 10 : 50);
    if (is_shared || i % 2 == 0) left.push_back(free_axes[i]);
    if (is_shared || i % 2 == 1) right.push_back(free_axes[i]);
  }
  const Wanted factor{wanted.scope + summed_axes, wanted.type, 0, true};
  const Value a = tamed(load_over(left, factor), kLargestFactor);
  const Value b = tamed(load_over(right, factor), kLargestFactor);
  if (!can_multiply(a.estimate, b.estimate)) {
    return sum(whole_ranges(summed_axes), summed_axes, combine(a, b));
  }
  const Value product = applied("({} * {})", a, b, multiplied(a.estimate, b.estimate, a.type));
  return sum(whole_ranges(summed_axes), summed_axes, product);
}

}  // namespace dojo::property
