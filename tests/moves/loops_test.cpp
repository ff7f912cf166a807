// The moves that reshape loops.
#include "moves/playing.h"

namespace dojo::moves_test {
namespace {

const std::string kSquare = "kernel k(x: f32[N, N], inout y: f32[N, N]):\n";
const std::string kDescending = kVector + "    for i in N - 2..-1 step -2: y[i] += y[i + 1]\n";
const std::string kNest = R"(
kernel k(x: f32[N, M]) -> y: f32[N, M]:
    for i in 0..N:
        for j in 0..M:
            y[i, j] = x[i, j] * 2
)";
const std::string kRagged = R"(
kernel k(x: f32[N, 4], ends: i32[N, 2], inout y: f32[N, 4]):
    for i in 0..N:
        for j in ends[i, 0]..ends[i, 1]:
            y[i, j] += x[i, j]
)";
const std::string kChangesItsBound = R"(
kernel k(inout n: i32[4]):
    for i in 1..n[0]:
        n[0] = 0
        n[1] += 1
)";
const std::string kTotal = R"(
kernel k(x: f32[N, M], inout total: f32):
    for i in 0..N:
        for j in 0..M:
            total += x[i, j]
)";
const std::string kStrict = "    strict\n";

TEST(Split, BoundsTheLastTile) {
  EXPECT_THAT(after(kCopy, {"split i 4"}),
              Shows({"for i.outer in 0..(N + 3) // 4:", "for i.inner in 0..min("}));
}

TEST(Split, NeedsNoBoundWhereTheSizeDivides) {
  EXPECT_THAT(after("kernel k(inout y: f32[12]):\n    for i in 0..12: y[i] = i\n", {"split i 4"}),
              Shows({"for i.outer in 0..3:", "for i.inner in 0..4:"}));
}

TEST(Split, TakesDescendingEmptyAndRaggedLoops) {
  EXPECT_THAT(after(kDescending, {"split i 3"}), Lacks("step"));
  EXPECT_THAT(after(kVector + "    for i in 3..N - 3: y[i] = x[i]\n", {"split i 2"}),
              HasSubstr("i.inner"));
  EXPECT_THAT(after(kRagged, {"split j 2"}), HasSubstr("j.inner"));
}

TEST(Split, SharesOutTheMarks) {
  EXPECT_THAT(after(kCopy, {"parallel i", "vectorise i 4", "split i 8"}),
              Shows({"for i.outer", "parallel:", "for i.inner", "vector(4):"}));
}

TEST(Split, Refusals) {
  EXPECT_EQ(refusal(kCopy, {"split j 2"}), "cannot split j 2: there is no loop j");
  EXPECT_THAT(refusal(kCopy, {"split i 0"}), HasSubstr("0 is not a whole number from 1 to"));
  EXPECT_THAT(refusal(kChangesItsBound, {"split i 2"}),
              HasSubstr("loop i writes an array that its bounds read"));
}

TEST(Rebase, CountsUpFromZero) {
  EXPECT_THAT(after(kDescending, {"rebase i"}), HasSubstr("for i in 0..N // 2:"));
  EXPECT_THAT(after(kRagged, {"rebase j"}), HasSubstr("for j in 0.."));
}

TEST(Rebase, Refusals) {
  EXPECT_THAT(refusal(kCopy, {"rebase i"}), HasSubstr("it already counts up from 0 by 1"));
  EXPECT_THAT(refusal(kChangesItsBound, {"rebase i"}), HasSubstr("that its bounds read"));
}

TEST(Interchange, SwapsARectangle) {
  EXPECT_THAT(after(kNest, {"interchange i"}), Shows({"for j in 0..M:", "for i in 0..N:"}));
}

TEST(Interchange, SolvesTheBoundsOfATriangle) {
  EXPECT_THAT(after(kSquare + "    for i in 0..N:\n        for j in 0..i + 1: y[i, j] = x[j, i]\n",
                    {"interchange i"}),
              Shows({"for j in 0..N:", "for i in j..N:"}));
}

