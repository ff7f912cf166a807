// Whichever way the expert is told to go, its program gives the right numbers.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backend/run/check.h"
#include "backend/run/compile.h"
#include "core/ir/print.h"
#include "frontend/notation/read.h"
#include "run/checking.h"
#include "support/files.h"
#include "tune/expert/expert.h"

namespace dojo {
namespace {

using testing::Contains;
using testing::IsSupersetOf;

/// Small arrays overflow its caches, so they bring on the rules for large ones.
Target cramped(int threads) {
  Target target = target_named("host");
  target.l1_bytes = 1 << 10;
  target.l2_bytes = 8 << 10;
  target.l3_bytes = 32 << 10;
  target.threads = threads;
  return target;
}

Program from_suite(const std::string& name, const Sizes& sizes = {}) {
  return fix_sizes(read_program(read_file(DOJO_SOURCE_DIR "/bench/suite/" + name + ".dojo")),
                   sizes);
}

/// Checks the rule's plan, and one with each decision's second alternative. Returns the kinds of
/// move that were played.
Names check_choices(const Program& program, const Sizes& typical = {}, int threads = 1) {
  const Target target = cramped(threads);
  Names kinds;
  const auto check = [&](const Choices& choices) {
    const Plan plan = play_expert(program, target, typical, choices);
    SCOPED_TRACE(testing::PrintToString(choices) + "\n" + to_text(plan.program));
    EXPECT_TRUE(replay(program, plan.schedule) == plan.program);
    EXPECT_TRUE(read_program(to_text(plan.program)) == plan.program);
    for (const Move& move : plan.schedule) {
      kinds.insert(move.kind);
    }
    const CheckOptions options{
        .typical = typical, .effort = 0.05, .tries_wide_inputs = !kinds.contains("winograd")};
    EXPECT_GT(check_program(program, plan.program, target, options).compared, 0);
  };
  check({});
  Names topics;
  for (const Decision& decision : play_expert(program, target, typical).decisions) {
    const bool is_new_topic = topics.insert(decision.key.substr(0, decision.key.find(' '))).second;
    if (is_new_topic) check({{decision.key, decision.alternatives.at(1).value}});
  }
  return kinds;
}

TEST(Choices, OfAConvolutionWithConstantFilters) {
  const Program program = read_program(R"(
kernel conv(x: f32[18, 30, 64], const w: f32[72, 64, 3, 3]) -> y: f32[16, 28, 72]:
    y[p, q, k] = sum[c, r, s](x[p + r, q + s, c] * w[k, c, r, s])
)");
  const Schedule rules = play_expert(program, cramped(1), {}).schedule;
  EXPECT_THAT(rules, Contains(testing::Field(&Move::kind, "winograd")));
  EXPECT_THAT(check_choices(program, {}, 2), IsSupersetOf({"bake", "trickle"}));
}

TEST(Choices, OfAPaddedConvolutionByChannel) {
  const Program program = read_program(R"(
kernel by_channel(x: f32[19, 21, 35], const w: f32[35, 3, 3]) -> y: f32[10, 21, 35]:
    y[i, j, c] = sum[p, q]((x[2 * i + p - 1, j + q - 1, c]
        if 0 <= 2 * i + p - 1 < 19 and 0 <= j + q - 1 < 21 else 0) * w[c, p, q])
)");
  EXPECT_THAT(check_choices(program, {}, 2), IsSupersetOf({"border", "compute_at", "bake"}));
}

TEST(Choices, OfGroupsWhoseSizeDividesOtherSubscripts) {
  const Program program = read_program(R"(
kernel heads(x: f32[16, 4, 5], k: f32[2, 4]) -> y: f32[16, 5]:
    y[h, v] = sum[d](x[h, d, v] * k[h // 8, d]) for h in 0..16
)");
  EXPECT_THAT(check_choices(program), Contains("vectorise"));
}

TEST(Choices, OfAProductWithConstantWeights) {
  const Program program = read_program(R"(
kernel linear(x: f32[101, 20], const w: f32[20, 130]) -> y: f32[101, 130]:
    y[i, j] = sum[k](x[i, k] * w[k, j])
)");
  EXPECT_THAT(check_choices(program, {}, 2), IsSupersetOf({"bake", "trickle", "parallel"}));
}

TEST(Choices, OfAProduct) {
  const Program program = from_suite("matmul", {{"K", 150}, {"N", 131}});
  EXPECT_THAT(check_choices(program, {{"M", 90}}, 2), IsSupersetOf({"pack", "parallel"}));
}

TEST(Choices, OfAConvolution) {
  const Sizes sizes{{"N", 2}, {"C", 64}, {"K", 64}, {"H", 25}, {"W", 23}, {"R", 3}};
  EXPECT_THAT(check_choices(from_suite("conv", sizes)), Contains("winograd"));
}

TEST(Choices, OfAttention) {
  const Program program = from_suite("attention", {{"H", 2}, {"D", 5}});
  EXPECT_THAT(check_choices(program, {{"T", 150}}), Contains("online_softmax"));
}

TEST(Choices, OfALongVariance) {
  const Program program = from_suite("batchnorm", {{"N", 3}, {"C", 2}, {"H", 50}, {"W", 47}});
  EXPECT_THAT(check_choices(program, {}, 2), Contains("split_variance"));
}

TEST(Choices, OfRowsThatStream) {
  const Program program = from_suite("layernorm", {{"M", 300}});
  EXPECT_THAT(check_choices(program, {{"N", 200}}), IsSupersetOf({"stream", "pipeline"}));
}

TEST(Choices, OfStepsOverAGrid) {
  const Sizes typical{{"N", 60}, {"steps", 7}};
  EXPECT_THAT(check_choices(from_suite("jacobi"), typical), IsSupersetOf({"trail", "skew"}));
  EXPECT_THAT(check_choices(from_suite("jacobi"), {{"N", 140}, {"steps", 5}}, 2), Contains("band"));
}

TEST(Choices, OfAChainOfStencils) {
  const Program program = read_program(R"(kernel f(x: f32[N + 4, M + 4]) -> y: f32[N, M]:
    t[i, j] = exp(x[i, j] + x[i + 2, j] + x[i, j + 2]) for i in 0..N + 2, j in 0..M + 2
    y[i, j] = t[i, j] + t[i + 1, j + 2] + t[i + 2, j] for i in 0..N, j in 0..M
)");
  const Sizes typical{{"N", 150}, {"M", 140}};
  EXPECT_THAT(check_choices(program, typical), Contains("fold"));
  EXPECT_THAT(check_choices(program, typical, 2), Contains("compute_at"));
}

TEST(Choices, ThatDoNotApplyAreIgnored) {
  const Program program = from_suite("matmul", {{"M", 64}, {"K", 64}, {"N", 64}});
  const Choices odd{{"shape c.i", "c.z 7"}, {"panels c.i", "-3"}, {"colour", "blue"}};
  EXPECT_EQ(play_expert(program, cramped(1), {}, odd).schedule,
            play_expert(program, cramped(1)).schedule);
}

TEST(Choices, NoRulePlaysAnIdentityInAStrictKernel) {
  for (const char* name : {"attention", "batchnorm", "conv"}) {
    Program program = from_suite(name);
    program.strict = true;
    for (const Move& move : play_expert(program, cramped(1), {}, {{"winograd y", "2"}}).schedule) {
      EXPECT_THAT(move.kind,
                  testing::Not(testing::AnyOf("online_softmax", "split_variance", "winograd")));
    }
  }
}

}  // namespace
}  // namespace dojo
