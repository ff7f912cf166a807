// How often the expert goes through a large array, and that the results stay right.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "backend/run/check.h"
#include "core/analysis/uses.h"
#include "core/ir/print.h"
#include "frontend/notation/read.h"
#include "tune/expert/expert.h"
#include "tune/expert/repairs.h"

namespace dojo {
namespace {

/// Its caches are small, so that small arrays count as large.
Target host_with_small_caches() {
  Target target = target_named("host");
  target.l2_bytes = 64 << 10;
  target.l3_bytes = 128 << 10;
  target.threads = 2;
  return target;
}

Program checked_schedule(const std::string& source) {
  const Target target = host_with_small_caches();
  const Program program = read_program(source);
  Program optimised = play_expert(program, target).program;
  EXPECT_GT(check_program(program, optimised, target, {.effort = 0.2}).compared, 0);
  return optimised;
}

/// The statements at the top that use the array when no NaN turns up.
Block passes_over(const std::string& array, const Program& program) {
  Block passes = program.body;
  std::erase_if(passes, [&](const Stmt& stmt) {
    return std::ranges::all_of(uses_of(array, {stmt}), expert::is_in_repair);
  });
  return passes;
}

void expect_one_threaded_pass(const std::string& array, const Program& program) {
  const Block passes = passes_over(array, program);
  ASSERT_EQ(passes.size(), 1) << to_text(program);
  EXPECT_THAT(to_text(Program{.body = passes}), testing::HasSubstr("parallel"));
}

TEST(ExpertPasses, SumsRowsAndColumnsInOne) {
  for (const std::string type : {"f32", "f64"}) {
    expect_one_threaded_pass(
        "a", checked_schedule(fmt::format(
                 "kernel f(a: {0}[1003, 701], x: {0}[701]) -> (y: {0}[701], top: {0}):\n"
                 "    t[i] = sum[k](a[i, k] * x[k])\n"
                 "    y[k] = sum[i](t[i] * a[i, k])\n"
                 "    top = max[i, k](a[i, k])\n",
                 type)));
  }
}

TEST(ExpertPasses, KeepsApartAPassThatNeedsAllOfAnother) {
  const Program program = checked_schedule(R"(kernel f(a: f64[1003, 701]) -> y: f64[1003]:
    t[k] = sum[i](a[i, k])
    y[i] = sum[k](a[i, k] * t[k])
)");
  EXPECT_EQ(passes_over("a", program).size(), 2);
}

TEST(ExpertPasses, WritesAnUpdatedResultOnce) {
  expect_one_threaded_pass("y", checked_schedule(R"(
kernel f(u: f32[1003], v: f32[701]) -> (y: f32[1003, 701], s: f32):
    t[i, j] = u[i] * v[j]
    s = sum[i](u[i])
    t[i, j] += s * v[j]
    y[i, j] = t[i, j]
)"));
}

TEST(ExpertPasses, ReadsALargeMatrixOnceForAFewRows) {
  const Program program = checked_schedule(R"(
kernel f(x: f32[8, 1000], w: f32[900, 1000]) -> (y: f32[8, 900], z: f32[8, 900]):
    y[i, j] = sum[k](x[i, k] * w[j, k])
    z[i, j] = y[i, j] * 2
)");
  for (const Use& use : uses_of("w", program.body)) {
    const Range& outermost = use.ranges.front();
    EXPECT_TRUE(depends_on(use.access, outermost.name) || outermost.extent() == 1)
        << to_text(program);
  }
}

TEST(ExpertPasses, ComputesHalfOfASymmetricProduct) {
  const Program program = checked_schedule(R"(kernel f(a: f64[130, 211]) -> c: f64[211, 211]:
    c[i, j] = sum[k](a[k, i] * a[k, j]) / 129
)");
  EXPECT_THAT(to_text(program), testing::HasSubstr("c.mirror"));
}

/// The innermost sums that usually run test nothing, and step evenly through their operands.
void expect_plain_terms(const std::string& source) {
  const Program program = checked_schedule(source);
  const Buffers buffers = buffers_of(program);
  int reads = 0;
  for (const Use& use : uses_in(program.body)) {
    const auto* statement = use.stmt.as<Assign>();
    if (!statement || !statement->accumulate || use.writes || expert::is_in_repair(use)) continue;
    ++reads;
    EXPECT_TRUE(use.guards.empty()) << to_text(program);
    const Index offset = flat_offset(use.access.subscripts, buffers.at(use.access.buffer).shape);
    for (const Range& range : use.ranges) {
      EXPECT_TRUE(stride_of(offset, range.name)) << range.name << " in " << to_text(program);
    }
  }
  EXPECT_GT(reads, 0);
}

TEST(ExpertConvolutions, TestNoBorderAtEachProduct) {
  expect_plain_terms(R"(kernel f(x: f32[9, 21, 23], w: f32[20, 9, 3, 3]) -> y: f32[20, 21, 23]:
    t[o, p, q] = sum[c, r, s](x[c, p + r - 1, q + s - 1] * w[o, c, r, s]
        if 0 <= p + r - 1 < 21 and 0 <= q + s - 1 < 23 else 0) for p in 0..21, q in 0..23
    y[o, p, q] = max(t[o, p, q], 0)
)");
}

TEST(ExpertConvolutions, TakeATransposedOneInPhases) {
  expect_plain_terms(R"(kernel f(x: f32[9, 50], w: f32[9, 20, 4]) -> y: f32[20, 100]:
    t[o, p] = sum[c, r]((x[c, (p + 1 - r) // 2]
        if (p + 1 - r) % 2 == 0 and 0 <= (p + 1 - r) // 2 < 50 else 0) * w[c, o, r]) for p in 0..100
    y[o, p] = t[o, p] * tanh(t[o, p])
)");
}

TEST(ExpertConvolutions, GiveGroupsALoopOfTheirOwn) {
  expect_plain_terms(R"(kernel f(x: f32[52, 20], w: f32[96, 3, 5]) -> y: f32[50, 96]:
    y[p, o] = sum[r, c](x[p + r, o // 24 * 5 + c] * w[o, r, c])
)");
}

}  // namespace
}  // namespace dojo
