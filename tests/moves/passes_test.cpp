// The moves that save a pass over an array, or half of one.
#include "moves/playing.h"

namespace dojo::moves_test {
namespace {

const std::string kTwoSquares = "kernel k(x: f32[N, N], wild: f32[N, N]) -> y: f32[N, N]:\n";

TEST(Absorb, TakesInTheLastWriteInAnyOrderOfIndices) {
  EXPECT_THAT(
      after(kTwoSquares + "    y[i, j] = x[j, i] * 2\n    y[j, i] += wild[i, j]\n", {"absorb y_2"}),
      Shows({"y[j, i] = x[i, j] * 2 + wild[i, j]"}));
  EXPECT_THAT(after(kVector + "    y[i] max= x[i]\n    y[i] = y[i] * y[i]\n", {"absorb y_2"}),
              Shows({"max(y[i], x[i]) * max(y[i], x[i])"}));
}

TEST(Absorb, KeepsTheRoundingOfANarrowArray) {
  EXPECT_THAT(after("kernel k(x: f32[N]) -> y: bf16[N]:\n    y[i] = x[i]\n    y[i] += -x[i]\n",
                    {"absorb y_2"}),
              HasSubstr("bf16(x[i])"));
}

TEST(Absorb, TakesInAWriteOfSomeOfTheElements) {
  EXPECT_THAT(
      after(kVector + "    y[i + 1] = x[i] for i in 0..N - 2\n    y[i] += x[i]\n", {"absorb y_2"}),
      Shows({"y[i] = (x[i - 1] if 0 < i and i < N - 1 else y[i]) + x[i]"}));
}

TEST(Absorb, Refusals) {
  const auto why = [](const std::string& lines) {
    return refusal("kernel k(inout x: f32[N], inout y: f32[N]):\n" + lines, {"absorb y_2"});
  };
  EXPECT_THAT(why("    y[i] = x[i]\n    x[i] = 1\n    y[i] += 1\n"), HasSubstr("x["));
  EXPECT_THAT(why("    y[i] = 1\n    x[i] = y[i]\n    y[i] += 1\n"), HasSubstr("does not update"));
  EXPECT_THAT(why("    y[i] = x[i]\n    y[i] += y[N - 1 - i]\n"), HasSubstr("other elements"));
  EXPECT_THAT(why("    y[i] = x[i]\n    y[i] += 1 for i in 1..N\n"), HasSubstr("other elements"));
  EXPECT_THAT(why("    y[i] = sum[j](x[j])\n    y[i] += 1\n"), HasSubstr("y reduces"));
}

const std::string kCopied =
    kTwoSquares + "    t[i, j] = x[i, j]\n    t[i, i] += 1\n    y[i, j] = t[i, j]\n";

TEST(Alias, ComputesInTheResult) {
  EXPECT_THAT(after(kCopied, {"alias t"}), testing::AllOf(Shows({"y[i, i] += 1"}), Lacks("t[")));
}

TEST(Alias, Refusals) {
  EXPECT_THAT(refusal(kCopied + "    t[i, i] = 0\n", {"alias t"}), HasSubstr("changes after"));
  EXPECT_THAT(refusal(kCopied + "    y[i, i] += t[0, i]\n", {"alias t"}), HasSubstr("other uses"));
  EXPECT_THAT(refusal(kTwoSquares + "    t[i, j] = x[i, j]\n    y[i, j] = t[j, i]\n", {"alias t"}),
              HasSubstr("copied whole"));
  EXPECT_THAT(refusal(kVector + "    t[i] = x[i]\n    y[i] = t[i]\n", {"alias t"}),
              HasSubstr("copied whole to a result"));
}

TEST(Drop, RemovesOnlyWhatNothingReads) {
  const std::string source = kCopied + "    t[i, j] = 7\n";
  EXPECT_THAT(after(source, {"drop t_3"}), Lacks("7"));
  EXPECT_THAT(refusal(source, {"drop t_2"}), HasSubstr("t is read later"));
  EXPECT_THAT(refusal(source, {"drop y"}), HasSubstr("not a temporary"));
  const std::string carried = kVector +
                              "    t: f32 = 0\n    for i in 0..N:\n        y[i] = t\n"
                              "        t = x[i]\n";
  EXPECT_THAT(refusal(carried, {"drop t_2"}), HasSubstr("of its own block"));
}

TEST(Mirror, ComputesOneTriangle) {
  EXPECT_THAT(after(kTwoSquares + "    y[i, j] = sum[k](wild[k, i] * wild[k, j]) / (i + j + 1)\n",
                    {"mirror y"}),
              Shows({"j in 0..i + 1", "y[j, i] = y[i, j]", "j in 0..i"}));
}

TEST(Mirror, RefusesWhatIsNotSymmetricToTheLastBit) {
  for (const char* value : {"sum[k](x[k, i] * wild[k, j])", "x[i, j] - x[j, i]",
                            "sum[k](x[k, i] * wild[k, k] * x[k, j])"}) {
    EXPECT_THAT(refusal(kTwoSquares + "    y[i, j] = " + value + "\n", {"mirror y"}),
                HasSubstr("not symmetric in i and j"));
  }
}

TEST(Permute, ChangesTheOrderOfTheLoops) {
  EXPECT_THAT(after(kTwoSquares + "    y[i, j] = x[j, i]\n", {"permute y j i", "open"}),
              Shows({"for y.j", "for y.i"}));
}

TEST(Permute, TakesAccumulationsInAnyOrderButNotOverwrites) {
  const std::string head = "kernel k(x: f32[N, 3], inout y: f32[N + 2]):\n";
  EXPECT_THAT(after(head + "    y[i + k] += x[i, k]\n", {"permute y k i", "open"}),
              Shows({"for y.k", "for y.i"}));
  EXPECT_THAT(refusal(head + "    y[i + k] = x[i, k]\n", {"permute y k i"}), HasSubstr("writes y"));
  EXPECT_THAT(refusal(head + "    y[i + k] += x[i, k]\n", {"permute y k"}),
              HasSubstr("i is missing"));
}

TEST(TryPlain, RepairsOnlyWhatCameOutAsNan) {
  const std::string term = "k % 2 * x[i, k] * wild[k, j]";
  const std::string source = "kernel k(x: f32[N, N], wild: f32[N, N], inout y: f32[N, N]):\n" +
                             ("    y[j, i] += sum[k](0 if isnan(" + term +
                              ") and k % 2 == 0 else " + term + ") for i in 0..N, j in 0..N\n");
  EXPECT_THAT(after(source, {"try_plain y"}),
              Shows({"y.new[j, i] = sum[k](" + term, "if isnan(y.new[j, i]) else y.new[j, i]"}));
  EXPECT_THAT(refusal(source, {"try_plain y", "try_plain y"}), HasSubstr("no product of careful"));
}

}  // namespace
}  // namespace dojo::moves_test
