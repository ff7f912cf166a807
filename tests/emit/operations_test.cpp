// Exact operations, on every pair of some awkward values, against the interpreter's arithmetic.
#include <cmath>
#include <functional>
#include <limits>
#include <map>

#include "core/interpreter/scalar.h"
#include "emit/build_code.h"
#include "emit/kernel.h"
#include "support/array.h"
#include "support/half.h"

namespace dojo::emit_test {
namespace {

constexpr std::int64_t kEdges = 32;
constexpr std::int64_t kPairs = kEdges * kEdges;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::array kComputeTypes{Type::Bool, Type::I32, Type::U32,
                                   Type::I64,  Type::F32, Type::F64};

// clang-format off
constexpr std::array<double, kEdges> kReals{
    0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 7, -3, 127.5, -128.75, 255.5, 65519.9,
    65520, 0x1p23 + 1, 0x1p31, -0x1p31, 0x1p31 - 0.5, 0x1p32, 0x1p63, -1e30, 1e-41, 3e-8, -6.1e-5,
    1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-8 + 0x1p-40, kInfinity, -kInfinity, NAN};
constexpr std::array<std::int64_t, kEdges> kIntegers{
    0, 1, -1, 2, -2, 3, -3, 7, -7, 8, 31, 32, 33, 63, 64, 65, 127, 128, -129, 255, 32768, 65535,
    (1 << 24) + (1 << 16) + 1, INT32_MAX, INT32_MIN, INT32_MIN + 1, 1LL << 32, -(1LL << 40) - 5,
    0x123456789abcdef, INT64_MAX, INT64_MIN, INT64_MIN + 1};
// clang-format on

/// Holds every value of every type exactly.
using Number = long double;

Number element(const Array& array, std::int64_t position) {
  if (is_float(array.type())) return array.real(position);
  return static_cast<Number>(array.integer(position));
}

/// A kernel that computes many values from the arrays a and b, and what it should give.
class Sheet {
 public:
  using Expected = std::function<Number(std::int64_t position)>;

  Sheet() {
    for (const Type type : kComputeTypes) {
      inputs_[name("a", type)] = edges(type, kEdges);
      inputs_[name("b", type)] = edges(type, 1);
    }
  }

  static Value input(const std::string& side, ValueType type) {
    return load(at(name(side, type.element), type.element, var("i")), type.lanes);
  }

  Number input_at(const std::string& side, Type type, std::int64_t position) const {
    return element(inputs_.at(name(side, type)), position);
  }

  /// `value` is computed at every `step`-th position; a scalar is compared there alone.
  void add(const std::string& label, const Value& value, int step, const Expected& expected,
           bool zeros_have_signs = true) {
    const Type type = value->type.element;
    const std::int64_t row = rows_[type]++;
    loops_[{step, type}].push_back(
        store(at(name("out", type), type, var("i") + row * kPairs), value));
    cases_.push_back({label, value->type, step, row, expected, zeros_have_signs});
  }

  void check(const Toolchain& toolchain) {
    code::Function function;
    std::vector<void*> arguments;
    std::map<Type, Array> outputs;
    for (const auto& [input_name, array] : inputs_) {
      function.program.parameters.push_back(
          parameter(input_name, Role::Input, array.type(), {kPairs}));
      arguments.push_back(array.data());
    }
    for (const auto& [type, rows] : rows_) {
      function.program.parameters.push_back(
          parameter(name("out", type), Role::Result, type, {rows * kPairs}));
      outputs[type] = Array(type, {rows, kPairs});
      arguments.push_back(outputs[type].data());
    }
    for (const auto& [key, body] : loops_) {
      function.body.push_back(apart({loop({"i", 0, kPairs, key.first}, body)}));
    }
    ASSERT_EQ(Kernel(function, toolchain)(arguments), 0);
    for (const Case& each : cases_) {
      compare(each, outputs[each.type.element]);
    }
  }

 private:
  struct Case {
    std::string label;
    ValueType type;
    int step;
    std::int64_t row;
    Expected expected;
    bool zeros_have_signs;
  };

  static std::string name(const std::string& stem, Type type) {
    return stem + "." + std::string(type_name(type));
  }

  static Array edges(Type type, std::int64_t period) {
    Array array(type, {kPairs});
    for (std::int64_t position = 0; position < kPairs; ++position) {
      const std::int64_t edge = position / period % kEdges;
      if (is_float(type)) {
        array.set_real(position, kReals[edge]);
      } else {
        array.set_integer(position, type == Type::Bool ? edge % 3 % 2 : kIntegers[edge]);
      }
    }
    return array;
  }

  static void compare(const Case& each, const Array& output) {
    for (std::int64_t position = 0; position < kPairs; position += each.step / each.type.lanes) {
      const Number got = element(output, (each.row * kPairs) + position);
      const Number wanted = each.expected(position);
      const bool same_sign = !each.zeros_have_signs || std::signbit(got) == std::signbit(wanted);
      ASSERT_TRUE((got == wanted && same_sign) || (std::isnan(got) && std::isnan(wanted)))
          << each.label << " gives " << got << ", not " << wanted << ", with " << each.step
          << " lanes at edges " << position / kEdges << " and " << position % kEdges;
    }
  }

