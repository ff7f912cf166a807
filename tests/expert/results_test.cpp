// The expert's libraries give the right numbers.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>

#include "backend/run/check.h"
#include "backend/run/compile.h"
#include "core/interpreter/interpret.h"
#include "core/ir/print.h"
#include "frontend/notation/read.h"
#include "run/checking.h"
#include "support/files.h"
#include "tune/expert/expert.h"

namespace dojo {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

Target host_with_two_threads() {
  Target target = target_named("host");
  target.threads = 2;
  return target;
}

Library built(const Program& program, const Sizes& typical = {}) {
  const Target target = host_with_two_threads();
  return compile_program(play_expert(program, target, typical).program, target);
}

Program suite_kernel(const std::string& name) {
  return read_program(read_file(DOJO_SOURCE_DIR "/bench/suite/" + name + ".dojo", 1 << 20));
}

float* floats(const Arguments& arguments, const std::string& name) {
  return reinterpret_cast<float*>(arguments.arrays.at(name).data());
}

void expect_as_interpreted(const Program& program, const Arguments& arguments) {
  Arguments expected = arguments;
  expected.arrays["y"] = arguments.arrays.at("y").clone();
  interpret(program, expected);
  ASSERT_EQ(built(program).call(arguments), 0);
  for (std::int64_t position = 0; position < expected.arrays["y"].count(); ++position) {
    const float wanted = floats(expected, "y")[position];
    const float got = floats(arguments, "y")[position];
    if (std::isnan(wanted)) {
      ASSERT_TRUE(std::isnan(got)) << position;
    } else {
      ASSERT_NEAR(got, wanted, 1e-5 * (1 + std::abs(wanted))) << position;
    }
  }
}

TEST(ExpertResults, EveryBenchmarkKernelPassesTheCheckWithOpenSizes) {
  int checked = 0;
  for (const char* folder : {DOJO_SOURCE_DIR "/bench/suite", DOJO_SOURCE_DIR "/bench/wider",
                             DOJO_SOURCE_DIR "/bench/extra"}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.path().extension() != ".dojo") continue;
      SCOPED_TRACE(entry.path());
      const Program program = read_program(read_file(entry.path(), 1 << 20));
      const Target target = host_with_two_threads();
      const Program optimised = play_expert(program, target, {}).program;
      EXPECT_GT(check_program(program, optimised, target, {.effort = 0.2}).compared, 0);
      ++checked;
    }
  }
  EXPECT_GE(checked, 30);
}

TEST(ExpertResults, AStreamedTranspositionIsRightAtItsEdges) {
  const Program program =
      read_program("kernel f(x: f32[N, 35]) -> y: f32[35, N]:\n    y[j, i] = x[i, j]\n");
  for (const char* copies : {"9", "12", "16", "24"}) {
    const Program streamed = replay(program, {{"open", {"y"}},
                                              {"interchange", {"y.j"}},
                                              {"vectorise", {"y.j", "16"}},
                                              {"interleave", {"y.i", copies}},
                                              {"stream", {"y"}}});
    EXPECT_GT(check_program(program, streamed, target_named("host"), {.effort = 0.2}).compared, 0);
  }
}

TEST(ExpertResults, AHundredMillionTermsSumAccurately) {
  const Program program = read_program("kernel f(x: f32[N]) -> y: f32:\n    y = sum[i](x[i])\n");
  const Library library = built(program);
  constexpr std::int64_t kCount = 100'000'000;
  const Arguments arguments{{{"N", kCount}},
                            {{"x", Array(Type::F32, {kCount})}, {"y", Array(Type::F32, {})}}};
  // Equal terms round the same way every time, which is the worst case.
  for (const float term : {1.0001F, 0.9993F, 1.1F}) {
    std::fill_n(floats(arguments, "x"), kCount, term);
    ASSERT_EQ(library.call(arguments), 0);
    EXPECT_NEAR(floats(arguments, "y")[0] / (double{term} * kCount), 1, 1e-5);
  }
}

