// What lowering writes, with no C compiler.
#include "backend/lower/lower.h"
#include "lower/compiled.h"
#include "support/expect_error.h"

namespace dojo::lower_test {
namespace {

using code::Primitive;
using Steps = std::vector<std::int64_t>;

/// The loops and calls of a kernel, lowered for eight lanes.
class Census {
 public:
  explicit Census(const std::string& source) {
    visit(lower(scheduled(source), target_named("avx2")).body);
  }

  const Steps& steps() const { return steps_; }
  int count(Primitive primitive) const {
    return static_cast<int>(std::ranges::count(calls_, primitive));
  }

 private:
  void visit(const code::Statements& block) {
    for (const auto& [statement] : block) {
      if (const auto* let = std::get_if<code::Let>(&statement)) visit(let->value);
      if (const auto* set = std::get_if<code::Set>(&statement)) visit(set->value);
      if (const auto* effect = std::get_if<code::Effect>(&statement)) visit(effect->call);
      if (const auto* loop = std::get_if<code::For>(&statement)) {
        steps_.push_back(loop->range.step);
        visit(loop->body);
      }
    }
  }

  void visit(const code::Value& value) {
    std::vector<code::Value> operands;
    if (const auto* compute = std::get_if<code::Compute>(&value->value)) {
      operands = compute->operands;
    } else if (const auto* call = std::get_if<code::Call>(&value->value)) {
      calls_.push_back(call->primitive);
      operands = call->operands;
    }
    for (const code::Value& operand : operands) {
      visit(operand);
    }
  }

  Steps steps_;
  std::vector<Primitive> calls_;
};

Census copy_of(const std::string& length, const std::string& mark) {
  return Census(
      fmt::format("kernel k(n: f32[N], x: f32[{0}]) -> y: f32[{0}]:\n"
                  "    for i in 0..{0} {1}: y[i] = x[i]\n",
                  length, mark));
}

TEST(ReachableTails, OfAVectorLoop) {
  EXPECT_EQ(copy_of("64", "vector(16)").steps(), Steps{16});
  EXPECT_EQ(copy_of("16 * N", "vector(16)").steps(), Steps{16});
  EXPECT_EQ(copy_of("16 * N + 11", "vector(16)").steps(), (Steps{16, 11}));
  EXPECT_EQ(copy_of("5", "vector(16)").steps(), Steps{5});
  EXPECT_EQ(copy_of("N", "vector(16)").steps(), (Steps{16, 8}));
  EXPECT_EQ(copy_of("0", "vector(16)").steps(), Steps{});
}

TEST(ReachableTails, OnlyAShortRegisterIsMasked) {
  EXPECT_EQ(copy_of("72", "vector(16)").count(Primitive::FirstLanes), 0);
  EXPECT_EQ(copy_of("75", "vector(16)").count(Primitive::FirstLanes), 1);
}

TEST(ReachableTails, ARowPickedByDataNeedsNoMask) {
  const Census gather(R"(kernel k(table: f32[V, 64], row: i64) -> y: f32[64]:
    for i in 0..64 vector(16): y[i] = table[row, i]
)");
  EXPECT_EQ(gather.count(Primitive::FirstLanes), 0);
}

TEST(ReachableTails, OfCopies) {
  EXPECT_EQ(copy_of("6 * N", "interleave(6)").count(Primitive::Store), 6);
  EXPECT_EQ(copy_of("14", "interleave(6)").count(Primitive::Store), 6 + 2);
  EXPECT_EQ(copy_of("N", "interleave(6)").steps(), (Steps{6, 1}));
  EXPECT_EQ(copy_of("N", "unroll(6)").steps(), (Steps{6, 1}));
  EXPECT_EQ(copy_of("6", "unroll(6)").steps(), Steps{});
}

TEST(ReachableTails, OfARegisterTileIncludeHalfOfIt) {
  const Census census(R"(
kernel k(x: f32[N, 100]) -> y: f32[N]:
    for i in 0..N interleave(6):
        y[i] = 0
        for j in 0..100:
            y[i] += x[i, j]
)");
  EXPECT_EQ(census.count(Primitive::Store), 2 * (6 + 3 + 1));
}

TEST(Lowering, TransposesWithShufflesAndWholeRows) {
  const Census census(R"(
kernel k(x: f32[8, 8]) -> y: f32[8, 8]:
    for i in 0..8 interleave(8):
        for j in 0..8 vector(8):
            y[i, j] = x[j, i]
)");
  EXPECT_EQ(census.count(Primitive::Shuffle), 24);
  EXPECT_EQ(census.count(Primitive::Load), 8);
  EXPECT_EQ(census.count(Primitive::LoadStrided), 0);
}

TEST(Lowering, ContractsUnlessStrict) {
  const std::string source = "kernel k(x: f32[N], inout y: f32[N]):\n    y[i] += x[i] * x[i]\n";
  EXPECT_EQ(Census(source).count(Primitive::Fma), 1);
  EXPECT_EQ(Census(source + "    strict\n").count(Primitive::Fma), 0);
}

TEST(Lowering, AlignsAndFencesAStream) {
  const Census census(
      "kernel k(x: f32[N]) -> y: f32[N]:\n    for i in 0..N vector(16): stream y[i] = x[i]\n");
  EXPECT_EQ(census.count(Primitive::ToAlignment), 1);
  EXPECT_EQ(census.count(Primitive::Stream), 2);
  EXPECT_EQ(census.count(Primitive::Fence), 1);
}

TEST(Lowering, LimitsHowMuchCodeGrows) {
  const Program program = scheduled(R"(
kernel k(inout y: f32):
    for i in 0..64 unroll(64):
        for j in 0..64 unroll(64):
            for n in 0..64 unroll(64):
                y += 1
)");
  EXPECT_THAT([&] { lower(program, target_named("avx2")); },
              FailsWith("would make more than 100000 statements"));
}

}  // namespace
}  // namespace dojo::lower_test
