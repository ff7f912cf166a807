#include <gmock/gmock.h>

#include "analysis/safety_outcome.h"

namespace dojo {
namespace {

using testing::HasSubstr;

const std::string kVector = "(x: f32[N]) -> y: f32[N]";
const std::string kMatrix = "(x: f32[N]) -> y: f32[N, N]";
const std::string kScalar = "(x: f32[N]) -> y: f32";

TEST(Definedness, AResultIsWrittenWhole) {
  EXPECT_EQ(outcome(kVector, {"y[i] = x[i] for i in 1..N"}),
            "k:1:24: error: the result y[0] is left unwritten when N = 1");
  EXPECT_THAT(outcome(kVector, {"t[i] = x[i]"}), HasSubstr("y[0] is left unwritten"));
  EXPECT_EQ(outcome(kVector, {"y[i] = 1 for i in 0..N step 2", "y[i] = 2 for i in 1..N step 2"}),
            "safe");
  EXPECT_EQ(outcome("(inout a: f32[N])", {"a[i] = 0 for i in 1..N"}), "safe");
}

TEST(Definedness, WhatOnlyTinySizesSatisfyIsAnError) {
  EXPECT_THAT(outcome(kMatrix, {"y[i, i] = x[i]"}),
              HasSubstr("y[0, 1] is left unwritten when N = 2"));
  EXPECT_THAT(outcome(kMatrix, {"y[i, j] = x[i] for i in 0..N, j in 0..i + 1"}),
              HasSubstr("y[0, 1]"));
  EXPECT_THAT(outcome(kVector, {"y[i] = x[i] for i in 0..N step 2"}), HasSubstr("y[1]"));
}

TEST(Definedness, AMismatchOfSizesIsARequirement) {
  EXPECT_EQ(outcome(kVector, {"y[0] = 1", "y[1] = 2"}), "N == 2");
  EXPECT_EQ(outcome("(x: f32[M]) -> y: f32[N]", {"y[i] = x[i] for i in 0..M"}), "M == N");
  EXPECT_EQ(outcome(kScalar, {"for i in 0..N:", "    y = x[i]"}), "N > 0");
  EXPECT_EQ(outcome(kVector, {"y[2 * i + j] = j for i in 0..N // 2, j in 0..2"}), "N % 2 == 0");
}

TEST(Definedness, StatementsRunInOrder) {
  EXPECT_EQ(outcome(kVector, {"t: f32[N]", "y[i] = t[i]", "t[i] = x[i]"}),
            "k:3:12: error: t[0] is read before it is written when N = 1, i = 0");
  EXPECT_THAT(outcome(kVector, {"y[i] += x[i]"}), HasSubstr("give it a first value"));
  EXPECT_EQ(outcome(kVector, {"y[i] = 0", "y[i] += x[i]"}), "safe");
}

TEST(Definedness, ALoopCarriesWritesButAnArrayStatementDoesNot) {
  EXPECT_EQ(outcome(kVector, {"y[0] = 1", "for i in 1..N:", "    y[i] = y[i - 1] * x[i]"}),
            "N > 0");
  EXPECT_THAT(outcome(kVector, {"y[0] = 1", "y[i] = y[i - 1] * x[i] for i in 1..N"}),
              HasSubstr("y[1] is read before it is written when N = 3, i = 2"));
  EXPECT_THAT(outcome(kVector, {"for i in 0..N:", "    y[i] = sum[j in 0..i + 1](y[j])"}),
              HasSubstr("y[0] is read before"));
}

TEST(Definedness, LoopsRunInTheirOwnDirection) {
  const std::string body = "    y[i] = x[i] - sum[j in i + 1..N](y[j])";
  EXPECT_EQ(outcome(kVector, {"for i in N - 1..-1 step -1:", body}), "safe");
  EXPECT_THAT(outcome(kVector, {"for i in 0..N:", body}), HasSubstr("y[1] is read before"));
}

TEST(Definedness, ATemporaryInALoopStartsAfreshEachTime) {
  const std::string use = "    y[i] = t if i > 0 else 0";
  EXPECT_EQ(outcome(kVector, {"t: f32", "for i in 0..N:", use, "    t = x[i]"}), "safe");
  EXPECT_THAT(outcome(kVector, {"for i in 0..N:", "    t: f32", use, "    t = x[i]"}),
              HasSubstr("t is read before it is written when N = 2, i = 1"));
}

TEST(Definedness, EveryBranchMustWrite) {
  const std::string loop = "for i in 0..N:";
  const std::string write = "        y[i] = 1";
  EXPECT_EQ(outcome(kVector, {loop, "    if x[i] > 0:", write, "    else:", write}), "safe");
  EXPECT_EQ(outcome(kVector, {loop, "    if i < 3:", write, "    if i > 2:", write}), "safe");
  EXPECT_THAT(outcome(kVector, {loop, "    if i != 3:", write}), HasSubstr("y[3] is left"));
  EXPECT_THAT(outcome(kVector, {loop, "    if x[i] > 0:", write}), HasSubstr("if the data takes"));
  EXPECT_THAT(
      outcome(kScalar, {"if x[0] > 0:", "    y = 1", "else:", "    if x[1] > 0:", "        y = 2"}),
      HasSubstr("if the data takes"));
  EXPECT_THAT(outcome(kScalar, {"if x[0] > 0:", "    y = 1", "else:", "    y += 1"}),
              HasSubstr("y is read before"));
}

TEST(Definedness, WhatTheDataMayMakeRightIsAccepted) {
  EXPECT_EQ(outcome("(n: i32) -> y: f32", {"if n > 0:", "    y = 1", "elif n <= 0:", "    y = 2"}),
            "safe");
  EXPECT_EQ(outcome("(c: bool) -> y: f32", {"if c:", "    y = 1", "if not c:", "    y = 2"}),
            "safe");
  EXPECT_EQ(outcome("(c: bool) -> y: f32", {"t: f32", "if c:", "    t = 1", "y = t if c else 0"}),
            "safe");
  EXPECT_EQ(outcome(kScalar, {"top = max[i](x[i])",
                              "for j in 0..N:", "    if x[j] == top:", "        y = j"}),
            "N > 0");
  EXPECT_EQ(outcome(kScalar, {"for i in 0..N:", "    if i == 0 or x[i] > y:", "        y = x[i]"}),
            "N > 0");
}

TEST(Definedness, Scatters) {
  const std::string signature = "(at: i32[N]) -> y: f32[N]";
  EXPECT_EQ(outcome(signature, {"y[at[i]] = i"}), "check y[at[i]]");
  EXPECT_EQ(outcome(signature, {"y[i] = 0", "y[at[i]] += 1"}), "check y[at[i]]");
  EXPECT_THAT(outcome(signature, {"y[at[i]] += 1"}), HasSubstr("y[at[i]] is read before"));
}

TEST(Definedness, ProductsOfSizes) {
  EXPECT_EQ(outcome("(x: f32[H, W]) -> y: f32[H * W]", {"y[i * W + j] = x[i, j]"}), "safe");
  EXPECT_EQ(outcome("(x: f32[H, W]) -> y: f32[H, W]", {"y[f // W, f % W] = 0 for f in 0..H * W"}),
            "safe");
}

std::vector<std::string> tiled_copy(const std::string& rows) {
  return {"for a in 0..(N + 47) // 48:",
          "  t: f32[8, 6]",
          "  for b in 0..min(8, (N - 48 * a + 5) // 6):",
          "    for c in 0..min(" + rows + ", N - 48 * a - 6 * b):",
          "      t[b, c] = x[48 * a + 6 * b + c]",
          "  for d in 0..min(48, N - 48 * a):",
          "    y[48 * a + d] = t[d // 6, d % 6]"};
}

TEST(Definedness, TilesAndTheirTails) {
  EXPECT_EQ(outcome(kVector, tiled_copy("6")), "safe");
  EXPECT_THAT(outcome(kVector, tiled_copy("5")), HasSubstr("t[0, 5] is read before"));
}

}  // namespace
}  // namespace dojo
