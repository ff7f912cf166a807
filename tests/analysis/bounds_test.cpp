#include <gmock/gmock.h>

#include <filesystem>

#include "analysis/safety_outcome.h"
#include "support/files.h"

namespace dojo {
namespace {

using testing::HasSubstr;

const std::string kSame = "(x: f32[N]) -> y: f32[N]";
const std::string kOther = "(x: f32[M]) -> y: f32[N]";

TEST(Bounds, TheSuiteNeedsNoSafeguards) {
  int kernels = 0;
  for (const auto& file : std::filesystem::directory_iterator(DOJO_SOURCE_DIR "/bench/suite")) {
    if (file.path().extension() != ".dojo") continue;
    EXPECT_EQ(safeguards_of(read_program(read_file(file.path()))), "safe") << file.path();
    ++kernels;
  }
  EXPECT_GT(kernels, 10);
}

TEST(Bounds, AFaultAtEverySizeIsAnErrorWithAnExample) {
  EXPECT_EQ(outcome(kSame, {"y[i] = x[i + 1]"}),
            "k:2:12: error: x[i + 1] is out of bounds: it reads x[1] when N = 1, i = 0, but x has "
            "shape [1]");
  EXPECT_THAT(outcome(kSame, {"y[i] = x[i - 1]"}), HasSubstr("reads x[-1]"));
  EXPECT_THAT(outcome(kSame, {"y[i] = 0 for i in 0..N + 1"}), HasSubstr("writes y[0] when N = 0"));
  EXPECT_THAT(outcome("(x: f32[3, 4]) -> y: f32", {"y = x[1, 4]"}), HasSubstr("shape [3, 4]"));
  EXPECT_THAT(outcome(kSame, {"for i in N..-1 step -1:", "    y[i] = 0"}), HasSubstr("writes y["));
}

TEST(Bounds, AFaultAtSomeSizesIsARequirement) {
  EXPECT_EQ(outcome("(x: f32[L], pos: size) -> y: f32", {"y = x[pos]"}), "pos < L");
  EXPECT_EQ(outcome("(x: f32[N]) -> y: f32", {"y = x[0] + x[2] + x[N - 1]"}), "N >= 3");
  EXPECT_EQ(outcome(kOther, {"y[i] = x[i] for i in 0..N"}), "N <= M");
  EXPECT_EQ(outcome("(x: f32[4]) -> y: f32[N]", {"y[i] = x[i] for i in 0..N"}), "N <= 4");
  EXPECT_EQ(outcome(kOther, {"y[i] = x[2 * i + 1]"}), "2 * N <= M");
}

TEST(Bounds, NothingIsAskedOfSizesAtWhichAnAccessNeverRuns) {
  EXPECT_EQ(outcome(kSame, {"y[i] = x[i] - x[0]"}), "safe");
  EXPECT_EQ(outcome(kOther, {"y[i] = x[0]"}), "M > 0 or N == 0");
  EXPECT_EQ(outcome(kOther, {"y[i] = x[i + 1] + x[i + 2]"}), "N == 0 or N + 2 <= M");
}

TEST(Bounds, ARequirementThatContradictsAnEarlierOneIsAnError) {
  EXPECT_THAT(outcome("(a: f32[N], b: f32[M]) -> y: f32", {"y = a[M] + b[N]"}),
              HasSubstr("b[N] is out of bounds"));
}

TEST(Bounds, GuardsCount) {
  EXPECT_EQ(outcome(kSame, {"y[i] = x[i - 1] if i > 0 else 0"}), "safe");
  EXPECT_EQ(outcome(kSame, {"y[i] = 0 if i == 0 or i == N - 1 else x[i - 1] + x[i + 1]"}), "safe");
  EXPECT_EQ(outcome(kSame, {"y[i] = 1 if i + 1 != N and x[i + 1] > 0 else 0"}), "safe");
  EXPECT_THAT(outcome(kSame, {"y[i] = x[i - 2] if i > 0 else 0"}), HasSubstr("N = 2, i = 1"));
}

TEST(Bounds, WrappedClampedAndMirroredSubscripts) {
  EXPECT_EQ(outcome("(x: f32[4]) -> y: f32[N]", {"y[i] = x[(i - 1) % 4]"}), "safe");
  EXPECT_EQ(outcome(kSame, {"y[i] = x[(i + 1) % N] + x[max(i - 1, 0)] + x[N - 1 - i]"}), "safe");
  EXPECT_EQ(outcome(kOther, {"y[i] = x[i % M]"}), "M > 0 or N == 0");
  EXPECT_EQ(outcome(kSame, {"y[i] = x[abs(i - 1)]"}), "N != 1");
  EXPECT_EQ(outcome(kSame, {"y[i] = x[i - 1 if i > 0 else N - 1]"}), "safe");
}

TEST(Bounds, StepsAreExact) {
  EXPECT_EQ(outcome("(x: f32[N]) -> y: f32", {"y = sum[i in 0..N step 2](x[i + 1])"}),
            "N % 2 == 0");
}

TEST(Bounds, ProductsOfSizes) {
  EXPECT_EQ(
      outcome("(x: f32[H * W], H: size, W: size) -> y: f32[H, W]", {"y[i, j] = x[i * W + j]"}),
      "safe");
  EXPECT_EQ(outcome("(x: f32[L]) -> y: f32[H, W]", {"y[i, j] = x[i * W + j]"}), "H * W <= L");
  EXPECT_EQ(outcome("(x: f32[H, W]) -> y: f32[H * W]", {"y[f] = x[f // W, f % W]"}), "safe");
  EXPECT_THAT(outcome("(x: f32[H, W]) -> y: f32[H * W]", {"y[i * W + j + 1] = x[i, j]"}),
              HasSubstr("out of bounds"));
  EXPECT_EQ(outcome(kOther, {"y[i] = x[i * (i + 1) // 2]"}), "check x[(i + i * i) // 2]");
}

TEST(Bounds, WhatDataDecidesIsChecked) {
  EXPECT_EQ(outcome("(x: f32[M], at: i32[N]) -> y: f32[N]", {"y[i] = x[at[i]]"}), "check x[at[i]]");
  EXPECT_EQ(outcome(kSame, {"y[i] = x[i + 1] if x[i] > 0 else 0"}), "check x[i + 1]");
  EXPECT_EQ(outcome("(x: f32[M], ptr: i64[N + 1]) -> y: f32[N]",
                    {"y[i] = sum[j in ptr[i]..ptr[i + 1]](x[j]) for i in 0..N"}),
            "check x[j]");
}

TEST(Bounds, AGatherInsideASafeSubscriptOrBoundIsStillChecked) {
  const std::string signature = "(x: f32[4], n: i64[M], at: i32[N]) -> y: f32[N]";
  EXPECT_EQ(outcome(signature, {"y[i] = x[n[at[i]] % 4]"}), "check n[at[i]]");
  EXPECT_EQ(outcome(signature, {"y[i] = sum[j in 0..min(n[at[i]], 4)](x[j])"}), "check n[at[i]]");
}

TEST(Bounds, DataDoesNotHideAPlainFault) {
  EXPECT_THAT(outcome(kSame, {"y[i] = x[N] if x[i] > 0 else 0"}), HasSubstr("out of bounds"));
  EXPECT_THAT(outcome("(x: f32[M, N], at: i32[N]) -> y: f32[N]", {"y[i] = x[at[i], i + 1]"}),
              HasSubstr("reads x[at[i], 1]"));
}

TEST(Bounds, ATestOfAValueThatThenChangesProvesNothing) {
  EXPECT_EQ(outcome("(inout x: f32[N], inout at: i64)",
                    {"if at >= 0 and at < N:", "    at = at + 1", "    x[at] = 0"}),
            "check x[at]");
}

TEST(Bounds, ATemporaryNeedsABoundInTermsOfSizes) {
  const auto with_dimension = [](const std::string& size) {
    return outcome(kSame,
                   {"for i in 0..N:", "    t: f32[" + size + "] = 0", "    y[i] = sum[j](t[j])"});
  };
  EXPECT_THAT(with_dimension("N // (i - 3)"),
              HasSubstr("k:3:9: error: the dimension N // (i - 3) of t has no upper bound"));
  EXPECT_EQ(with_dimension("i"), "safe");
}

}  // namespace
}  // namespace dojo
