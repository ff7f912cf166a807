#include "core/analysis/dependence.h"

#include <gtest/gtest.h>

#include "core/analysis/marks.h"
#include "frontend/notation/read.h"

namespace dojo {
namespace {

Program kernel_with(const std::string& body) {
  return read_program(
      "kernel k(at: i32[N], inout to: i32[N], inout s: f32, inout a: f32[4 * N + 4],\n"
      "         inout b: f32[N * M], inout c: f32[N, M]):\n    " +
          body + "\n",
      "k.dojo");
}

const Loop& loop_at(const Program& program, std::size_t position) {
  return *program.body.at(position).as<Loop>();
}

Conflict carried(const std::string& loop) {
  const Program program = kernel_with(loop);
  return carried_conflict({program, Facts(program)}, loop_at(program, 0));
}

Conflict in_lanes(const std::string& loop) {
  const Program program = kernel_with(loop);
  return vector_conflict({program, Facts(program)}, loop_at(program, 0));
}

TEST(Dependence, NoneBetweenIterationsThatKeepApart) {
  for (const char* loop : {
           "for i in 0..N: a[i] += 1",
           "for i in 0..N: a[2 * i] = a[2 * i + 3]",
           "for i in 0..N step 2: a[i] = a[i + 1]",
           "for i in 0..N: a[i] = a[i + N]",
           "for i in 0..N: a[4 * i + j] = 0 for j in 0..4",
           "for i in 0..N: b[i * M + j] = 0 for j in 0..M",
           "for i in 0..N: c[i, at[i]] = 0",
           "for i in 0..N: a[i + i64(at[0])] = 0",
           "for i in 0..N:\n        if i == 3: a[0] = 1",
           "for i in 0..N:\n        t = a[i]\n        a[i] = t * t",
       }) {
    EXPECT_EQ(carried(loop), std::nullopt) << loop;
  }
}

TEST(Dependence, FoundWhereIterationsMayMeet) {
  for (const char* loop : {
           "for i in 0..N: a[i] = a[i + 1]",
           "for i in N..0 step -1: a[i] = a[i - 1]",
           "for i in 0..N: a[i // 2] = i",
           "for i in 0..N: a[4 * i + j] = i for j in 0..5",
           "for i in 0..N: a[i * (M % 2)] = i",
           "for i in 0..N: a[at[i]] = i",
           "for i in 0..N: to[i + i64(to[0])] = i",
           "for i in 0..N:\n        t = i64(at[i])\n        a[i + t] = i",
           "for i in 0..N:\n        if at[i] == 3: a[0] = i",
           "for i in 0..N: s += 1",
       }) {
    EXPECT_NE(carried(loop), std::nullopt) << loop;
  }
}

TEST(Dependence, IsExplainedByAnExample) {
  EXPECT_EQ(carried("for i in 0..2: a[i + 1] = a[i]"),
            "iteration i=1 reads a[1], which iteration i=0 writes (k.dojo:3)");
}

TEST(Dependence, LanesMayMeetOnlyInOneKindOfReduction) {
  EXPECT_EQ(in_lanes("for i in 0..N: s += a[i]"), std::nullopt);
  EXPECT_EQ(in_lanes("for i in 0..N: a[at[0]] max= i"), std::nullopt);
  EXPECT_NE(in_lanes("for i in 0..N: a[i // 2] += 1"), std::nullopt);
  EXPECT_NE(in_lanes("for i in 0..N: s += a[i]; s *= 2"), std::nullopt);
  EXPECT_NE(in_lanes("for i in 0..N: s += 1; a[i] = s"), std::nullopt);
  EXPECT_NE(in_lanes("for i in 0..N:\n        if i == 3: s = 1"), std::nullopt);
}

TEST(Dependence, BetweenBlocks) {
  const auto conflict = [](const std::string& statements) {
    const Program program = kernel_with(statements);
    return order_conflict({program, Facts(program)}, {program.body[0]}, {program.body[1]});
  };
  EXPECT_EQ(conflict("a[i] = 0 for i in 0..N; a[i] = 1 for i in N..2 * N"), std::nullopt);
  EXPECT_NE(conflict("a[i] = 0 for i in 0..N + 1; a[i] = 1 for i in N..2 * N"), std::nullopt);
  EXPECT_EQ(conflict("s += 1; s += 2"), std::nullopt);
  EXPECT_NE(conflict("s += 1; s += 2\n    strict"), std::nullopt);
}

}  // namespace
}  // namespace dojo
