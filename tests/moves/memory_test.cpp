// The moves that place, copy and lay out data.
#include "moves/playing.h"

namespace dojo::moves_test {
namespace {

const std::string kStencil = kVector + R"(
    t[j] = x[j] * 2
    for i in 0..N - 1:
        y[i] = t[i] + t[i + 1]
)";
const std::string kMatmul = R"(
kernel k(a: f32[M, K], b: f32[N, K], inout c: f32[M, N]):
    for i in 0..M:
        for j in 0..N:
            for r in 0..K:
                c[i, j] += a[i, r] * b[j, r]
)";
const std::string kGather = R"(
kernel k(x: f32[N, 4], at: i32[N], inout y: f32[N]):
    t[i, j] = x[i, j]
    for n in 0..N:
        y[n] = t[n, at[n]]
)";

TEST(ComputeAt, ComputesWhatOneIterationReads) {
  EXPECT_THAT(after(kStencil, {"compute_at t i"}), Shows({"for i in", "for j in i..i + 2"}));
  EXPECT_THAT(after(kStencil, {"open t", "split i 4", "compute_at t i.outer", "shrink t"}),
              Shows({"for i.outer", "t: f32[5]", "for t.j", "for i.inner"}));
}

TEST(ComputeAt, ComputesAllOfARecurrence) {
  EXPECT_THAT(after(kVector + R"(
    t: f32[N]
    for j in 0..N:
        t[j] = x[j] + (t[j - 1] if j > 0 else 0)
    for i in 0..N:
        y[i] = t[i]
)",
                    {"compute_at t i"}),
              Shows({"for i in 0..N:", "for j in 0..N:"}));
}

TEST(ComputeAt, Refusals) {
  EXPECT_THAT(refusal(kStencil + "    y[j] += t[j]\n", {"compute_at t i"}),
              HasSubstr("uses it too"));
  EXPECT_THAT(refusal(kVector + "    t[j] = y[j]\n    for i in 0..N: y[i] = t[N - 1 - i]\n",
                      {"compute_at t i"}),
              HasSubstr("changes it or what it is computed from"));
  EXPECT_THAT(
      refusal(kVector + "    t[i] = x[i]\n    for i in 0..N: y[i] = t[i]\n", {"compute_at t i"}),
      HasSubstr("would hide a loop; open it first"));
  EXPECT_THAT(refusal(kCopy + "    t[j] = x[j]\n    y[j] += t[j]\n", {"compute_at t i"}),
              HasSubstr("that loop cannot see it"));
}

std::string through_temporary(const std::string& subscript) {
  return kVector + "    t: f32[N]\n    for i in 0..N:\n        t[i] = x[i]\n        y[i] = t[" +
         subscript + "]\n";
}

TEST(Shrink, MakesAScalarOfWhatOneIterationUses) {
  EXPECT_THAT(after(through_temporary("i"), {"shrink t"}),
              Shows({"for i", "t = x[i]", "y[i] = t\n"}));
  EXPECT_THAT(refusal(through_temporary("i // 2"), {"shrink t"}),
              HasSubstr("all of it is live at once"));
}

TEST(Shrink, TakesStreamedAndPrefetchedTemporaries) {
  EXPECT_THAT(after(through_temporary("i"), {"stream t", "prefetch y t i 8", "shrink t"}),
              HasSubstr("y[i] = t\n"));
}

TEST(Lift, MakesRoomForTheLargestIteration) {
  EXPECT_THAT(after(kVector + R"(
    for i in 2..N:
        t[j] = x[j] for j in 0..i
        y[i] = sum[j](t[j])
)",
                    {"lift t"}),
              Shows({"t: f32[N - 2, N - 1]", "for i", "t[i - 2, j]"}));
}

TEST(Lift, Refusals) {
  const std::string body = "        t = x[i]\n        y[i] = t\n";
  EXPECT_THAT(refusal(kStencil, {"lift t"}), HasSubstr("not declared directly inside a loop"));
  EXPECT_THAT(refusal(kVector + "    for i in 0..N step 2:\n" + body, {"lift t"}),
              HasSubstr("the step of i is not 1"));
  EXPECT_THAT(refusal(kVector + "    for i in 0..i32(x[0]):\n" + body, {"lift t"}),
              HasSubstr("the bounds of i are read from data"));
}

TEST(Layout, TransposesAndPads) {
  EXPECT_THAT(after(kGather, {"transpose t 0 1"}), Shows({"t[j, i] = x[i, j]", "t[at[n], n]"}));
  EXPECT_THAT(after(kStencil, {"pad t 0 3"}), HasSubstr("t: f32[N + 3]"));
}

TEST(Layout, Refusals) {
  EXPECT_THAT(refusal(kGather, {"transpose t 1 1"}), HasSubstr("the two dimensions are the same"));
  EXPECT_THAT(refusal(kGather, {"transpose t 0 2"}), HasSubstr("not a whole number from 0 to 1"));
  EXPECT_THAT(refusal(kGather, {"transpose x 0 1"}), HasSubstr("x belongs to the caller"));
  EXPECT_THAT(refusal(kGather, {"pad t 1 4"}), HasSubstr("tested against its shape"));
  EXPECT_THAT(refusal(through_temporary("i"), {"shrink t", "pad t 0 1"}),
              HasSubstr("t is a scalar"));
  constexpr const char* kUpdate =
      "kernel k(x: f32[8]) -> y: f32[8]:\n    t[i] = x[i]\n    t[i] += t[7 - i]\n    y[i] = t[i]\n";
  EXPECT_THAT(refusal(kUpdate, {"pad t 0 1"}), HasSubstr("updates it as an array"));
}

