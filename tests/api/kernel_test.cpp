#include <unistd.h>

#include <array>
#include <fstream>

#include "dojo/dojo.h"
#include "support/expect_error.h"

namespace dojo {
namespace {

class Api : public testing::Test {
 protected:
  Kernel scale = Kernel::from_text(
      "kernel scale(alpha: f32, x: f32[N], first: size) -> y: f32[N]:\n"
      "    y[i] = alpha * x[i] if i >= first else 0\n");
  const float alpha = 2;
  std::array<float, 3> x{1, 2, 3};
  std::array<float, 3> y{};
};

TEST_F(Api, CallsAKernel) {
  scale({{&alpha, {}}, {x.data(), {3}}, {y.data(), {3}}}, {{"first", 1}});
  EXPECT_THAT(y, testing::ElementsAre(0, 4, 6));
  EXPECT_THAT(scale.warnings(), testing::IsEmpty());
}

TEST_F(Api, RefusesTensorsThatDoNotFit) {
  const auto call_with = [&](const Tensor& result) {
    return [&, result] { scale({{&alpha, {}}, {x.data(), {3}}, result}, {{"first", 0}}); };
  };
  EXPECT_THAT(call_with({y.data(), {2}}), FailsWith("y has shape [2]"));
  EXPECT_THAT(call_with({Type::I32, y.data(), {3}}), FailsWith("y must be f32[N], but is i32"));
  EXPECT_THAT(call_with({std::as_const(y).data(), {3}}), FailsWith("y is written, but is const"));
  EXPECT_THAT(call_with({x.data(), {3}}), FailsWith("may not overlap x"));
  EXPECT_THAT(call_with({static_cast<float*>(nullptr), {3}}), FailsWith("y is a null pointer"));
  EXPECT_THAT([&] { scale({}); }, FailsWith("takes 3 tensors"));
  EXPECT_THAT(y, testing::Each(0));
}

TEST_F(Api, ExportSparesAFileOfTheUsersUnlessForced) {
  const std::filesystem::path directory =
      testing::TempDir() + "dojo-export-" + std::to_string(::getpid());
  std::filesystem::create_directories(directory);
  std::ofstream(directory / "scale.h") << "mine";
  EXPECT_THAT([&] { scale.export_library(directory); }, FailsWith("scale.h would be lost"));
  EXPECT_FALSE(std::filesystem::exists(directory / "scale.c"));
  const auto files = scale.export_library(directory, /*force=*/true);
  EXPECT_EQ(scale.export_library(directory), files);
  std::filesystem::remove_all(directory);
}

TEST_F(Api, ErrorsCrossTheLibrarysBoundary) {
  EXPECT_THAT([] { Kernel::from_text("kernel f(:"); }, FailsWith("<text>:1:"));
  EXPECT_THAT([] { Kernel::from_file("absent.dojo"); }, FailsWith("cannot read absent.dojo"));
}

TEST(Measuring, CountsAndTimesACallAtGivenSizes) {
  const Kernel pairs = Kernel::from_text(
      "kernel pairs(x: f32[N]) -> y: f32[N - 1]:\n    y[i] = x[i] + x[i + 1] for i in 0..N - 1\n");
  EXPECT_THAT(pairs.open_sizes(), testing::ElementsAre("N"));
  EXPECT_FALSE(pairs.accepts({{"N", 0}}));
  EXPECT_THROW(pairs.count({}), Error);
  const CallCounts counts = pairs.count({{"N", 101}});
  EXPECT_EQ(counts.operations, 100);
  EXPECT_EQ(counts.argument_bytes, 4 * 201);
  const auto is_twice_timed = testing::ElementsAre(testing::Gt(0), testing::Gt(0));
  EXPECT_THAT(pairs.time({{{"N", 9}}, {{"N", 99}}}, {2}),
              testing::ElementsAre(is_twice_timed, is_twice_timed));
}

}  // namespace
}  // namespace dojo