TEST(Interchange, SolvesNestedTails) {
  EXPECT_THAT(after(kCopy, {"split i 2", "split i.inner 4", "interchange i.inner.outer"}),
              Shows({"for i.outer", "for i.inner.inner", "for i.inner.outer"}));
}

TEST(Interchange, FollowsTheDirectionOfEachLoop) {
  const std::string body = "        for j in 0..N - 1: y[i, j] += y[i + 1, j + 1]\n";
  EXPECT_THAT(after(kSquare + "    for i in 0..N - 1:\n" + body, {"interchange i"}),
              Shows({"for j", "for i"}));
  EXPECT_THAT(refusal(kSquare + "    for i in N - 2..-1 step -1:\n" + body, {"interchange i"}),
              Shows({"iteration i=", "reads y[", "which iteration i=", "writes (k.dojo:3)"}));
}

TEST(Interchange, ReordersASumUnlessStrictOrNarrow) {
  const std::string loops = "    for i in 0..N:\n        for j in 0..N: total += x[i, j]\n";
  EXPECT_THAT(after(kTotal, {"interchange i"}), Shows({"for j", "for i"}));
  EXPECT_THAT(
      refusal("kernel k(x: f32[N, N], inout total: f32):\n" + kStrict + loops, {"interchange i"}),
      HasSubstr("writes total"));
  EXPECT_THAT(refusal("kernel k(x: f32[N, N], inout total: f16):\n" + loops, {"interchange i"}),
              HasSubstr("writes total"));
}

TEST(Interchange, Refusals) {
  EXPECT_THAT(refusal(kCopy, {"interchange i"}), HasSubstr("its body is not a single loop"));
  EXPECT_THAT(refusal(kRagged, {"interchange i"}), HasSubstr("the bounds of j are read from data"));
  EXPECT_THAT(refusal(kSquare + "    for i in 0..N:\n        for j in 0..i step 2: y[i, j] = 0\n",
                      {"interchange i"}),
              HasSubstr("the step of j is not 1"));
  EXPECT_THAT(refusal(kSquare + "    for i in 0..N:\n        for j in 0..i % 3: y[i, j] = 0\n",
                      {"interchange i"}),
              HasSubstr("the bounds of j cannot be solved for i"));
}

TEST(Merge, JoinsLoops) {
  EXPECT_THAT(after(kNest, {"merge i"}), Shows({"for i.j in 0..", "y[i.j // M, i.j % M]"}));
}

TEST(Merge, TwoNegativeExtentsMakeNoIterations) {
  EXPECT_THAT(
      after(kSquare + "    for i in 3..N:\n        for j in N - 1..2 step -1: y[i, j] = j\n",
            {"merge i"}),
      HasSubstr("for i.j in"));
}

TEST(Merge, JoinsTheIndicesOfAStatementOrReduction) {
  EXPECT_THAT(after(kSquare + "    y[i, j] = x[j, i]\n", {"merge y i"}), HasSubstr("i.j // N"));
  EXPECT_THAT(
      after("kernel k(x: f32[N, M]) -> y: f32:\n    y = sum[i, j](x[i, j])\n", {"merge y i"}),
      HasSubstr("sum[i.j in"));
}

TEST(Merge, Refusals) {
  EXPECT_THAT(refusal(kCopy, {"merge i"}), HasSubstr("its body is not a single loop"));
  EXPECT_THAT(refusal(kNest, {"parallel i", "merge i"}), HasSubstr("the loops have marks"));
  EXPECT_THAT(refusal(kRagged, {"merge i"}), HasSubstr("the bounds of j depend on i"));
  EXPECT_THAT(refusal(kSquare + "    y[i, j] = x[j, i]\n", {"merge y j"}),
              HasSubstr("it has no index j with another after it"));
}

std::string two_loops(const std::string& second) {
  return kVector + "    t: f32[N]\n    for i in 0..N: t[i] = x[i]\n" + second + "\n";
}

TEST(Fuse, JoinsLoopsWhoseReadsLookBack) {
  const std::string text = after(two_loops("    for j in 0..N: y[j] = t[j // 2]"), {"fuse i j"});
  EXPECT_THAT(text, Shows({"for i in 0..N:", "t[i] = x[i]", "y[i] = t[i // 2]"}));
  EXPECT_THAT(text, Lacks("for j"));
}

