// The interpreter stands in for a library: on the same program or a legal variant of it the check
// must pass and convince, and on a slightly wrong one it must fail.
#include <gmock/gmock.h>

#include "backend/run/check.h"
#include "core/interpreter/interpret.h"
#include "frontend/notation/read.h"
#include "run/checking.h"

namespace dojo {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

struct Edit {
  std::string from;
  std::string to;
};

struct Kernel {
  std::string name;
  std::string text;
  Edit wrong;
  Edit legal;
};

void PrintTo(const Kernel& kernel, std::ostream* out) { *out << kernel.name; }

CheckReport check_edited(std::string text, const Edit& edit) {
  const Program source = read_program(text);
  text.replace(text.find(edit.from), edit.from.size(), edit.to);
  const Program edited = read_program(text);
  const auto call = [&](const Arguments& arguments, void* /*workspace*/) {
    try {
      interpret(edited, arguments);
    } catch (const Error&) {
      return 1;
    }
    return 0;
  };
  return check_in_child(source, {call});
}

const std::vector<Kernel> kKernels = {
    {"matmul",
     R"(
kernel f(a: f32[5, 40], b: f32[40, 35]) -> c: f32[5, 35]:
  c[i, j] = sum[k in 0..40](a[i, k] * b[k, j]) / 3
)",
     {"0..40", "0..39"},
     {") / 3", " * 0.33333334)"}},
    {"attention",
     R"(
kernel f(q: f32[9, 4], k: f32[9, 4], v: f32[9, 4]) -> y: f32[9, 4]:
  s[i, j] = sum[d](q[i, d] * k[j, d]) / 2 if j <= i else -inf
  top[i] = max[j](s[i, j])
  e[i, j] = exp(s[i, j] - top[i])
  y[i, d] = sum[j](e[i, j] * v[j, d]) / sum[j](e[i, j])
)",
     {"/ 2", "/ 2.002"},
     {"* k[j, d]) / 2", "* 0.5 * k[j, d])"}},
    {"batchnorm_inference",
     R"(
kernel f(x: f32[7, 6], variance: f32[6]) -> y: f32[7, 6]:
  y[i, c] = max(x[i, c] / sqrt(variance[c]), 0)
)",
     {", 0)", ", -0.01)"}},
    {"clamp", "kernel f(x: f32[99]) -> y: f32[99]:\n  y[i] = min(x[i], 6)\n", {"6)", "7)"}},
    {"acosh",
     "kernel f(x: f32[50]) -> y: f32[50]:\n  y[i] = log(x[i] + sqrt(x[i] ** 2 - 1))\n",
     {"- 1", "- 0.999"}},
    {"functions",
     R"(
kernel f(x: f32[300], z: f32[300]) -> y: f32[300]:
  y[i] = erf(x[i]) * sin(z[i]) + atan2(x[i] * 3, z[i]) + expm1(tanh(x[i])) + z[i] ** x[i] % 0.3
)",
     {"sin", "tanh"}},
    {"quantise",
     R"(
kernel f(x: f32[2000]) -> y: i8[2000]:
  y[i] = i8(round(x[i] / 0.007))
)",
     {"round", "floor"},
     {"/ 0.007", "* 142.85714"}},
    {"halves",
     R"(
kernel f(x: f16[9, 30], w: bf16[30]) -> y: bf16[9]:
  y[i] = sum[j](x[i, j] * w[j])
)",
     {"* w[j]", "* w[j] * 1.01"}},
    {"integers",
     R"(
kernel f(a: i32[200], b: u8[200]) -> y: i64[200]:
  y[i] = a[i] * a[i] // b[i] if a[i] % 3 != 1 and not b[i] > 200 else a[i]
)",
     {"a[i] * a[i]", "i64(a[i]) * a[i]"}},
    {"argmax",
     R"(
kernel f(x: f32[20, 40]) -> y: i64[20]:
  y[i] = argmax[j](max(x[i, j] - 0.95, 0))
)",
     {"argmax[j]", "argmax[j in 1..40]"}},
    {"product",
     "kernel f(x: f32[9, 12]) -> y: f32[9]:\n  y[i] = prod[j](x[i, j])\n",
     {"prod[j]", "prod[j in 0..11]"}},
    {"gather",
     R"(
kernel f(table: f32[50, 3], id: i32[40]) -> y: f32[40, 3]:
  y[i, d] = table[2 * id[i] - 1, d]
)",
     {"- 1", "- 2"}},
    {"gather_by_float",
     R"(
kernel f(table: f32[50], x: f32[40]) -> y: f32[40]:
  y[i] = table[i32(x[i] * 50)]
)",
     {"* 50", "* 49"}},
    {"histogram",
     R"(
kernel f(x: f32[900]) -> h: i32[9]:
  h[b] = 0
  h[min(i32(abs(x[i]) * 9), 8)] += 1 for i in 0..900
)",
     {"0..900", "0..899"}},
    {"sparse_rows",
     R"(
kernel f(ptr: i32[21], col: i32[90], value: f32[90], x: f32[30]) -> y: f32[20]:
  y[i] = sum[p in ptr[i]..ptr[i + 1]](value[p] * x[col[p]])
)",
     {"in ptr[i]..", "in ptr[i] + 1.."}},
    {"triangular_solve",
     R"(
kernel f(l: f32[70, 70], b: f32[70]) -> x: f32[70]:
  for i in 0..70:
    x[i] = (b[i] - sum[j in 0..i](l[i, j] * x[j])) / l[i, i]
)",
     {"l[i, j]", "l[j, i]"}},
    {"recurrence",
     R"(
kernel f(w: f32[24, 24], x: f32[20, 24], inout h: f32[24]):
  for t in 0..20:
    h[i] = tanh(sum[j](w[i, j] * h[j]) + x[t, i])
)",
     {"w[i, j]", "w[j, i]"}},
    {"stencil_in_place",
     R"(
kernel f(inout a: f32[64, 65]):
  for t in 0..3:
    a[i, j] = 0.5 * (a[i - 1, j] + a[i, j + 1]) for i in 1..64, j in 0..64
)",
     {"j in 0..64", "j in 0..63"}},
    {"padded_triangle",
     R"(
kernel f(x: f32[20, 20]) -> y: f32[22, 22]:
  y[i, j] = 0
  y[j + 1, i + 2] += x[i, j] for i in 0..20, j in 0..i
  y[0, j] = y[5, j]
)",
     {"0..i", "0..i + 1"}},
    {"branch",
     R"(
kernel f(x: f64[60]) -> (y: f64[60], total: f64):
  total = 0
  for i in 0..60:
    if x[i] * 3 > 1:
      total += x[i]
    y[i] = total
)",
     {"+= x[i]", "+= f32(x[i])"}},
};

