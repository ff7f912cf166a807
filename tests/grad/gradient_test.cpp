#include <gmock/gmock.h>

#include "core/interpreter/interpret.h"
#include "core/ir/print.h"
#include "frontend/notation/read.h"
#include "grad/differences.h"
#include "support/expect_error.h"

namespace dojo::grad {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Program kernel_with(const std::string& body) {
  return read_program(
      "kernel k(x: f64[N], w: f64[N, N], at: i32[N], inout a: f64[N]) -> y: f64[N]:\n" + body);
}

class Bodies : public testing::TestWithParam<const char*> {};

TEST_P(Bodies, AgreeWithDifferences) {
  EXPECT_EQ(fault_in_gradient(kernel_with(GetParam()), {{"N", 4}}), std::nullopt);
}

TEST_P(Bodies, CanBeDifferentiatedTwice) {
  EXPECT_EQ(fault_in_gradient(gradient_of(kernel_with(GetParam())), {{"N", 3}}), std::nullopt);
}

INSTANTIATE_TEST_SUITE_P(
    Gradient, Bodies,
    testing::Values(
        " y[i] = exp(x[i]) * log(2 + a[i]) / sqrt(2 + x[i]) - tanh(a[i]) * erf(x[i])",
        " y[i] = expm1(x[i]) + log1p(a[i] ** 2) + sin(x[i]) * cos(a[i]) + atan2(x[i], a[i])",
        " y[i] = (2 + x[i]) ** a[i] + abs(x[i]) + x[i] % (2 + a[i]) + floor(3 * x[i]) * a[i]",
        " y[i] = max(x[i], a[i]) * min(x[i], w[i, i], 0.5)",
        " y[i] = sum[j in 0..i](w[i, j] * x[j]) * max[j](w[j, i]) + min[j, k](w[j, k] * a[i])",
        " y[i] = prod[j](w[i, j] + x[j]) + x[argmax[j](w[i, j])]",
        " y[i] = prod[j](w[i, j] * (0 if j == i else 1) + (x[i] - x[j]))",
        " y[i] = x[at[i]] * w[at[i], i]\n a[at[i]] += x[i] ** 2",
        " y[i] = a[i]\n a[at[i]] = x[i] * a[i]\n y[at[i]] *= x[i]\n y[at[i]] max= a[i]",
        " a[i] = a[N - 1 - i] * a[i]\n y[i] = a[i] ** 2",
        " for i in 0..N:\n  y[i] = (x[i] - sum[j in 0..i](w[i, j] * y[j])) / (3 + w[i, i])",
        " y[i] = x[i]\n for i in N - 2..-1 step -1:\n  y[i] = sin(y[i + 1]) * y[i] + a[i]",
        " y[i] = x[i]\n for i in 1..N step 2:\n  y[i] *= y[i - 1]",
        " y[i] = 1\n for i in 0..N:\n  if a[0] > x[i]:\n   a[0] = a[0] * x[i]\n  else:\n"
        "   y[j] *= a[0] + w[i, j]",
        " for t in 0..3:\n  a[i] = sin(a[i - 1]) * a[i + 1] + x[i] for i in 1..N - 1\n y[i] = a[i]",
        " y[i] = sum[j in 0..min(i64(at[i]), N)](x[j] * w[i, j])",
        " y[i] = sum[r in 0..3]((x[i + r - 1] if 1 <= i + r <= N else 0) * w[0, r % N])",
        " y[i] = sum[r in 0..2](x[2 * i + r] * a[r % N] if 2 * i + r < N else 0)"));

/// The slopes of the result's sum, at the elements given.
std::vector<double> slopes_at(const std::string& value, const std::vector<double>& x) {
  const Program gradient =
      gradient_of(read_program("kernel k(x: f64[N]) -> y: f64:\n y = " + value));
  const Arguments arguments = random_arguments(gradient, {{"N", std::ssize(x)}}, 0);
  arguments.arrays.at("d_y").set_real(0, 1);
  std::ranges::copy(x, reinterpret_cast<double*>(arguments.arrays.at("x").data()));
  interpret(gradient, arguments);
  const auto* slopes = reinterpret_cast<const double*>(arguments.arrays.at("d_x").data());
  return {slopes, slopes + x.size()};
}

TEST(Gradient, SharesATie) {
  EXPECT_THAT(slopes_at("max[i](x[i])", {1, 2, 2}), ElementsAre(0, 0.5, 0.5));
  EXPECT_THAT(slopes_at("min[i](x[i])", {1, 1, 2}), ElementsAre(0.5, 0.5, 0));
  EXPECT_THAT(slopes_at("max(x[0], x[1]) + min(x[2], x[1])", {1, 1, 1}), ElementsAre(0.5, 1, 0.5));
  EXPECT_THAT(slopes_at("sum[i](abs(x[i]))", {-2, 0, 2}), ElementsAre(-1, 0, 1));
}

TEST(Gradient, IgnoresTheSideNotTaken) {
  EXPECT_THAT(slopes_at("x[0] if x[0] > 0 else expm1(x[0])", {1000}), ElementsAre(1));
  EXPECT_THAT(slopes_at("sqrt(x[0]) if x[0] > 0 else 0", {0}), ElementsAre(0));
  EXPECT_THAT(slopes_at("x[0] ** x[1]", {0, 1}), ElementsAre(1, 0));
}

TEST(Gradient, IgnoresAValueThatGoesUnused) {
  EXPECT_THAT(slopes_at("0\n t[i] = sqrt(x[i])\n y += sum[i](t[i] if x[i] > 0 else 0)", {4, 0, -1}),
              ElementsAre(0.25, 0, 0));
  EXPECT_THAT(slopes_at("1 / (1 + exp(-x[0]))", {-800}), ElementsAre(0));
}

TEST(Gradient, TakesZerosInAProduct) {
  EXPECT_THAT(slopes_at("prod[i](x[i])", {2, 0, 3}), ElementsAre(0, 6, 0));
  EXPECT_THAT(slopes_at("prod[i](x[i])", {0, 0, 3}), ElementsAre(0, 0, 0));
}

TEST(Gradient, HasTheSignatureThatIsPromised) {
  const Program program = kernel_with(" y[i] = x[i] * a[i]\n a[i] = 0");
  const std::string text = to_text(Differentiator(program, {"a", "x"}, true).gradient());
  EXPECT_THAT(text, HasSubstr("k_grad(x: f64[N], w: f64[N, N], at: i32[N], a: f64[N], d_y: f64[N], "
                              "d_a_out: f64[N]) -> (y: f64[N], a_out: f64[N], d_a: f64[N], d_x: "));
  EXPECT_THAT([&] { Differentiator(program, {"at"}, false); },
              FailsWith("the float parameters of k are x, w and a"));
}

TEST(Gradient, KeepsNothingForWhatIsLinear) {
  const Program program = kernel_with(
      " for t in 0..9:\n  a[i] = a[i - 1] + 2 * a[i + 1] for i in 1..N - 1\n"
      " y[i] = exp(x[i])");
  const std::string text = to_text(Differentiator(program, {"a"}, false).gradient());
  EXPECT_THAT(text, Not(HasSubstr("[9")));
  EXPECT_THAT(text, Not(HasSubstr("exp")));
}

TEST(Gradient, GathersForAConvolution) {
  const Program program = read_program(
      "kernel k(x: f64[34], w: f64[3]) -> y: f64[32]:\n y[i] = sum[r](x[i + r] * w[r])");
  EXPECT_THAT(to_text(gradient_of(program)), HasSubstr("d_x[i] = sum[r]("));
}

}  // namespace
}  // namespace dojo::grad
