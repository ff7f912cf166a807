// The moves that let one pass follow close behind another.
#include "moves/playing.h"

namespace dojo::moves_test {
namespace {

const std::string kChain = R"(kernel k(x: f32[N], inout y: f32[N]):
    t: f32[N]
    for i in 0..N:
        t[i] = 2 * x[i]
    for j in 0..N - 2:
        y[j] = t[j] + t[j + 2]
)";

const std::string kSteps = R"(kernel k(inout a: f32[N], inout b: f32[N], steps: size):
    for t in 0..steps:
        for i in 1..N - 1:
            b[i] = 0.5 * (a[i - 1] + a[i + 1])
        for j in 1..N - 1:
            a[j] = b[j]
)";

const std::string kRowLoop = R"(kernel k(x: f32[N, M]) -> y: f32[N, M]:
    for i in 0..N:
        s: f32 = 0
        for j in 0..M:
            s += x[i, j]
        for m in 0..M:
            y[i, m] = x[i, m] - s
)";

TEST(Trail, KeepsAsCloseAsIsLegal) {
  EXPECT_THAT(after(kChain, {"trail i j"}), Shows({"for i in", "t[i] =", "y[i - 2] ="}));
  EXPECT_THAT(after(kChain, {"trail i j 3"}), HasSubstr("y[i - 3] ="));
  EXPECT_THAT(refusal(kChain, {"trail i j 1"}), Shows({"cannot", "t["}));
  EXPECT_THAT(refusal(kChain, {"trail j i"}), HasSubstr("does not follow"));
}

TEST(Fold, KeepsOnlyTheLiveWindow) {
  EXPECT_THAT(after(kChain, {"trail i j", "fold t 0"}), Shows({"t: f32[3]", "t[i % 3] ="}));
  EXPECT_THAT(after(kChain, {"trail i j", "fold t 0 4"}), HasSubstr("t: f32[4]"));
  EXPECT_THAT(refusal(kChain, {"trail i j", "fold t 0 2"}), HasSubstr("a window of 2"));
  EXPECT_THAT(refusal(kChain, {"fold t 0"}), HasSubstr("not all in one loop"));
}

TEST(Skew, LetsTimeGoInsideSpace) {
  EXPECT_THAT(refusal(kSteps, {"trail i j", "interchange t"}), Lacks("not refused"));
  EXPECT_THAT(after(kSteps, {"trail i j", "skew t", "interchange t"}), Shows({"for i", "for t"}));
  EXPECT_THAT(refusal(kSteps, {"skew t"}), HasSubstr("not a single loop"));
}

TEST(Band, MakesTilesThatThreadsCanShare) {
  EXPECT_THAT(after(kSteps, {"split t 2", "band t.inner 6", "parallel t.inner.band",
                             "parallel t.inner.seam"}),
              Shows({"for t.inner.band", "parallel", "for t.inner.seam", "parallel"}));
  EXPECT_THAT(refusal(kSteps, {"band t 64"}), HasSubstr("too many steps"));
  EXPECT_THAT(refusal(kSteps, {"split t 8", "band t.inner 4"}), HasSubstr("8 steps need bands"));
}

TEST(Enclose, LetsABoundaryJoinASweep) {
  const std::string source = R"(kernel k(inout a: f32[N + 1, M]):
    a[0, j] = 1 as edge
    for i in 1..N + 1:
        a[i, j] += a[i - 1, j] as rest
)";
  EXPECT_THAT(after(source, {"enclose edge", "trail edge.row i"}), Lacks("for i in"));
  EXPECT_THAT(refusal("kernel k(inout a: f32[N]):\n    a[i] = 0\n", {"enclose a"}),
              HasSubstr("does not write one row"));
}

TEST(Pipeline, PutsOffTheEndOfEachIteration) {
  EXPECT_THAT(after(kRowLoop, {"pipeline i m"}),
              Shows({"for i.first", "for i in 1..N", "y[i - 1, m]", "s.held = s", "for i.last"}));
  EXPECT_THAT(refusal(kRowLoop, {"parallel i", "pipeline i m"}), HasSubstr("has marks"));
  EXPECT_THAT(refusal(kRowLoop, {"pipeline j m"}), HasSubstr("not inside"));
}

TEST(FetchAhead, SpreadsTheNextRowOverAnotherLoop) {
  const std::string source = R"(kernel k(x: f32[N, 64]) -> y: f32[N, 4, 3]:
    for n in 0..N:
        s: f32 = 0
        for j in 0..64:
            s += x[n, j] as total
        for i in 0..4:
            for m in 0..3:
                y[n, i, m] = s
)";
  EXPECT_THAT(after(source, {"fetch_ahead total x n m"}),
              Shows({"for i", "prefetch x[0, ", "+ 79]", "for m"}));
  EXPECT_THAT(refusal(source, {"fetch_ahead total x i m"}), HasSubstr("not inside i"));
  EXPECT_THAT(refusal(source, {"fetch_ahead total y n m"}), HasSubstr("does not walk through y"));
}

TEST(Trickle, CountsARegisterTileAsOneRun) {
  const std::string source = R"(
kernel k(x: f32[N, 32], w: f32[3, 32, 8]) -> y: f32[N, 3, 8]:
    for j in 0..3:
        for i in 0..N interleave(4):
            for l in 0..8 vector(8):
                s: f32 = 0
                for r in 0..32:
                    s += x[i, r] * w[j, r, l] as total
                y[i, j, l] = s
)";
  EXPECT_THAT(after(source, {"trickle total w j 2"}),
              Shows({"for r", "prefetch w[0, 0, 256 * j + 2 * r + 64 * min(3, i // 4) + 256]"}));
  EXPECT_THAT(refusal(source, {"trickle total w i 2"}), HasSubstr("does not walk through w"));
}

}  // namespace
}  // namespace dojo::moves_test