TEST(Fuse, CapturesNoIndex) {
  EXPECT_THAT(after(two_loops("    for j in 0..N: y[j] = t[j] * sum[i](x[i] * j)"), {"fuse i j"}),
              HasSubstr("sum[i_2"));
  EXPECT_THAT(after(kSquare + "    for i in 0..N: y[i, 0] = 1\n"
                              "    for j in 0..N: y[j, i] += x[j, i]\n",
                    {"fuse i j"}),
              HasSubstr("y[i, i_2] += x[i, i_2]"));
}

TEST(Fuse, Refusals) {
  const std::string reversed = two_loops("    for j in 0..N: y[j] = t[N - 1 - j]");
  EXPECT_THAT(refusal(reversed, {"fuse i j"}), Shows({"writes t[", "which iteration i=", "reads"}));
  EXPECT_THAT(refusal(reversed, {"fuse j i"}), HasSubstr("i does not follow j in the same block"));
  EXPECT_THAT(refusal(two_loops("    for j in 1..N: y[j] = t[j]"), {"fuse i j"}),
              HasSubstr("one runs over 0..N step 1, the other over 1..N step 1"));
  EXPECT_THAT(refusal(two_loops("    y[k] = 0\n    for j in 0..N: y[j] = t[j]"), {"fuse i j"}),
              HasSubstr("stands between them"));
}

const std::string kThroughScalar = kVector + R"(
    for i in 0..N:
        t = x[i] * 2
        y[i] = t
)";

TEST(Fission, CutsALoopOnceItsTemporaryIsLifted) {
  EXPECT_THAT(refusal(kThroughScalar, {"fission i y"}),
              HasSubstr("both parts use t; lift it first"));
  EXPECT_THAT(after(kThroughScalar, {"lift t", "fission i y"}),
              Shows({"t: f32[N]", "for i in 0..N:", "for i_2 in 0..N:", "y[i_2] = t[i_2]"}));
}

TEST(Fission, Refusals) {
  const std::string recurrence = R"(
kernel k(inout a: f32[N], inout b: f32[N]):
    for i in 1..N:
        a[i] = b[i - 1]
        b[i] = a[i]
)";
  EXPECT_THAT(refusal(recurrence, {"fission i b"}), Shows({"reads b[", "writes"}));
  EXPECT_THAT(refusal(recurrence, {"fission i a"}), HasSubstr("nothing comes before a"));
  EXPECT_THAT(refusal(two_loops("    y[k] = t[k]"), {"fission i y"}),
              HasSubstr("y is not inside that loop"));
}

TEST(Reorder, TakesTheDeclarationAlong) {
  const std::string source = kVector + "    t[i] = x[i]\n    u[i] = y[i]\n    y[i] = t[i] - u[i]\n";
  EXPECT_THAT(after(source, {"reorder u t"}), Shows({"= y[i]", "= x[i]"}));
  EXPECT_THAT(refusal(source, {"reorder t u"}), HasSubstr("t does not come after u"));
  EXPECT_THAT(refusal(source, {"reorder y u"}), Shows({"cannot reorder y u:", "which"}));
}

TEST(Reorder, RenamesAnIndexThatWouldHideATemporary) {
  EXPECT_THAT(
      after(kVector + "    y[t] = x[t]\n    t[i] = x[i]\n    y[i] += t[i]\n", {"reorder t y"}),
      HasSubstr("y[t_2] = x[t_2]"));
}

std::string under_test(const std::string& condition) {
  return kSquare + "    for i in 0..N:\n        for j in 0..N:\n            if " + condition +
         ": y[i, j] = x[i, j]\n";
}

TEST(Narrow, TurnsATestIntoBounds) {
  EXPECT_THAT(after(under_test("j <= i"), {"narrow j"}), HasSubstr("for j in 0..i + 1:"));
  EXPECT_THAT(after(under_test("i - 3 < 2 * j <= i"), {"narrow j"}), Lacks("if"));
}

