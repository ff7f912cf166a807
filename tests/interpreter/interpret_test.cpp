#include "core/interpreter/interpret.h"

#include <gmock/gmock.h>

#include <cmath>

#include "core/interpreter/scalar.h"
#include "frontend/notation/read.h"

namespace dojo {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::ThrowsMessage;
using Values = std::vector<double>;

/// Runs a kernel on the values of its inputs, in order, and returns those of its last array.
Values run(const Program& program, const Sizes& sizes, const std::vector<Values>& inputs) {
  Arguments arguments{.sizes = sizes};
  Array last;
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role == Role::Size) continue;
    std::vector<std::int64_t> shape;
    for (const Index& dimension : parameter.buffer.shape) {
      shape.push_back(evaluate(dimension, sizes).value());
    }
    last = Array(parameter.buffer.type, shape);
    for (std::int64_t i = 0; parameter.role != Role::Result && i < last.count(); ++i) {
      last.set_real(i, inputs.at(arguments.arrays.size()).at(i));
    }
    arguments.arrays[parameter.buffer.name] = last;
  }
  interpret(program, arguments);
  Values values;
  for (std::int64_t i = 0; i < last.count(); ++i) {
    values.push_back(last.real(i));
  }
  return values;
}

/// The size N is the length of the first input.
Values run(const std::string& text, const std::vector<Values>& inputs) {
  return run(read_program(text), {{"N", std::ssize(inputs.front())}}, inputs);
}

Values map(const std::string& from, const std::string& to, const std::string& value,
           const Values& x) {
  return run(fmt::format("kernel f(x: {}[N]) -> y: {}[N]:\n  y[i] = {}\n", from, to, value), {x});
}

double fold(const std::string& to, const std::string& value, const Values& x) {
  return run(fmt::format("kernel f(x: f32[N]) -> y: {}:\n  y = {}\n", to, value), {x}).front();
}

TEST(Scalar, IntegerDivisionRoundsDownAndNeverTraps) {
  const std::int64_t lowest = lowest_integer(Type::I64);
  EXPECT_EQ(apply_integer(Op::FloorDiv, Type::I32, -7, 2), -4);
  EXPECT_EQ(apply_integer(Op::Mod, Type::I32, 7, -2), -1);
  EXPECT_EQ(apply_integer(Op::FloorDiv, Type::I32, 7, 0), 0);
  EXPECT_EQ(apply_integer(Op::Mod, Type::I32, 7, 0), 0);
  EXPECT_EQ(apply_integer(Op::FloorDiv, Type::I32, -2147483648, -1), -2147483648);
  EXPECT_EQ(apply_integer(Op::FloorDiv, Type::I64, lowest, -1), lowest);
  EXPECT_EQ(apply_integer(Op::Mod, Type::I64, lowest, -1), 0);
}

TEST(Scalar, PowersAndShiftsAreDefinedEverywhere) {
  EXPECT_EQ(apply_integer(Op::Pow, Type::I32, 3, 21), 1870418611);
  EXPECT_EQ(apply_integer(Op::Pow, Type::I32, 2, -1), 0);
  EXPECT_EQ(apply_integer(Op::Pow, Type::I32, -1, -3), -1);
  EXPECT_EQ(apply_integer(Op::ShiftLeft, Type::I32, 1, 31), -2147483648);
  EXPECT_EQ(apply_integer(Op::ShiftLeft, Type::I32, 1, 32), 0);
  EXPECT_EQ(apply_integer(Op::ShiftLeft, Type::I64, 1, -1), 0);
  EXPECT_EQ(apply_integer(Op::ShiftRight, Type::I32, -8, 40), -1);
  EXPECT_EQ(apply_integer(Op::ShiftRight, Type::U32, 4294967295, 32), 0);
  EXPECT_EQ(apply_integer(Op::BitNot, Type::U32, 0, 0), 4294967295);
}

TEST(Scalar, FloatDivisionFollowsPython) {
  EXPECT_EQ(apply_real(Op::FloorDiv, Type::F64, 1, 0.1), 9);
  EXPECT_EQ(apply_real(Op::FloorDiv, Type::F64, -1, INFINITY), -1);
  EXPECT_EQ(apply_real(Op::FloorDiv, Type::F64, 1, 0), INFINITY);
  EXPECT_EQ(apply_real(Op::Mod, Type::F64, -1, 4), 3);
  EXPECT_THAT(apply_real(Op::Mod, Type::F64, 1, 0), IsNan());
}

