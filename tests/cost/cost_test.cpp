#include "tune/cost/cost.h"

#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>

#include "frontend/notation/read.h"
#include "support/files.h"
#include "tune/cost/footprint.h"
#include "tune/expert/expert.h"

namespace dojo {
namespace {

Target machine(int threads = 1) {
  Target target = target_named("avx512");
  target.l1_bytes = 48 << 10;
  target.l2_bytes = 1 << 20;
  target.l3_bytes = 32 << 20;
  target.threads = threads;
  return target;
}

double cycles(const std::string& text, const Sizes& sizes = {}, int threads = 1) {
  return predict_cycles(open_all(read_program(text)), sizes, machine(threads));
}

/// A product whose rows and columns have these marks.
double product(const std::string& rows, const std::string& columns, int m = 96, int n = 192) {
  return cycles(fmt::format(R"(
kernel f(a: f32[{2}, 40], b: f32[40, {3}]) -> c: f32[{2}, {3}]:
    for i in 0..{2} {0}:
        for j in 0..{3} {1}:
            total: f32 = 0
            for k in 0..40:
                total += a[i, k] * b[k, j]
            c[i, j] = total
)",
                            rows, columns, m, n));
}

/// One vector loop over `n` elements.
double elementwise(const std::string& statement, int n = 1024, const std::string& mark = "",
                   int threads = 1) {
  return cycles(fmt::format(R"(
kernel f(x: f32[N], wide: f32[N, 9], at: i32[N]) -> y: f32[N]:
    for i in 0..N {} vector(64):
        {}
)",
                            mark, statement),
                {{"N", n}}, threads);
}

TEST(Cost, ARegisterTileNearsTwoMultiplyAddsACycle) {
  const double least = 96.0 * 192 * 40 / 32;
  EXPECT_GT(product("interleave(6)", "vector(64)"), least);
  EXPECT_LT(product("interleave(6)", "vector(64)"), 1.4 * least);
}

TEST(Cost, OneAccumulatorWaitsForItself) {
  EXPECT_GT(product("", "vector(16)"), 3 * product("interleave(6)", "vector(64)"));
  EXPECT_GT(product("", ""), 10 * product("", "vector(16)"));
}

TEST(Cost, ATileBeyondTheRegistersSpills) {
  EXPECT_GT(product("interleave(16)", "vector(64)"), 2 * product("interleave(6)", "vector(64)"));
}

TEST(Cost, AMaskedRegisterCostsAsMuchAsAFullOne) {
  EXPECT_NEAR(product("interleave(6)", "vector(64)", 96, 49) /
                  product("interleave(6)", "vector(64)", 96, 64),
              1, 0.05);
}

TEST(Cost, StridedAndGatheredLanesCostMore) {
  EXPECT_GT(elementwise("y[i] = wide[i, 0]"), 5 * elementwise("y[i] = x[i]"));
  EXPECT_GT(elementwise("y[i] = x[at[i]]"), 5 * elementwise("y[i] = x[i]"));
  EXPECT_LT(elementwise("y[i] = x[(i + 1) % N]"), 2 * elementwise("y[i] = x[i]"));
}

TEST(Cost, FunctionsCostMoreThanSums) {
  EXPECT_GT(elementwise("y[i] = exp(x[i])"), 2.5 * elementwise("y[i] = x[i] + 1"));
}

TEST(Cost, EachCacheIsSlowerThanTheLast) {
  double last = 0;
  for (const int n : {1 << 12, 1 << 16, 1 << 20, 1 << 24}) {
    const double each = elementwise("y[i] = x[i]", n) / n;
    EXPECT_GT(each, 1.3 * last) << n;
    last = each;
  }
}

TEST(Cost, StreamingPaysOnlyBeyondTheCaches) {
  EXPECT_LT(elementwise("stream y[i] = x[i]", 1 << 24), elementwise("y[i] = x[i]", 1 << 24));
  EXPECT_GT(elementwise("stream y[i] = x[i]", 1 << 12), elementwise("y[i] = x[i]", 1 << 12));
}

TEST(Cost, ThreadsPayOnlyForEnoughWork) {
  const auto gain = [](int n) {
    return elementwise("y[i] = exp(x[i])", n) / elementwise("y[i] = exp(x[i])", n, "parallel", 4);
  };
  EXPECT_GT(gain(1 << 20), 3);
  EXPECT_LE(gain(1 << 20), 4);
  EXPECT_LE(gain(256), 1);
}

