// The moves that take a reduction or a loop apart: pair, separate and partition.
#include "moves/playing.h"

namespace dojo::moves_test {
namespace {

std::string integer_product(const std::string& types, const std::string& term) {
  return "kernel k(" + types + ") -> c: i32[M, N]:\n    c[i, j] = sum[k](" + term + ")\n";
}

TEST(Pair, TakesTwoTermsAtOnceAndPadsAnOddSum) {
  EXPECT_THAT(
      after(integer_product("a: i8[M, K], b: i16[K, N]", "a[i, k] * b[k, j]"), {"pair c k"}),
      Shows({"b.pairs", "if 2 * k + 1 < K else 0", "a.pairs", "dot_halves(a.pairs[i, k]"}));
  EXPECT_THAT(after(integer_product("a: u8[M, 6], b: i8[N, 6]", "a[i, k] * b[j, k]"), {"pair c k"}),
              Lacks("else"));
}

TEST(Pair, KeepsTheSignsOfFactorsWithAZeroPoint) {
  EXPECT_THAT(after(integer_product("a: u8[M, K], b: u8[K, N], zero: u8[N]",
                                    "(a[i, k] - 128) * (b[k, j] - zero[j])"),
                    {"pair c k"}),
              HasSubstr("dot_halves"));
}

TEST(Pair, RefusesAFactorThatMayNotFit) {
  for (const char* types : {"a: u16[M, K], b: i8[K, N]", "a: i8[M, K], b: i32[K, N]"}) {
    EXPECT_THAT(refusal(integer_product(types, "a[i, k] * b[k, j]"), {"pair c k"}),
                HasSubstr("fit 16 bits"));
  }
  EXPECT_THAT(refusal(integer_product("a: i16[M, K], b: i8[K, N]", "(a[i, k] + 1) * b[k, j]"),
                      {"pair c k"}),
              HasSubstr("fit 16 bits"));
}

TEST(Pair, RefusesATriangle) {
  EXPECT_THAT(refusal("kernel k(a: i8[N, N], x: i8[N]) -> y: i32[N]:\n"
                      "    y[i] = sum[j in 0..i](a[i, j] * x[j])\n",
                      {"pair y j"}),
              HasSubstr("not a box"));
}

const std::string kPool = R"(kernel k(wild: f32[H, W]) -> y: f32[(H + 1) // 2, (W + 1) // 2]:
    y[p, q] = max[r in -1..2, s in -1..2](
        wild[2 * p + r, 2 * q + s] if 0 <= 2 * p + r < H and 0 <= 2 * q + s < W else -inf)
)";

TEST(Separate, ReducesEachLineOnce) {
  EXPECT_THAT(
      after(kPool, {"separate y s"}),
      Shows({"y.lines[p, d] = max[r in -1..2]", "max[s in -1..2](y.lines[p, 2 * q + s + 1])"}));
  EXPECT_THAT(after(kPool, {"separate y r"}), HasSubstr("y.lines[d, q] = max[s in -1..2]"));
}

TEST(Separate, RefusesAFilterAndAStrictSum) {
  const std::string head = "kernel k(x: f32[N + 1, N + 1], w: f32[2, 2]) -> y: f32[N, N]:\n";
  const std::string box = "    y[p, q] = sum[r in 0..2, s in 0..2](x[p + r, q + s])\n";
  EXPECT_THAT(
      refusal(head + "    y[p, q] = sum[r, s](x[p + r, q + s] * w[r, s])\n", {"separate y s"}),
      HasSubstr("its place in the window"));
  EXPECT_THAT(after(head + box, {"separate y s"}), HasSubstr("y.lines"));
  EXPECT_THAT(refusal(head + "    strict\n" + box, {"separate y s"}), HasSubstr("strict"));
}

TEST(Partition, DropsTheTestFromBothParts) {
  const std::string source =
      "kernel k(x: f32[N]) -> y: f32[N + 2]:\n"
      "    for i in 0..N + 2: y[i] = x[i - 1] if 1 <= i <= N else 0\n";
  const std::string text = after(source, {"vectorise i 8", "partition i", "partition i.rest"});
  EXPECT_THAT(text, Shows({"for i in 0..1:", "for i.rest in 1..N + 1 vector(8):"}));
  EXPECT_THAT(text, Lacks(" if "));
}

TEST(Partition, KeepsTheOrderOfARecurrenceWhereverTheCutFalls) {
  EXPECT_THAT(after("kernel k(x: f32[N], at: size, inout s: f32):\n"
                    "    for i in 0..N: s = 2 * s + (x[i] if 2 * i < at or x[i] > 1 else 1)\n",
                    {"partition i"}),
              Shows({"for i in", "for i.rest in", "if x[i.rest] > 1"}));
}

TEST(Partition, RefusesATestOfDataOrOfAnInnerIndex) {
  for (const char* value : {"1 if x[i] > 0 else 0", "sum[j](x[j] if j < i else 0)"}) {
    EXPECT_THAT(refusal(kVector + "    for i in 0..N: y[i] = " + value + "\n", {"partition i"}),
                HasSubstr("no choice in it turns"));
  }
}

TEST(Phases, TakeOnlyTheTapsThatReachEachPlace) {
  const std::string head = "kernel k(x: f32[N], wild: f32[M, 3]) -> y: f32[M, 2 * N + 1]:\n";
  const std::string test = " if (i - r) % 2 == 0 and 0 <= (i - r) // 2 < N else 0";
  const std::string whole = "    y[o, i] = sum[r](x[(i - r) // 2] * wild[o, r]" + test + ") + 1\n";
  EXPECT_THAT(after(head + whole, {"phases y"}),
              testing::AllOf(Shows({"y[o, 2 * i] =", "x[i - r] * wild[o, 2 * r]",
                                    "y[o, 2 * i + 1] =", "wild[o, 2 * r + 1]"}),
                             Lacks("%")));
  const std::string factor = "    y[o, i] = sum[r]((x[(i - r) // 2]" + test + ") * wild[o, r])\n";
  EXPECT_THAT(after(head + factor, {"phases y"}), Shows({"y.phase", "if isnan(y.search):"}));
  const std::string odd = "    y[o, i] = sum[r](wild[o, r] if (i - r) % 3 != 0 else 0)\n";
  EXPECT_THAT(refusal(head + odd, {"phases y"}), HasSubstr("taps of several remainders"));
}

TEST(GuardOperand, LetsTheBorderBeStoredAndKeepsAnInfiniteWeightOutOfIt) {
  const std::string head = "kernel k(x: f32[N], wild: f32[M, 3]) -> y: f32[M, N]:\n";
  const std::string guard = " if 0 <= i + r - 1 < N else 0)\n";
  EXPECT_THAT(after(head + "    y[o, i] = sum[r](x[i + r - 1] * wild[o, r]" + guard,
                    {"guard_operand y", "border y"}),
              Shows({"x.bordered[i + r] * wild[o, r]", "if isnan(y.search):", "as y.exact"}));
  EXPECT_THAT(refusal(head + "    y[o, i] = sum[r in 0..3](x[i + r - 1] * x[i + r - 1]" + guard,
                      {"guard_operand y"}),
              HasSubstr("a factor that needs no guard"));
}

}  // namespace
}  // namespace dojo::moves_test
