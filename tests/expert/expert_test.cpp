// What the expert makes of each kind of structure, on a machine that is described here.
#include "tune/expert/expert.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "core/analysis/constant_work.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "frontend/notation/read.h"

namespace dojo {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kMatmul = R"(kernel f(a: f32[M, K], b: f32[K, N]) -> c: f32[M, N]:
    c[i, j] = sum[k](a[i, k] * b[k, j])
)";

constexpr const char* kSoftmax = R"(kernel f(x: f32[N, M]) -> y: f32[N, M]:
    top[i] = max[j](x[i, j])
    e[i, j] = exp(x[i, j] - top[i])
    total[i] = sum[j](e[i, j])
    y[i, j] = e[i, j] / total[i]
)";

Target machine(int threads = 1) {
  Target target = target_named("avx512");
  target.l1_bytes = 48 << 10;
  target.l2_bytes = 1 << 20;
  target.l3_bytes = 32 << 20;
  target.threads = threads;
  return target;
}

/// Also checks that the moves are all there is to the result, and that it reads back.
Optimised optimise(const std::string& source, const Sizes& sizes,
                   const Target& target = machine()) {
  const Program program = fix_sizes(read_program(source), sizes);
  Optimised optimised = play_expert(program, target);
  EXPECT_TRUE(replay(program, optimised.schedule) == optimised.program);
  EXPECT_TRUE(read_program(to_text(optimised.program)) == optimised.program);
  EXPECT_FALSE(holds_array_code(optimised.program.body));
  return optimised;
}

std::string text_of(const std::string& source, const Sizes& sizes,
                    const Target& target = machine()) {
  return to_text(optimise(source, sizes, target).program);
}

std::ptrdiff_t count_moves(const Optimised& optimised, const std::string& kind) {
  return std::ranges::count(optimised.schedule, kind, &Move::kind);
}

TEST(Expert, TilesAndPacksAProduct) {
  const std::string text = text_of(kMatmul, {{"M", 600}, {"K", 512}, {"N", 1024}});
  EXPECT_THAT(text, HasSubstr("b.packed"));
  EXPECT_THAT(text, ContainsRegex("for c.i in 0..600 interleave\\(6\\)"));
  EXPECT_THAT(text, HasSubstr("vector(64)"));
}

TEST(Expert, GivesSmallIntegersToTheTargetsBestUnitWhereTheyAreReused) {
  const std::string product = R"(kernel f(a: u8[M, K], b: i8[K, N]) -> c: i32[M, N]:
    c[i, j] = sum[k](a[i, k] * b[k, j])
)";
  const Sizes square{{"M", 256}, {"K", 256}, {"N", 256}};
  EXPECT_THAT(text_of(product, square), HasSubstr("unit(pmaddwd)"));
  EXPECT_THAT(text_of(product, square, target_named("avx512+avx512vnni")),
              HasSubstr("unit(vpdpbusd)"));
  EXPECT_THAT(text_of(product, square, target_named("neon+dotprod")), HasSubstr("b.total"));
  EXPECT_THAT(text_of(product, square, target_named("neon")), Not(HasSubstr("unit(")));
  EXPECT_THAT(text_of(product, {{"M", 1}, {"K", 256}, {"N", 256}}), Not(HasSubstr("unit(")));
}

TEST(Expert, LeavesAFilterOfBf16ToItsUnit) {
  const Optimised layer =
      optimise(R"(kernel f(x: bf16[58, 58, 64], const w: bf16[3, 3, 64, 64]) -> y: f32[56, 56, 64]:
    y[p, q, f] = sum[r, s, c](x[p + r, q + s, c] * w[r, s, c, f])
)",
               {}, target_named("avx512+amx"));
  EXPECT_THAT(to_text(layer.program), HasSubstr("interleave(32)"));
  EXPECT_THAT(to_text(layer.program), Not(HasSubstr("y.filter")));
}

TEST(Expert, SplitsFloatsOnlyForALargeProductOnTiles) {
  const auto schedule_at = [](std::int64_t side, const char* target) {
    const char* product = R"(kernel f(a: f32[M, K], b: f32[K, N]) -> c: f32[M, N]:
    c[i, j] = sum[k](a[i, k] * b[k, j])
)";
    return to_text(
        optimise(product, {{"M", side}, {"K", side}, {"N", side}}, target_named(target)).program);
  };
  EXPECT_THAT(schedule_at(1000, "avx512+amx"), HasSubstr("unit(tdpbf16ps)"));
  EXPECT_THAT(schedule_at(100, "avx512+amx"), Not(HasSubstr("unit(")));
  EXPECT_THAT(schedule_at(1000, "avx512+avx512bf16"), Not(HasSubstr("unit(")));
}