  std::map<std::string, Array> inputs_;
  std::map<Type, std::int64_t> rows_;
  std::map<std::pair<int, Type>, Statements> loops_;
  std::vector<Case> cases_;
};

Number reference(Op op, Type type, Number a, Number b) {
  if (is_comparison(op)) return apply_comparison(op, a, b) ? 1 : 0;
  if (op == Op::IsNan) return std::isnan(a) ? 1 : 0;
  if (op == Op::And) return std::min(a, b);
  if (op == Op::Or) return std::max(a, b);
  if (op == Op::Not) return 1 - a;
  if (is_float(type)) return apply_real(op, type, static_cast<double>(a), static_cast<double>(b));
  return static_cast<Number>(
      apply_integer(op, type, static_cast<std::int64_t>(a), static_cast<std::int64_t>(b)));
}

Number converted(Number value, Type from, Type to) {
  if (to == Type::Bool) return value != 0 ? 1 : 0;
  if (to == Type::F32) return static_cast<float>(value);
  if (is_float(to)) return round_to_type(static_cast<double>(value), to);
  if (is_float(from)) return static_cast<Number>(saturate_integer(static_cast<double>(value), to));
  return static_cast<Number>(wrap_integer(static_cast<std::int64_t>(value), to));
}

std::vector<Op> exact_operations(Type type) {
  using enum Op;
  if (type == Type::Bool) return {And, Or, Not};
  std::vector<Op> all{Add, Sub,  Mul,       FloorDiv, Mod,          Min,   Max,     Neg,
                      Abs, Less, LessEqual, Greater,  GreaterEqual, Equal, NotEqual};
  if (is_float(type)) {
    all.insert(all.end(), {Div, Sqrt, Floor, Ceil, Round, IsNan});
  } else {
    all.insert(all.end(), {Pow, BitAnd, BitOr, BitXor, BitNot, ShiftLeft, ShiftRight});
  }
  if (type == Type::I32) all.push_back(DotHalves);
  return all;
}

class Operations : public testing::TestWithParam<Toolchain> {
 protected:
  static std::vector<ValueType> value_types(bool with_scalars) {
    std::vector<int> counts = GetParam().vector_lanes();
    if (with_scalars) counts.push_back(1);
    std::vector<ValueType> types;
    for (const Type element : kComputeTypes) {
      for (const int lanes : counts) {
        types.push_back({element, lanes});
      }
    }
    return types;
  }

  static std::string label(std::string_view what, ValueType type) {
    return fmt::format("{} of {}", what, type_name(type.element));
  }

  Number a(ValueType type, std::int64_t at) const { return sheet.input_at("a", type.element, at); }
  Number b(ValueType type, std::int64_t at) const { return sheet.input_at("b", type.element, at); }

  void add_operation(Op op, ValueType type) {
    std::vector<Value> operands{Sheet::input("b", type), Sheet::input("a", type)};
    operands.resize(arity(op));
    // Which of two equal operands min and max give is not defined.
    sheet.add(
        label(op_name(op), type), compute(op, operands), type.lanes,
        [=, this](auto at) { return reference(op, type.element, b(type, at), a(type, at)); },
        op != Op::Min && op != Op::Max);
  }

  void add_with_constant(Op op, ValueType type, double constant, bool constant_first = false) {
    std::vector<Value> operands{Sheet::input("b", type), number(constant, type)};
    if (constant_first) std::swap(operands[0], operands[1]);
    sheet.add(
        label(fmt::format("{} with {}", op_name(op), constant), type), compute(op, operands),
        type.lanes,
        [=, this](auto at) { return reference(op, type.element, b(type, at), constant); }, false);
  }

  void add_select(ValueType type) {
    const ValueType mask{Type::Bool, type.lanes};
    const Value value = compute(
        Op::Select, {Sheet::input("b", mask), Sheet::input("a", type), Sheet::input("b", type)});
    sheet.add(label("select", type), value, type.lanes,
              [=, this](auto at) { return b(mask, at) != 0 ? a(type, at) : b(type, at); });
  }

  void add_fma(ValueType type) {
    const Value factor = Sheet::input("b", type);
    const Value value = call(Primitive::Fma, type, {factor, factor, Sheet::input("a", type)});
    sheet.add(label("fma", type), value, type.lanes, [=, this](auto at) -> Number {
      const auto x = static_cast<double>(b(type, at));
      const auto y = static_cast<double>(a(type, at));
      if (!GetParam().target.has_fma) {
        return reference(Op::Add, type.element, reference(Op::Mul, type.element, x, x), y);
      }
      if (type.element == Type::F64) return std::fma(x, x, y);
      return std::fma(static_cast<float>(x), static_cast<float>(x), static_cast<float>(y));
    });
  }