TEST(ExpertResults, SoftmaxOfExtremes) {
  const Program program = fix_sizes(suite_kernel("softmax"), {{"N", 4}, {"M", 3}});
  const Arguments arguments = make_arguments(program, {});
  const std::vector<float> rows{0,          -kInfinity, 1000,       -kInfinity, 0,    1,
                                -kInfinity, -kInfinity, -kInfinity, 1,          kNan, 2};
  std::ranges::copy(rows, floats(arguments, "x"));
  expect_as_interpreted(program, arguments);
  EXPECT_EQ(floats(arguments, "y")[2], 1);
}

TEST(ExpertResults, ACausalMaskKeepsNanAndInfinityToTheirRows) {
  const Program program = fix_sizes(suite_kernel("attention"), {{"H", 1}, {"T", 70}, {"D", 20}});
  const Arguments arguments = make_arguments(program, {});
  floats(arguments, "q")[3 * 20] = kNan;
  floats(arguments, "q")[9 * 20] = kInfinity;
  floats(arguments, "k")[66 * 20] = kNan;
  expect_as_interpreted(program, arguments);
  EXPECT_FALSE(std::isnan(floats(arguments, "y")[65 * 20]));
}

TEST(ExpertResults, VarianceSurvivesALargeMean) {
  const Program program = read_program(R"(kernel f(x: f32[4096]) -> y: f32:
    mean = sum[i](x[i]) / 4096
    y = sum[i]((x[i] - mean) ** 2) / 4096
)");
  const Arguments arguments = make_arguments(program, {});
  for (int position = 0; position < 4096; ++position) {
    floats(arguments, "x")[position] = position % 2 == 0 ? 9999 : 10001;
  }
  ASSERT_EQ(built(program).call(arguments), 0);
  EXPECT_NEAR(floats(arguments, "y")[0], 1, 1e-3);
}

TEST(ExpertResults, APeriodicStencilWrapsInAnyLane) {
  const Program program = read_program(R"(kernel f(x: f32[N], shift: size) -> y: f32[N]:
    y[i] = x[(i - shift) % N] - x[(i + 1) % N] * x[i]
)");
  const Library library = built(program);
  for (const std::int64_t length : {1, 7, 16, 17, 100, 131}) {
    for (const std::int64_t shift : {0, 1, 15, 16, 70}) {
      const Arguments arguments = make_arguments(program, {{"N", length}, {"shift", shift}});
      ASSERT_EQ(library.call(arguments), 0);
      const float* x = floats(arguments, "x");
      for (std::int64_t i = 0; i < length; ++i) {
        const float wanted = x[floor_mod(i - shift, length)] - (x[(i + 1) % length] * x[i]);
        ASSERT_NEAR(floats(arguments, "y")[i], wanted, 1e-5) << length << " " << shift << " " << i;
      }
    }
  }
}

TEST(ExpertResults, NarrowExtremesOfNothingAreTheEndsOfTheirType) {
  const Program program = read_program(R"(
kernel f(m: bool[N], x: i8[N]) -> (any: bool, all: bool, top: i8, bottom: i8):
    any = max[j](m[j])
    all = min[j](x[j] > 0)
    top = max[j](x[j])
    bottom = min[j](x[j])
)");
  EXPECT_TRUE(read_program(to_text(program)) == program);
  const Arguments arguments = make_arguments(program, {{"N", 0}});
  ASSERT_EQ(built(program).call(arguments), 0);
  EXPECT_EQ(arguments.arrays.at("any").integer(0), 0);
  EXPECT_EQ(arguments.arrays.at("all").integer(0), 1);
  EXPECT_EQ(arguments.arrays.at("top").integer(0), -128);
  EXPECT_EQ(arguments.arrays.at("bottom").integer(0), 127);
}

TEST(ExpertResults, CountsPastTwoToThe31) {
  const Program program = read_program("kernel f(inout x: i8[N]):\n    x[i] += 1\n");
  constexpr std::int64_t kCount = (std::int64_t{1} << 31) + 77;
  const Array bytes(Type::I8, {kCount});
  std::fill_n(bytes.data(), kCount, std::byte{4});
  ASSERT_EQ(built(program).call({{{"N", kCount}}, {{"x", bytes}}}), 0);
  EXPECT_EQ(std::count(bytes.data(), bytes.data() + kCount, std::byte{5}), kCount);
}

}  // namespace
}  // namespace dojo