TEST(Cost, WalkingDownColumnsMissesTheCaches) {
  const auto copy = [](const std::string& outer, const std::string& inner) {
    return cycles(fmt::format(R"(
kernel f(x: f32[4096, 4096]) -> y: f32[4096, 4096]:
    for {} in 0..4096:
        for {} in 0..4096:
            y[i, j] = x[i, j]
)",
                              outer, inner));
  };
  EXPECT_GT(copy("j", "i"), 3 * copy("i", "j"));
}

/// Two passes over each row, with a line before the `exp` and some more after the second pass.
double two_passes(const std::string& before, const std::string& after = "") {
  return cycles(fmt::format(R"(
kernel f(x: f32[32768, 512]) -> y: f32[32768]:
    for i in 0..32768:
        top: f32 = -inf
        for j in 0..512 vector(64):
            top max= x[i, j]
        total: f32 = 0
        for k in 0..512 vector(64):
            {}
            total += exp(x[i, k] - top)
{}
        y[i] = total
)",
                            before, after));
}

TEST(Cost, APrefetchHidesMemoryBehindArithmetic) {
  EXPECT_LT(two_passes("prefetch x[i + 4, k]"), 0.9 * two_passes(""));
}

TEST(Cost, ARepairIsSeldomRun) {
  const auto repair_if = [](const std::string& condition) {
    return two_passes("", fmt::format(R"(
        if {}:
            for l in 0..512:
                total += exp(x[i, l]))",
                                      condition)) /
           two_passes("");
  };
  EXPECT_LT(repair_if("isnan(total)"), 1.1);
  EXPECT_LT(repair_if("not abs(total) < inf"), 1.1);
  EXPECT_LT(repair_if("total < 1e-3 * top"), 1.1);
  EXPECT_GT(repair_if("x[i, 0] > 0"), 3);
  EXPECT_GT(repair_if("top > -inf"), 1.5 * repair_if("x[i, 0] > 0"));
}

TEST(Cost, ATriangleIsHalfASquare) {
  const auto sums = [](const std::string& stop) {
    return cycles(fmt::format(R"(
kernel f(x: f32[1000]) -> y: f32[1000]:
    y[i] = sum[j in 0..{}](x[j]) for i in 0..1000
)",
                              stop));
  };
  EXPECT_NEAR(sums("i") / sums("1000"), 0.5, 0.03);
}

TEST(Cost, TheExpertBeatsPlainLoopsAtAnySize) {
  int kernels = 0;
  for (const auto& file : std::filesystem::directory_iterator(DOJO_SOURCE_DIR "/bench/suite")) {
    if (file.path().extension() != ".dojo") continue;
    ++kernels;
    const Program program = read_program(read_file(file.path()));
    const auto all = [&](std::int64_t value) {
      Sizes sizes;
      for (const std::string& name : program.all_sizes()) {
        sizes[name] = name == "R" ? std::min<std::int64_t>(value, 3) : value;
      }
      return sizes;
    };
    const Program expert = play_expert(program, machine(), all(128)).program;
    EXPECT_LT(predict_cycles(expert, all(128), machine()),
              predict_cycles(open_all(program), all(128), machine()))
        << file.path();
    for (const std::int64_t size : {0LL, 1LL, 7LL, 1LL << 40}) {
      const double predicted = predict_cycles(expert, all(size), machine());
      EXPECT_TRUE(std::isfinite(predicted) && predicted > 0) << file.path() << size;
    }
  }
  EXPECT_GT(kernels, 10);
}

TEST(Footprint, JoinsWalksThatOverlap) {
  // A 3 by 3 window over 10 rows of 62 pixels, in an image 1,000 wide.
  const cost::Footprint window =
      cost::footprint_of({{4, 62}, {4000, 10}, {4, 3}, {4000, 3}}, 4, 1e9, 64);
  EXPECT_DOUBLE_EQ(window.rows, 12);
  EXPECT_DOUBLE_EQ(window.lines, 12 * 4);
}

TEST(Footprint, RowsAPageApartCrowdTheCache) {
  EXPECT_DOUBLE_EQ(cost::footprint_of({{4096, 100}}, 4, 1e9, 64).room, 100 * 4096);
  EXPECT_DOUBLE_EQ(cost::footprint_of({{4160, 100}}, 4, 1e9, 64).room, 100 * 64);
}

}  // namespace
}  // namespace dojo
