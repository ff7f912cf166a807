#include "driver/call/signature.h"

#include "frontend/notation/read.h"
#include "support/expect_error.h"

namespace dojo {
namespace {

using Shapes = std::vector<std::vector<std::int64_t>>;

/// The sizes of a kernel with these parameters, when its arrays have these shapes.
std::string solve(const std::string& parameters, const Shapes& given) {
  const Signature signature(read_program("kernel f(" + parameters + ") -> s: f32:\n    s = 0\n"));
  std::vector<std::optional<Shape>> shapes(given.begin(), given.end());
  shapes.emplace_back();
  std::vector<std::int64_t> sizes(signature.sizes().size(), Signature::kUnknown);
  signature.solve(shapes, sizes);
  return signature.describe_sizes(sizes);
}

TEST(Signature, SolvesSizesFromShapes) {
  EXPECT_EQ(solve("a: f32[M, K], b: f32[K, N]", {{2, 0}, {0, 4}}), "K=0, M=2, N=4");
  EXPECT_EQ(solve("a: f32[2 * N + 1]", {{9}}), "N=4");
  EXPECT_EQ(solve("a: f32[H - R + 1], w: f32[R]", {{6}, {3}}), "H=8, R=3");
  EXPECT_EQ(solve("a: f32[H - R + 1], x: f32[H]", {{6}, {8}}), "H=8, R=3");
  EXPECT_EQ(solve("a: f32[A * B], b: f32[B + C], c: f32[C]", {{12}, {5}, {2}}), "A=4, B=3, C=2");
  EXPECT_EQ(solve("a: f32[N * N]", {{49}}), "N=7");
  EXPECT_EQ(solve("a: f32[N * (N + 1) // 2]", {{10}}), "N=4");
  EXPECT_EQ(solve("a: f32[N // 2], b: f32[N]", {{3}, {7}}), "N=7");
}

TEST(Signature, NeverGuesses) {
  EXPECT_THAT([] { solve("a: f32[N // 2]", {{3}}); }, FailsWith("do not tell the size N"));
  EXPECT_THAT([] { solve("a: f32[N % 4]", {{1}}); }, FailsWith("do not tell the size N"));
  EXPECT_THAT([] { solve("a: f32[A * B]", {{6}}); }, FailsWith("do not tell the sizes A and B"));
  EXPECT_THAT([] { solve("a: f32[A * B], b: f32[B]", {{0}, {0}}); }, FailsWith("the size A"));
}

TEST(Signature, NamesTheArrayAndDimensionThatDisagree) {
  EXPECT_THAT([] { solve("a: f32[M, K], b: f32[K, N]", {{2, 3}, {5, 4}}); },
              FailsWith("f: b has shape [5, 4], but its dimension 0 must be K = 3 "
                        "(K is 3 from dimension 1 of a)"));
  EXPECT_THAT([] { solve("a: f32[N, 3]", {{2, 4}}); }, FailsWith("its dimension 1 must be 3"));
  EXPECT_THAT([] { solve("a: f32[2 * N]", {{5}}); }, FailsWith("no value of N makes that 5"));
  EXPECT_THAT([] { solve("a: f32[N + 2]", {{1}}); }, FailsWith("no value of N makes that 1"));
  EXPECT_THAT([] { solve("a: f32[N * N]", {{50}}); }, FailsWith("no value of N makes that 50"));
  EXPECT_THAT([] { solve("a: f32[N]", {{2, 3}}); },
              FailsWith("a has shape [2, 3], but must be f32[N]"));
}

}  // namespace
}  // namespace dojo