TEST(Narrow, Refusals) {
  for (const char* condition : {"j != i", "j % 2 == 0", "j <= i and x[i, j] > 0"}) {
    EXPECT_THAT(refusal(under_test(condition), {"narrow j"}),
                HasSubstr("the test does not hold on just one span of it"));
  }
  EXPECT_THAT(refusal(kCopy, {"narrow i"}), HasSubstr("its body is not one test with one side"));
  EXPECT_THAT(refusal(kCopy, {"narrow y"}), HasSubstr("it has no masked reduction"));
}

TEST(SplitReduction, LetsTheLoopRunInParallel) {
  EXPECT_THAT(refusal(kTotal, {"parallel i"}), HasSubstr("writes total"));
  EXPECT_THAT(after(kTotal, {"split_reduction total i", "parallel i"}),
              Shows({"total.partial: f32[N]", "parallel:", "total += total.partial[i.join]"}));
}

TEST(SplitReduction, GivesEachIterationAWholeArray) {
  const std::string columns =
      "kernel k(x: f32[N, M], inout y: f32[M]):\n"
      "    for i in 0..N:\n        for j in 0..M: y[j] += x[i, j]\n";
  EXPECT_THAT(after(columns, {"split i 4", "split_reduction y i.outer", "parallel i.outer"}),
              Shows({"y.partial: f32[(N + 3) // 4, M]",
                     "parallel:", "y.partial[i.outer, j] +=", "for i.outer.join"}));
}

TEST(SplitReduction, Refusals) {
  EXPECT_THAT(refusal(kTotal, {"split_reduction x i"}), HasSubstr("more with it than accumulate"));
  EXPECT_THAT(
      refusal(kVector + kStrict + "    for i in 0..N: y[0] += x[i]\n", {"split_reduction y i"}),
      HasSubstr("accumulate in an order that may change"));
  EXPECT_THAT(
      refusal(kVector + "    for i in 0..N step 2: y[0] += x[i]\n", {"split_reduction y i"}),
      HasSubstr("the loop has a step"));
}

std::string scaled_by(const std::string& value) {
  return "kernel k(x: f32[N], v: f32[M], d: f32[1], inout y: f32[N]):\n"
         "    for i in 0..N: y[i] = " +
         value + "\n";
}

TEST(Hoist, ComputesOnceWhatStaysTheSame) {
  EXPECT_THAT(after(scaled_by("x[i] * exp(d[0])"), {"hoist i"}),
              Shows({"i.fixed", "exp(d[0])", "for i", "x[i] * i.fixed"}));
}

TEST(Hoist, LeavesWhatChangesOrIsGuarded) {
  for (const char* value : {"x[i] * exp(y[0])", "v[i - i] if M > 0 else x[i]", "x[0]"}) {
    EXPECT_THAT(
        refusal(scaled_by(std::string("x[i] + (") + value + " if i > 0 else 0)"), {"hoist i"}),
        HasSubstr("nothing in it stays the same and is safe to compute early"));
  }
}

TEST(Reciprocal, MultipliesOnlyWhereThatIsExact) {
  EXPECT_THAT(after(scaled_by("x[i] / d[0]"), {"reciprocal i"}), HasSubstr("x[i] / d[0]"));
  EXPECT_THAT(after(scaled_by("x[i] / 41"), {"reciprocal i"}), HasSubstr("x[i] / 41"));
  EXPECT_THAT(after(scaled_by("x[i] / 1e-44"), {"reciprocal i"}), HasSubstr("x[i] / 1e-44"));
  EXPECT_THAT(after(scaled_by("x[i] / 4"), {"reciprocal i"}), HasSubstr("x[i] * 0.25"));
}

TEST(Reciprocal, Refusals) {
  for (const char* value : {"d[0] / x[i]", "floor(x[i] / 10)"}) {
    EXPECT_THAT(refusal(scaled_by(value), {"reciprocal i"}),
                HasSubstr("it divides by nothing that stays the same"));
  }
  EXPECT_THAT(refusal(kVector + kStrict + "    for i in 0..N: y[i] = x[i] / 3\n", {"reciprocal i"}),
              HasSubstr("it changes how floats round, and the kernel is strict"));
}

}  // namespace
}  // namespace dojo::moves_test