  /// Float sums and products take small whole numbers, so that their order does not matter.
  void add_reduction(Primitive primitive, Op op, ValueType type) {
    const bool small = is_float(type.element) && (op == Op::Add || op == Op::Mul);
    const ValueType mask{Type::Bool, type.lanes};
    const Value vector =
        small ? compute(Op::Select, {Sheet::input("b", mask), number(-3, type), number(2, type)})
              : Sheet::input("b", type);
    const auto lane = [=, this](auto at) -> Number {
      if (!small) return b(type, at);
      return b(mask, at) != 0 ? -3 : 2;
    };
    const auto expected = [=](auto at) {
      Number result = lane(at);
      for (int next = 1; next < type.lanes; ++next) {
        result = reference(op, type.element, result, lane(at + next));
      }
      return result;
    };
    sheet.add(label(fmt::format("reducing {}", op_name(op)), type),
              call(primitive, {type.element}, {vector}), type.lanes, expected, false);
  }

  void add_lanes(ValueType type) {
    const int lanes = type.lanes;
    const ValueType scalar{type.element};
    sheet.add(label("splat", type), call(Primitive::Splat, type, {Sheet::input("a", scalar)}),
              lanes, [=, this](auto at) { return a(type, at); });
    const Value chosen = index(floor_mod(floor_div(var("i"), kEdges), lanes));
    sheet.add(label("lane", type), call(Primitive::Lane, scalar, {Sheet::input("b", type), chosen}),
              lanes, [=, this](auto at) { return b(type, at + (at / kEdges % lanes)); });
  }

  void add_shuffle(ValueType type) {
    std::vector<int> from(type.lanes);
    for (int lane = 0; lane < type.lanes; ++lane) {
      from[lane] = ((5 * lane) + 1) % (2 * type.lanes);
    }
    const Value value =
        call(Primitive::Shuffle, type, {Sheet::input("b", type), Sheet::input("a", type)}, from);
    sheet.add(label("shuffle", type), value, type.lanes, [=, this](auto at) {
      const int lane = from[at % type.lanes];
      const std::int64_t source = at - (at % type.lanes) + (lane % type.lanes);
      return lane < type.lanes ? b(type, source) : a(type, source);
    });
  }

  void add_masks(ValueType mask) {
    const ValueType count{Type::I64};
    const Value first = call(Primitive::FirstLanes, mask, {Sheet::input("a", count)});
    sheet.add("first lanes", first, mask.lanes,
              [=, this](auto at) { return at % mask.lanes < a(count, at) ? 1 : 0; });
    sheet.add("any lane", call(Primitive::AnyLane, {Type::Bool}, {compute(Op::Not, {first})}),
              mask.lanes, [=, this](auto at) { return a(count, at) < mask.lanes ? 1 : 0; });
    sheet.add("a constant mask", number(1, mask), mask.lanes, [](auto) { return 1; });
    for (const Type element : {Type::I32, Type::I64}) {
      sheet.add("iota", call(Primitive::Iota, {element, mask.lanes}), mask.lanes,
                [=](auto at) { return at % mask.lanes; });
    }
  }

  Sheet sheet;
};

TEST_P(Operations, ArithmeticIsExact) {
  for (const ValueType type : value_types(true)) {
    for (const Op op : exact_operations(type.element)) {
      add_operation(op, type);
    }
    add_select(type);
    if (is_float(type.element)) {
      add_fma(type);
      add_with_constant(Op::Max, type, 0);
      add_with_constant(Op::Min, type, 6, true);
      add_with_constant(Op::Max, type, NAN);
    } else if (is_integer(type.element)) {
      for (const double divisor : {7, 8}) {
        add_with_constant(Op::FloorDiv, type, divisor);
        add_with_constant(Op::Mod, type, divisor);
      }
    }
  }
  sheet.check(GetParam());
}

TEST_P(Operations, ConversionsRoundOnceAndSaturate) {
  for (const ValueType from : value_types(true)) {
    for (int number = 0; number <= static_cast<int>(Type::F64); ++number) {
      const auto to = static_cast<Type>(number);
      sheet.add(label(type_name(to), from), convert(to, Sheet::input("b", from)), from.lanes,
                [=, this](auto at) { return converted(b(from, at), from.element, to); });
    }
  }
  sheet.check(GetParam());
}

TEST_P(Operations, LanesMoveAndReduce) {
  for (const ValueType type : value_types(false)) {
    add_lanes(type);
    if (type.element == Type::Bool) {
      add_masks(type);
      continue;
    }
    add_shuffle(type);
    add_reduction(Primitive::ReduceSum, Op::Add, type);
    add_reduction(Primitive::ReduceProduct, Op::Mul, type);
    add_reduction(Primitive::ReduceMax, Op::Max, type);
    add_reduction(Primitive::ReduceMin, Op::Min, type);
  }
  sheet.check(GetParam());
}

INSTANTIATE_TEST_SUITE_P(, Operations, testing::ValuesIn(toolchains()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace dojo::emit_test