class CheckValues : public testing::TestWithParam<Kernel> {};

TEST_P(CheckValues, PassesRightCode) {
  const CheckReport report = check_edited(GetParam().text, GetParam().legal);
  EXPECT_THAT(report.caveats, IsEmpty());
  EXPECT_GT(report.compared, 0);
}

TEST_P(CheckValues, FailsWrongCode) {
  EXPECT_THAT([] { check_edited(GetParam().text, GetParam().wrong); },
              ThrowsMessage<Error>(HasSubstr("but should be")));
}

TEST_P(CheckValues, MakesArgumentsOnWhichTheProgramRuns) {
  const Program program = read_program(GetParam().text);
  EXPECT_NO_THROW(interpret(program, make_arguments(program, {})));
}

INSTANTIATE_TEST_SUITE_P(Kernels, CheckValues, testing::ValuesIn(kKernels),
                         testing::PrintToStringParamName());

TEST(CheckCaveats, SaysWhenRoundingHidesAnyFault) {
  const CheckReport report = check_edited(R"(
kernel logistic_map(inout x: f32[4]):
  for t in 0..200:
    x[i] = 4 * x[i] * (1 - x[i])
)",
                                          {"x[i] * (1 - x[i])", "(x[i] - x[i] * x[i])"});
  EXPECT_THAT(report.caveats, testing::ElementsAre(HasSubstr("too much for a fault to show")));
}

}  // namespace
}  // namespace dojo