TEST(Expert, TakesOverlappingWindowsALineAtATimeWithNoTestOfTheColumn) {
  const Optimised pool = optimise(R"(kernel f(x: f32[C, 96, 96]) -> y: f32[C, 48, 48]:
    y[c, p, q] = max[r in 0..2, s in -1..2](x[c, 2 * p + r, 2 * q + s] if 2 * q + s >= 0 else -inf)
)",
                                  {{"C", 32}}, target_named("avx2"));
  EXPECT_THAT(to_text(pool.program), HasSubstr("y.lines: f32[97]"));
  EXPECT_THAT(to_text(pool.program), Not(HasSubstr(" if ")));
}

TEST(Expert, GroupsRowsThatMeetOnlyInALaterStatement) {
  const Optimised rows = optimise(R"(kernel f(a: f32[N, M], b: f32[N, M]) -> y: f32[N, M]:
    top[i] = max[j](a[i, j])
    low[i] = min[j](b[i, j])
    y[i, j] = (a[i, j] - top[i]) * (b[i, j] - low[i])
)",
                                  {{"N", 64}, {"M", 512}});
  EXPECT_EQ(rows.program.body.size(), 1U);
}

TEST(Expert, FitsTheTileToTheRegisters) {
  for (const char* name : {"x86-64", "avx2", "avx512"}) {
    const Target target = target_named(name);
    const Program program = optimise(kMatmul, {{"M", 600}, {"K", 256}, {"N", 384}}, target).program;
    int copies = 1;
    int lanes = 1;
    for_each_stmt(program.body, [&](const Stmt& stmt) {
      const auto* loop = stmt.as<Loop>();
      if (!loop || !loop->range.name.starts_with("c.")) return;
      copies = std::max(copies, loop->marks.interleave);
      lanes = std::max(lanes, loop->marks.vector);
    });
    const int accumulators = copies * lanes * 4 / target.vector_bytes;
    EXPECT_GE(accumulators, 8) << name;
    EXPECT_LT(accumulators, target.vector_registers) << name;
  }
}

TEST(Expert, PacksAProductInAnyIndexOrder) {
  // A left operand that lies the wrong way is packed too.
  const std::map<std::string, int> packs{
      {"a[i, k] * b[j, k]", 1}, {"a[k, i] * b[k, j]", 2}, {"b[j, k] * a[k, i]", 2}};
  for (const auto& [product, count] : packs) {
    const std::string source =
        std::string("kernel f(a: f32[N, N], b: f32[N, N]) -> c: f32[N, N]:\n") +
        "    c[i, j] = sum[k](" + product + ")\n";
    const Optimised optimised = optimise(source, {{"N", 512}});
    EXPECT_EQ(count_moves(optimised, "pack"), count) << product;
    EXPECT_GE(count_moves(optimised, "interleave"), 1) << product;
  }
}

TEST(Expert, ReadsAThinProductInPlace) {
  const std::string text = text_of(kMatmul, {{"M", 5}, {"K", 1000}, {"N", 3000}});
  EXPECT_THAT(text, Not(HasSubstr("packed")));
  EXPECT_THAT(text, HasSubstr("interleave(5)"));
}

TEST(Expert, BakesTheConstantMatrixOfAProductWithOneRow) {
  const Optimised product =
      optimise(R"(kernel f(x: f32[576], const w: f32[1536, 576]) -> y: f32[1536]:
    y[j] = sum[k](x[k] * w[j, k])
)",
               {});
  EXPECT_FALSE(buffers_read(run_time_statements(product.program)).contains("w"));
}

TEST(Expert, FinishesAProductInItsRegisters) {
  const Optimised optimised =
      optimise(R"(kernel f(x: f32[N, N], w: f32[N, N], b: f32[N]) -> y: f32[N, N]:
    z[i, j] = sum[k](x[i, k] * w[k, j])
    y[i, j] = max(z[i, j] + b[j], 0)
)",
               {{"N", 256}});
  EXPECT_FALSE(buffers_of(optimised.program).contains("z"));
}

TEST(Expert, KeepsOneRowOfASoftmax) {
  for (const std::int64_t length : {10, 1000}) {
    const Program program = optimise(kSoftmax, {{"N", 50000}, {"M", length}}).program;
    const Buffers buffers = buffers_of(program);
    EXPECT_EQ(buffers.at("e").shape, std::vector<Index>{length});
    EXPECT_TRUE(buffers.at("top").shape.empty());
  }
}

TEST(Expert, StreamsAndPrefetchesOnlyPastTheCaches) {
  const Optimised large = optimise(kSoftmax, {{"N", 50000}, {"M", 1024}});
  EXPECT_EQ(count_moves(large, "stream"), 1);
  EXPECT_EQ(count_moves(large, "prefetch"), 1);
  const Optimised small = optimise(kSoftmax, {{"N", 50}, {"M", 1024}});
  EXPECT_EQ(count_moves(small, "stream") + count_moves(small, "prefetch"), 0);
}

