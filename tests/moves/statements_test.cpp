// The moves on whole array statements.
#include "moves/playing.h"

namespace dojo::moves_test {
namespace {

const std::string kRows = "kernel k(wild: f32[N, M]) -> y: f32[N]:\n";
const std::string kRowSum = kRows + "    y[i] = sum[j](wild[i, j])\n";
const std::string kReversal = kVector + "    y[i] = y[N - 1 - i]\n";
const std::string kPlain = kVector + "    y[i] = x[i]\n";

TEST(Open, GivesLoopsAndAnAccumulator) {
  EXPECT_THAT(after(kRows + "    y[i] = max[j](wild[i, j])\n", {"open y"}),
              Shows({"for y.i in 0..N:", "y.max", "for y.j in 0..M:", "y.max max= wild[y.i, y.j]",
                     "y[y.i] = y.max"}));
}

TEST(Open, TakesAReductionInBlocks) {
  EXPECT_THAT(after(kRowSum, {"open y j 4"}),
              Shows({"y.sum: f64", "for y.j.outer", "y.sum.part: f32", "for y.j.inner"}));
}

TEST(Open, ReductionsOverOneRangeShareALoop) {
  EXPECT_THAT(after(kRows + "    y[i] = max[j](wild[i, j]) - min[j](wild[i, j])\n", {"open"}),
              Lacks("y.j_2"));
}

TEST(Open, AGuardedReductionStaysGuarded) {
  EXPECT_THAT(after(kRows + "    y[i] = sum[j](wild[i - 1, j]) if i > 0 else 0\n", {"open"}),
              Shows({"if y.i > 0:", "for y.j"}));
}

TEST(Open, ReadsEverythingBeforeItWrites) {
  for (const char* statement : {"y[i] = y[N - 1 - i]", "y[i] += y[i - 1] for i in 1..N",
                                "y[i] = y[i] - sum[j](y[j])", "y[i] += y[i] for i, j in 0..3"}) {
    EXPECT_THAT(after(kVector + "    " + statement + "\n", {"open"}), HasSubstr("y.new"));
  }
  EXPECT_THAT(after(kVector + "    y[i] = y[i + 1] for i in 0..N - 1\n", {"open"}), Lacks("y.new"));
}

TEST(Open, Refusals) {
  EXPECT_THAT(refusal(kPlain, {"open", "open"}), HasSubstr("everything is open already"));
  EXPECT_THAT(refusal(kPlain, {"open", "open y"}), HasSubstr("no indices and no reductions"));
  EXPECT_THAT(refusal(kRowSum, {"open y i 4"}), HasSubstr("it does not reduce over i"));
  EXPECT_THAT(refusal(kRowSum + "    strict\n", {"open y j 4"}), HasSubstr("the kernel is strict"));
}

TEST(Detach, GoesThroughATemporary) {
  EXPECT_THAT(after(kReversal, {"detach y"}), Shows({"y.new[i] = y[", "y[i] = y.new[i]"}));
  EXPECT_THAT(refusal(kPlain, {"detach y"}), HasSubstr("it never reads what it has written"));
}

TEST(Detach, CopiesAnArrayThatSubscriptsItself) {
  EXPECT_THAT(after("kernel k(inout p: i32[4]):\n    p[p[i]] = i\n", {"detach p"}),
              HasSubstr("p[p.before[i]] ="));
}

TEST(Inline, ComputesElementsWhereTheyAreRead) {
  EXPECT_THAT(after(kVector + "    t[i] = x[i] * 2\n    y[i] = t[N - 1 - i]\n", {"inline t"}),
              Lacks("t["));
}

TEST(Inline, KeepsTheNarrowingOfTheStore) {
  EXPECT_THAT(
      after(kVector + "    t: bf16[N]\n    t[i] = x[i] / 3\n    y[i] = t[i]\n", {"inline t"}),
      HasSubstr("bf16(x[i] / 3"));
}

TEST(Inline, CapturesNoIndex) {
  EXPECT_THAT(after("kernel k(x: f32[N, N]) -> y: f32[N]:\n"
                    "    t[i] = sum[j](x[i, j])\n"
                    "    y[j] = t[j]\n",
                    {"inline t"}),
              HasSubstr("x[j, j_2]"));
}

TEST(Inline, Refusals) {
  EXPECT_THAT(refusal(kPlain, {"inline y"}), HasSubstr("y belongs to the caller"));
  EXPECT_THAT(refusal(kPlain, {"inline t"}), HasSubstr("there is no temporary t"));
  EXPECT_THAT(refusal(kVector + "    t[i] = y[i]\n    y[i] = 0\n    y[i] += t[i]\n", {"inline t"}),
              HasSubstr("changes what it is computed from"));
  EXPECT_THAT(refusal(kVector + "    t[i] = x[i]\n    t[i] += 1\n    y[i] = t[i]\n", {"inline t"}),
              HasSubstr("no single statement defines it"));
  EXPECT_THAT(refusal(kVector + "    t[i] = x[i]\n    y[i] = t[i32(x[i])]\n", {"inline t"}),
              HasSubstr("its subscripts are tested as they are used"));
}

TEST(Precompute, GivesARepeatedReductionItsOwnStatement) {
  EXPECT_THAT(after("kernel k(x: f32[N, M]) -> y: f32[N, M]:\n"
                    "    y[i, j] = x[i, j] - sum[r](x[r, j])\n",
                    {"precompute y"}),
              Shows({"y.once[j] = sum[r", "x[i, j] - y.once[j]"}));
}

TEST(Precompute, LeavesWhatOnlyAGuardKeepsInBounds) {
  EXPECT_THAT(refusal("kernel k(x: f32[N, M]) -> y: f32[N, M]:\n"
                      "    y[i, j] = x[i, j] - (sum[r](x[r, j - 1]) if j > i else 0)\n",
                      {"precompute y"}),
              HasSubstr("it repeats nothing costly that is safe to compute early"));
}

TEST(Border, TakesTheTestOutOfTheWindow) {
  EXPECT_THAT(after("kernel k(x: f32[N], w: f32[3]) -> y: f32[N]:\n"
                    "    y[i] = sum[r]((x[i + r - 1] if 0 <= i + r - 1 < N else 0) * w[r])\n",
                    {"border y"}),
              Shows({"x.bordered", " if ", "x.bordered[i + r] * w[r]"}));
  EXPECT_THAT(refusal(kRowSum, {"border y"}), HasSubstr("no window in it slides over a guarded"));
}

TEST(Branch, CopiesAStatementForSmallSizes) {
  EXPECT_THAT(after(kRowSum, {"branch y M 2", "open"}),
              Shows({"if M <= 2:", "y.sum: f32", "else:", "y.large.sum: f64"}));
  EXPECT_THAT(refusal(kRowSum, {"branch y i 2"}), HasSubstr("there is no open size i"));
}

const std::string kCausal = R"(
kernel k(wild: f32[N, N]) -> y: f32[N]:
    s[i, j] = wild[i, j] if j <= i else -inf
    top[i] = max[j](s[i, j])
    y[i] = sum[j](exp(s[i, j] - top[i]))
)";

TEST(Mask, HandsTheMaskToReadersThatThenNarrow) {
  EXPECT_THAT(after(kCausal, {"mask s", "narrow top", "narrow y"}),
              Shows({"j in 0..i + 1", "max[j in 0..i + 1](s[i, j])", "sum[j in 0..i + 1]"}));
}

TEST(Mask, Refusals) {
  EXPECT_THAT(refusal(kCausal, {"mask top"}), HasSubstr("no condition on i masks it"));
  EXPECT_THAT(refusal(kVector + "    t = sum[j](x[j])\n    y[i] = t\n", {"mask t"}),
              HasSubstr("it is a scalar"));
}

TEST(Narrow, KeepsOneCopyOfAMaskedValueThatCounts) {
  EXPECT_THAT(after(kRows + "    y[i] = max[j](wild[i, j] if j < i else 1)\n", {"narrow y"}),
              HasSubstr("max(max[j in 0..min("));
  for (const char* reduction : {"sum", "prod"}) {
    EXPECT_THAT(refusal(kRows + "    y[i] = " + reduction + "[j](wild[i, j] if j < i else 2)\n",
                        {"narrow y"}),
                HasSubstr("it has no masked reduction"));
  }
}

TEST(Narrow, StrictKeepsTheFactorsOfAMaskedZero) {
  const std::string typed = kVector + "    y[i] = sum[j]((x[i] if j <= i else 0) * x[j])\n";
  EXPECT_THAT(after(typed, {"narrow y"}), HasSubstr("sum[j in 0..i + 1]"));
  EXPECT_THAT(refusal(typed + "    strict\n", {"narrow y"}), HasSubstr("no masked reduction"));
}

TEST(SplitArgmax, AgreesOnTiesNanAndEmptyRanges) {
  for (const char* search : {"argmax[j]", "argmin[j]", "argmax[j in 2..M]"}) {
    const std::string source = std::string("kernel k(wild: f32[N, M]) -> y: i64[N]:\n    y[i] = ") +
                               search + "(wild[i, j])\n";
    EXPECT_THAT(after(source, {"split_argmax y"}), Lacks("arg"));
    EXPECT_THAT(after(source, {"open"}), HasSubstr("y.best"));
  }
}

TEST(SplitArgmax, RefusesComputedValues) {
  EXPECT_THAT(
      refusal("kernel k(x: f32[N]) -> y: i64:\n    y = argmax[j](x[j] * 3)\n", {"split_argmax y"}),
      HasSubstr("it has no argmax or argmin of an array"));
}

}  // namespace
}  // namespace dojo::moves_test
