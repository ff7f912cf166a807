#include "moves/playing.h"

namespace dojo::moves_test {
namespace {

const std::string kRowSums = R"(
kernel k(x: f32[N, 64]) -> y: f32[N]:
    y[i] = sum[j](x[i, j])
)";

const std::string kProduct = R"(
kernel k(a: f32[8, 4], b: f32[4, 8]) -> c: f32[8, 8]:
    c[i, j] = sum[k](a[i, k] * b[k, j]) if j <= i else 0
)";

TEST(Bind, MarksLoopsWithTheirPartOfAGpu) {
  EXPECT_THAT(after(kRowSums, {"open", "bind_grid y.i", "bind_warp y.j 8", "vectorise y.j 4"}),
              Shows({"for y.i in 0..N grid:", "for y.j in 0..64", "warp(8)"}));
  EXPECT_THAT(after(kRowSums, {"open", "bind_block y.i 4", "bind_block y.i 1"}), Lacks("block"));
}

TEST(Bind, LetsOnlyThreadsShareAReduction) {
  EXPECT_THAT(refusal(kRowSums, {"open", "bind_grid y.j"}), HasSubstr("cannot bind loop y.j"));
  EXPECT_THAT(refusal("kernel k(inout x: f32[N]):\n    for i in 1..N:\n        x[i] = x[i - 1]\n",
                      {"bind_block i 32"}),
              HasSubstr("reads x["));
}

TEST(Bind, KeepsABlockWithinItsLimits) {
  EXPECT_THAT(refusal(kRowSums, {"open", "bind_block y.i 48"}), HasSubstr("a power of two"));
  EXPECT_THAT(refusal(kRowSums, {"open", "bind_block y.i 64", "bind_block y.j 64"}),
              HasSubstr("over 1024 threads"));
  EXPECT_THAT(refusal(kRowSums, {"open", "bind_warp y.i 4", "bind_warp y.j 4"}),
              HasSubstr("cannot be divided further"));
}

TEST(Bind, RefusesABarrierThatSomeThreadsWouldMiss) {
  const std::string triangle =
      "kernel k(x: f32[N, N]) -> y: f32[N]:\n    y[i] = sum[j in 0..i](x[i, j])\n";
  EXPECT_THAT(refusal(kProduct, {"open", "bind_block c.j 8", "bind_block c.k 4"}),
              HasSubstr("a condition that differs from thread to thread"));
  EXPECT_THAT(refusal(triangle, {"open", "bind_block y.i 8", "bind_block y.j.inner 4"}),
              HasSubstr("differ from thread to thread"));
}

TEST(Share, NeedsEveryThreadToReachTheCopy) {
  const Lines bound{"open", "bind_block c.i 8", "bind_block c.j 8"};
  Lines moves = bound;
  moves.emplace_back("share a c.k");
  EXPECT_THAT(refusal(kProduct, moves), HasSubstr("differs from thread to thread"));
  moves.insert(moves.end() - 1, "speculate c.k");
  EXPECT_THAT(after(kProduct, moves), Shows({"shared a.shared: f32[4, 8]",
                                             "a.shared[c.k, c.i] * b[c.k, c.j]", "if c.j <= c.i"}));
  EXPECT_THAT(refusal(kProduct, {"open", "share a c.k"}), HasSubstr("inside none that is bound"));
}

TEST(Speculate, RefusesToReadOutOfBounds) {
  const std::string guarded =
      "kernel k(x: f32[N, 4]) -> y: f32[N]:\n    y[i] = sum[j](x[i - 1, j]) if i > 0 else 0\n";
  EXPECT_THAT(refusal(guarded, {"open", "speculate y.j"}),
              HasSubstr("x may be read out of bounds"));
}

}  // namespace
}  // namespace dojo::moves_test