constexpr const char* kAttention =
    R"(kernel f(q: f32[T, D], k: f32[T, D], v: f32[T, D]) -> y: f32[T, D]:
    s[i, j] = sum[d](q[i, d] * k[j, d]) if j <= i else -inf
    top[i] = max[j](s[i, j])
    e[i, j] = exp(s[i, j] - top[i])
    y[i, d] = sum[j](e[i, j] * v[j, d]) / sum[j](e[i, j])
)";

TEST(Expert, NeverStoresARowOfAttentionsScores) {
  const Program program = optimise(kAttention, {{"T", 4000}, {"D", 64}}).program;
  for (const auto& [name, buffer] : buffers_of(program)) {
    if (!program.parameter(name)) {
      EXPECT_THAT(buffer.shape, Not(testing::Contains(Index(4000)))) << name;
    }
  }
}

TEST(Expert, SkipsWhatACausalMaskHides) {
  const Program program = fix_sizes(read_program(kAttention), {{"T", 400}, {"D", 64}});
  const Plan plan = play_expert(program, machine(), {}, {{"online top", "no"}});
  EXPECT_EQ(count_moves(plan, "mask"), 2);
  EXPECT_LT(buffers_of(plan.program).at("s").shape.front(), Index(400));
}

TEST(Expert, SumsColumnsAcrossLanes) {
  const std::string text = text_of(R"(kernel f(x: f32[N, M]) -> y: f32[M]:
    y[j] = sum[i](x[i, j])
)",
                                   {{"N", 2000}, {"M", 3000}});
  EXPECT_THAT(text, ContainsRegex("for y.j_?[0-9]* in 0..3000 vector"));
  EXPECT_THAT(text, Not(ContainsRegex("for y.i[^\n]*vector")));
}

TEST(Expert, TransposesInRegisters) {
  const std::string text = text_of(R"(kernel f(x: f32[N, M]) -> y: f32[M, N]:
    y[j, i] = x[i, j]
)",
                                   {{"N", 1000}, {"M", 700}});
  EXPECT_THAT(text, HasSubstr("interleave(16)"));
  EXPECT_THAT(text, HasSubstr("vector(16)"));
}

TEST(Expert, StoresTheBorderOfAPaddedWindow) {
  const Optimised optimised = optimise(R"(kernel f(x: f32[N], w: f32[5]) -> y: f32[N]:
    y[i] = sum[r]((x[i + r - 2] if 0 <= i + r - 2 < N else 0) * w[r])
)",
                                       {{"N", 1000}});
  EXPECT_EQ(count_moves(optimised, "border"), 1);
}

TEST(Expert, RunsARecurrenceAlongMemory) {
  const std::string text = text_of(R"(kernel f(inout x: f32[N, N]):
    for j in 1..N:
        x[i, j] += x[i, j - 1]
)",
                                   {{"N", 2000}});
  EXPECT_LT(text.find("for x.i"), text.find("for j"));
}

TEST(Expert, UsesThreadsOnlyForEnoughWork) {
  EXPECT_THAT(text_of(kSoftmax, {{"N", 4000}, {"M", 512}}, machine(4)), HasSubstr("parallel"));
  EXPECT_THAT(text_of(kSoftmax, {{"N", 4}, {"M", 64}}, machine(4)), Not(HasSubstr("parallel")));
  EXPECT_THAT(text_of(kSoftmax, {{"N", 4000}, {"M", 512}}), Not(HasSubstr("parallel")));
}

TEST(Expert, SharesOneLongSumAmongThreads) {
  const Optimised optimised =
      optimise("kernel f(x: f32[N]) -> y: f32:\n    y = sum[i](x[i])\n", {}, machine(4));
  EXPECT_EQ(count_moves(optimised, "split_reduction"), 1);
  EXPECT_EQ(count_moves(optimised, "parallel"), 1);
}

TEST(Expert, LeavesAMarkedProgramAlone) {
  const Program once = optimise(kSoftmax, {{"M", 100}}).program;
  EXPECT_TRUE(play_expert(once, machine()).schedule.empty());
}

TEST(Expert, DoesNotGoByNames) {
  const Sizes sizes{{"M", 300}, {"K", 5000}, {"N", 200}};
  const Optimised renamed = optimise(R"(kernel g(p: f32[M, K], q: f32[K, N]) -> r: f32[M, N]:
    r[z, y] = sum[x](p[z, x] * q[x, y])
)",
                                     sizes);
  EXPECT_TRUE(std::ranges::equal(optimise(kMatmul, sizes).schedule, renamed.schedule, {},
                                 &Move::kind, &Move::kind));
}

}  // namespace
}  // namespace dojo
