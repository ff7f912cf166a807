// Marks, whether a move sets them or a person does.
#include "frontend/notation/read.h"
#include "moves/playing.h"
#include "support/expect_error.h"
#include "support/files.h"

namespace dojo::moves_test {
namespace {

const std::string kSquareNest = R"(
kernel k(x: f32[N, N], inout y: f32[N, N]):
    for i in 0..N:
        for j in 0..N:
            y[i, j] = x[j, i]
)";

std::string running_sum(const std::string& mark = "") {
  return kVector + "    for i in 1..N" + mark + ": y[i] += y[i - 1]\n";
}

TEST(Marks, AreSetAndTakenOff) {
  EXPECT_THAT(after(kSquareNest, {"parallel i", "interleave i 3", "vectorise j 8"}),
              Shows({"for i in 0..N parallel interleave(3):", "for j in 0..N vector(8):"}));
  EXPECT_THAT(after(running_sum(), {"unroll i 4"}), HasSubstr("unroll(4):"));
  EXPECT_THAT(after(running_sum(), {"unroll i 4", "unroll i 1"}), Lacks("unroll"));
}

TEST(Marks, ARefusalNamesTwoIterationsAndTheLine) {
  EXPECT_EQ(refusal(read_file(DOJO_SOURCE_DIR "/bench/suite/trisolve.dojo"), {"parallel i"}),
            "cannot run loop i in parallel: iteration i=1 reads x[0], which iteration i=0 writes "
            "(k.dojo:4)");
}

TEST(Marks, ARecurrenceCannotRunInStep) {
  EXPECT_THAT(refusal(running_sum(), {"vectorise i 8"}),
              HasSubstr("cannot vectorise loop i: iter"));
  EXPECT_THAT(refusal(running_sum(), {"interleave i 2"}),
              HasSubstr("cannot interleave loop i: it"));
}

TEST(Marks, SubscriptsReadFromDataMayCollide) {
  const std::string histogram =
      "kernel k(bin: i32[N], inout h: f32[M]):\n    for i in 0..N: h[bin[i]] += 1\n";
  for (const char* move : {"parallel i", "vectorise i 8", "interleave i 2"}) {
    EXPECT_THAT(refusal(histogram, {move}), HasSubstr("may also write"));
  }
}

TEST(Marks, LanesCarryAReductionUnlessItRoundsAndIsStrict) {
  const std::string sum = kVector + "    for i in 0..N: y[0] += x[i]\n";
  const std::string largest = kVector + "    for i in 0..N: y[0] max= x[i]\n";
  EXPECT_THAT(after(sum, {"vectorise i 8"}), HasSubstr("vector(8)"));
  EXPECT_THAT(after(largest + "    strict\n", {"vectorise i 8"}), HasSubstr("vector(8)"));
  EXPECT_THAT(refusal(sum + "    strict\n", {"vectorise i 8"}), HasSubstr("writes y[0]"));
}

TEST(Marks, Misplaced) {
  EXPECT_THAT(refusal(kSquareNest, {"parallel i", "parallel j"}),
              HasSubstr("inside parallel loop i"));
  EXPECT_THAT(refusal(kSquareNest, {"interleave i 2", "parallel j"}), HasSubstr("run in step"));
  EXPECT_THAT(refusal(kSquareNest, {"vectorise i 8", "vectorise j 8"}),
              HasSubstr("inside vector loop i"));
  EXPECT_THAT(refusal(kSquareNest, {"unroll i 2", "vectorise i 8"}),
              HasSubstr("takes only one of"));
  EXPECT_THAT(refusal(kSquareNest, {"parallel i", "parallel i"}), HasSubstr("already marked so"));
  EXPECT_THAT(refusal(kSquareNest, {"unroll i 65"}), HasSubstr("not a whole number from 1 to 64"));
}

TEST(Marks, LanesNeedPlainLoopsWithCommonBounds) {
  const std::string triangle = kVector + "    for i in 0..N: y[i] = max[j in 0..i](x[j])\n";
  EXPECT_THAT(refusal(triangle, {"vectorise i 8"}), HasSubstr("must be opened first"));
  EXPECT_THAT(refusal(triangle, {"open", "vectorise i 8"}),
              HasSubstr("the bounds of loop y.j differ from lane to lane"));
  EXPECT_THAT(refusal(kVector + "    for i in 0..N step 2: y[i] = 0\n", {"vectorise i 8"}),
              HasSubstr("its step is not 1; rebase it first"));
}

TEST(Marks, ALaterMoveCannotBreakOne) {
  EXPECT_THAT(refusal(kVector + "    t: f32[N]\n"
                                "    for i in 0..N parallel: t[i] = x[i]\n"
                                "    for j in 0..N: y[j] = t[j // 2]\n",
                      {"fuse i j"}),
              HasSubstr("cannot fuse i j: afterwards one cannot run loop i in parallel"));
}

TEST(Marks, WrittenByHandAreCheckedOnReading) {
  const auto reading = [](const char* mark) {
    return [mark] { read_program(running_sum(mark), "k.dojo"); };
  };
  EXPECT_THAT(reading(" parallel"), FailsWith("k.dojo:2:5: error: cannot run loop i in parallel"));
  EXPECT_THAT(reading(" vector(8)"), FailsWith("cannot vectorise loop i"));
  EXPECT_THAT(reading(" interleave(2)"), FailsWith("cannot interleave loop i"));
  EXPECT_THAT(reading(" unroll(100)"), FailsWith("64"));
}

}  // namespace
}  // namespace dojo::moves_test