TEST(Stage, KeepsOneElementInAScalar) {
  EXPECT_THAT(after(kMatmul, {"stage c r"}),
              Shows({"= c[i, j]", "for r", "c.local +=", "c[i, j] = c.local"}));
}

TEST(Stage, LoadsOnlyWhatItDoesNotOverwrite) {
  EXPECT_THAT(after(kCopy, {"split i 4", "stage y i.inner"}), Lacks("y.local.load"));
  for (const char* loop : {"for i in 0..N step 2: y[i] = 1", "for i in 0..N // 2: y[2 * i] = 1",
                           "for i in 0..N:\n        if x[i] > 0: y[i] = 1"}) {
    EXPECT_THAT(after(kVector + "    " + loop + "\n", {"stage y i"}), HasSubstr("y.local.load"));
  }
}

TEST(Stage, AWriteAtAPlaceReadFromDataDoesNotFillTheCopy) {
  const std::string source = R"(
kernel k(at: u8[1], inout y: f32[259]):
    for i in i64(at[0])..i64(at[0]) + 4:
        y[i] = 1
)";
  EXPECT_THAT(after(source, {"rebase i", "stage y i"}), HasSubstr("y.local.load"));
}

TEST(Stage, CopiesNothingFromBeyondTheArray) {
  EXPECT_THAT(
      after(kVector + "    for i in 0..N: y[i] = x[i - 1] if i > 0 else 0\n", {"stage x i"}),
      HasSubstr("x.local[i]"));
  EXPECT_THAT(after(kVector + "    for i in 0..N: y[0] += x[i]\n", {"stage y i"}),
              HasSubstr("y.local += x[i]"));
}

TEST(Stage, Refusals) {
  EXPECT_THAT(refusal(kGather, {"stage x n"}), HasSubstr("the loop does not use it"));
  EXPECT_THAT(refusal(kGather, {"stage t n"}), HasSubstr("tested as they are used"));
  EXPECT_THAT(refusal(kGather, {"stage z n"}), HasSubstr("there is no array z"));
  EXPECT_THAT(refusal(through_temporary("i // 2"), {"stage t i"}),
              HasSubstr("the copy might read elements that were never written"));
}

TEST(Pack, LaysAnOperandOutInTheOrderListed) {
  EXPECT_THAT(after(kMatmul, {"pack c i r j"}),
              Shows({"b.packed: f32[K, N]", "for b.pack.r", "for i", "a[i, r] * b.packed[r, j]"}));
}

TEST(Pack, MakesPanelsWithAShortLastOne) {
  EXPECT_THAT(after(kMatmul, {"split j 4", "pack c i j.outer r j.inner"}),
              Shows({"b.packed: f32[(N + 3) // 4, K, 4]", "b.packed[j.outer, r, j.inner]"}));
}

TEST(Pack, Refusals) {
  EXPECT_THAT(refusal(kMatmul, {"pack c j i"}), HasSubstr("i is not one more loop between j and"));
  EXPECT_THAT(refusal(kMatmul, {"pack c i j"}), HasSubstr("no operand uses just those loops"));
  EXPECT_THAT(refusal(kMatmul, {"split j 4", "pack c i j.inner j.outer"}),
              HasSubstr("the bounds of j.inner use a loop that is listed after it"));
  EXPECT_THAT(refusal(kStencil, {"pack t i i"}), HasSubstr("the statement is not in that loop"));
  EXPECT_THAT(refusal(kVector + "    for i in 1..N: y[i] = y[i - 1]\n", {"pack y i i"}),
              HasSubstr("stays unchanged"));
}

TEST(Prefetch, LooksAheadInTheLoopsDirection) {
  EXPECT_THAT(after(kCopy, {"prefetch y x i 64"}), Shows({"prefetch x[i + 64]", "y[i] = x[i]"}));
  EXPECT_THAT(
      after(kVector + "    for i in N - 1..-1 step -1: y[i] = x[i]\n", {"prefetch y x i 8"}),
      HasSubstr("prefetch x[i - 8]"));
}

TEST(Prefetch, Refusals) {
  EXPECT_THAT(refusal(kMatmul, {"prefetch c a j 1"}), HasSubstr("does not walk through a"));
  EXPECT_THAT(refusal(kGather, {"prefetch y t n 1"}), HasSubstr("does not walk through t"));
  EXPECT_THAT(refusal(kStencil, {"prefetch t x i 1"}), HasSubstr("is not inside that loop"));
}

TEST(Stream, MarksAPlainStore) {
  EXPECT_THAT(after(kCopy, {"stream y"}), HasSubstr("stream y[i] = x[i]"));
  EXPECT_THAT(refusal(kCopy, {"stream y", "stream y"}), HasSubstr("it already streams"));
  EXPECT_THAT(refusal(kMatmul, {"stream c"}), HasSubstr("it reads the elements that it writes"));
  EXPECT_THAT(refusal(through_temporary("i"), {"shrink t", "stream t"}),
              HasSubstr("it writes a scalar"));
}

}  // namespace
}  // namespace dojo::moves_test