TEST(Interpret, RoundsEachF32OperationButSumsInF64) {
  EXPECT_THAT(map("f32", "f32", "x[i] + 1 - x[i]", {1e8}), ElementsAre(0));
  EXPECT_EQ(fold("f32", "sum[i](x[i])", {1e8, 1, -1e8}), 1);
}

TEST(Interpret, CastsSaturateAndStoresWrap) {
  EXPECT_THAT(map("f32", "i8", "i8(x[i])", {-1.9, 300, -INFINITY, NAN}),
              ElementsAre(-1, 127, -128, 0));
  EXPECT_THAT(map("u8", "u8", "x[i] + 200", {100}), ElementsAre(44));
  EXPECT_THAT(map("f32", "f32", "round(x[i])", {0.5, 1.5, -2.5}), ElementsAre(0, 2, -2));
}

TEST(Interpret, PassesNanOn) {
  EXPECT_THAT(map("f32", "f32", "max(x[i], 1)", {NAN, 2}), ElementsAre(IsNan(), 2));
  EXPECT_THAT(map("f32", "f32", "min(1, x[i])", {NAN, 2}), ElementsAre(IsNan(), 1));
  EXPECT_THAT(fold("f32", "max[i](x[i])", {1, NAN, 3}), IsNan());
  EXPECT_EQ(fold("i64", "argmin[i](x[i])", {1, NAN, 0, NAN}), 1);
}

TEST(Interpret, ReducesTiesAndNothing) {
  EXPECT_EQ(fold("i64", "argmax[i](x[i])", {1, 3, 3}), 1);
  EXPECT_EQ(fold("i64", "argmax[i](x[i])", {-INFINITY, -INFINITY}), 0);
  EXPECT_EQ(fold("i64", "argmax[i in 1..N](x[i])", {9, 1, 2}), 2);
  EXPECT_EQ(fold("i64", "argmax[i](x[i])", {}), -1);
  EXPECT_EQ(fold("f32", "prod[i](x[i])", {}), 1);
  EXPECT_EQ(fold("f32", "max[i](x[i])", {}), -INFINITY);
}

TEST(Interpret, SubscriptsRoundDownAndGuardsAreLazy) {
  EXPECT_THAT(map("f32", "f32", "x[(i - 1) % 4]", {0, 1, 2, 3}), ElementsAre(3, 0, 1, 2));
  EXPECT_THAT(map("f32", "f32", "x[i - 1] if i > 0 else 9", {1, 2}), ElementsAre(9, 1));
}

TEST(Interpret, StatementReadsBeforeItWrites) {
  EXPECT_THAT(run("kernel f(inout a: f32[N]):\n  a[i] = a[N - 1 - i]\n", {{1, 2, 3}}),
              ElementsAre(3, 2, 1));
}

TEST(Interpret, LoopRunsInOrder) {
  const std::string text = R"(
kernel f(inout a: f32[N]):
  for i in N - 2..-1 step -1:
    a[i] += a[i + 1]
)";
  EXPECT_THAT(run(text, {{1, 2, 3}}), ElementsAre(6, 5, 3));
}

const char* const kHistogram = R"(
kernel f(bin: i32[N]) -> h: i32[3]:
  h[b] = 0
  h[bin[i]] += 1
)";

TEST(Interpret, ScatterAccumulatesRepeats) {
  EXPECT_THAT(run(kHistogram, {{2, 0, 2, 2}}), ElementsAre(1, 0, 3));
}

TEST(Interpret, NamesTheElementThatIsOutOfBounds) {
  EXPECT_THAT([] { run(kHistogram, {{-1}}); },
              ThrowsMessage<Error>(HasSubstr("h[-1] is out of bounds: h has shape [3]")));
}

TEST(Interpret, NamesTheElementThatIsUnwritten) {
  Program program = read_program(kHistogram);
  program.body.erase(program.body.begin(), program.body.end() - 1);
  EXPECT_THAT([&] { run(program, {{"N", 1}}, {{2}}); },
              ThrowsMessage<Error>(HasSubstr("h[2] is read but was never written")));
  EXPECT_THAT([&] { run(program, {{"N", 0}}, {{}}); },
              ThrowsMessage<Error>(HasSubstr("h[0] is left unwritten")));
}

TEST(Interpret, RefusesSizesThatBreakARequirement) {
  EXPECT_THAT([] { fold("f32", "x[2]", {1, 2}); }, ThrowsMessage<Error>(HasSubstr("requirement")));
}

}  // namespace
}  // namespace dojo
