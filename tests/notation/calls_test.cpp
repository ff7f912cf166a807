// Inlined calls are run, since what matters is the values that they leave.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/interpreter/interpret.h"
#include "reading.h"

namespace dojo {
namespace {

using ::testing::ElementsAre;

const std::string kCallees = R"(
kernel reverse(x: f32[N]) -> y: f32[N]:
    for i in 0..N:
        y[i] = x[N - 1 - i]
kernel moments(x: f32[N]) -> (total: f32, top: f32):
    total = sum[i](x[i])
    top = max[i](x[i])
kernel scale(inout a: f32[N], by: f32):
    for i in 0..N:
        a[i] *= by
kernel add_reversed(inout a: f32[N], b: f32[N]):
    for i in 0..N:
        a[i] += b[N - 1 - i]
kernel swap(inout a: f32[N], inout b: f32[N]):
    t[i] = a[i]
    a[i] = b[i]
    b[i] = t[i]
kernel inner(x: f32[N + 2]) -> y: f32[N]:
    y[i] = x[i + 1]
kernel ramp(n: size) -> y: f32[n]:
    y[i] = i
kernel ones() -> y: f32[N]:
    y[i] = 1
kernel twice(x: f32[N]) -> y: f32[N]:
    t = reverse(x)
    y = reverse(t)
kernel exp(x: f32[N]) -> y: f32[N]:
    y[i] = exp(x[i] * 0) + 1
kernel count(inout at: i32[1], inout a: f32[N]):
    at[0] += 1
    a[i] = at[0]
)";

/// What `body` leaves in `a`, which starts as [[1, 2, 3], [4, 5, 6]].
std::vector<double> run(const std::string& body) {
  const Program program = read_program(kCallees + "kernel f(inout a: f32[2, N]):\n" + body);
  EXPECT_TRUE(read_program(to_text(program)) == program) << to_text(program);
  const Array a(Type::F32, {2, 3});
  for (std::int64_t i = 0; i < a.count(); ++i) {
    a.set_real(i, static_cast<double>(i + 1));
  }
  interpret(program, {{{"N", 3}}, {{"a", a}}});
  std::vector<double> values;
  for (std::int64_t i = 0; i < a.count(); ++i) {
    values.push_back(a.real(i));
  }
  return values;
}

TEST(Calls, ResultsDeclareTemporaries) {
  EXPECT_THAT(run(" s, m = moments(a[1])\n a[0, j] = s + m"), ElementsAre(21, 21, 21, 4, 5, 6));
  EXPECT_THAT(run(" t = twice(a[1])\n a[0, j] = t[j]"), ElementsAre(4, 5, 6, 4, 5, 6));
}

TEST(Calls, TheCalleesNamesDoNotCaptureTheCallers) {
  EXPECT_THAT(run(" for i in 0..2:\n  t, top = moments(a[i])\n  a[i, 0] = t"),
              ElementsAre(6, 2, 3, 15, 5, 6));
}

TEST(Calls, SizesAreSolvedFromShapes) {
  EXPECT_THAT(run(" t = inner(a[1])\n a[0, 0] = sum[j](t[j])"), ElementsAre(5, 2, 3, 4, 5, 6));
  EXPECT_THAT(run(" a[0] = ramp(N)\n a[1] = ones()"), ElementsAre(0, 1, 2, 1, 1, 1));
}

TEST(Calls, AResultMayOverlapAnArgument) {
  EXPECT_THAT(run(" for i in 0..2:\n  a[i] = reverse(a[i])"), ElementsAre(3, 2, 1, 6, 5, 4));
  EXPECT_THAT(run(" a[0, 0], a[0, 1] = moments(a[0])"), ElementsAre(6, 3, 3, 4, 5, 6));
}

TEST(Calls, ArgumentsMayOverlap) {
  EXPECT_THAT(run(" add_reversed(a[0], a[0])"), ElementsAre(4, 4, 4, 4, 5, 6));
  EXPECT_THAT(run(" swap(a[0], a[1])"), ElementsAre(4, 5, 6, 1, 2, 3));
}

TEST(Calls, ScalarsAndSubscriptsAreEvaluatedFirst) {
  EXPECT_THAT(run(" scale(a[1], a[1, 0])\n scale(a[0], 2)"), ElementsAre(2, 4, 6, 16, 20, 24));
  EXPECT_THAT(run(" at: i32[1] = 0\n count(at, a[at[0]])"), ElementsAre(1, 1, 1, 4, 5, 6));
}

TEST(Calls, AResultIsConvertedAsAnAssignmentIs) {
  EXPECT_THAT(run(" t: f64[N]\n t = reverse(a[1])\n a[0, j] = t[j]"),
              ElementsAre(6, 5, 4, 4, 5, 6));
}

TEST(Calls, AKernelMayHaveAFunctionsName) {
  EXPECT_THAT(run(" a[0] = exp(a[1])\n a[1, j] = exp(0)"), ElementsAre(2, 2, 2, 1, 1, 1));
}

TEST(Calls, ArgumentsThatDoNotOverlapAreNotCopied) {
  EXPECT_EQ(to_text(elaborated(kCallees + "kernel f(u: f32[M]) -> v: f32[M]:\n v = reverse(u)")),
            "kernel f(u: f32[M]) -> v: f32[M]:\n    for i in 0..M:\n        v[i] = u[M - i - 1]\n");
}

TEST(Calls, TheCallerTakesOnRequirementsAndStrictness) {
  const Program program = elaborated(
      "kernel g(x: f32[N]):\n strict\n require N % 2 == 0\n"
      "kernel f(x: f32[M], z: f32[4]):\n g(x)\n g(x)\n g(z)");
  EXPECT_EQ(to_text(program),
            "kernel f(x: f32[M], z: f32[4]):\n    strict\n    require M % 2 == 0\n");
}

TEST(Module, KeepsEveryKernelInOrder) {
  const Module module = read_module("kernel a(): pass\nkernel b(): a()", "t.dojo");
  ASSERT_EQ(module.kernels.size(), 2U);
  EXPECT_EQ(module.kernels[0].name, "a");
  EXPECT_EQ(module.kernels[1].name, "b");
}

}  // namespace
}  // namespace dojo
