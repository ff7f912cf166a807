// Each kernel holds several loops, since starting the C compiler is what takes the time.
#include <gmock/gmock.h>

#include "lower/compiled.h"

namespace dojo::lower_test {
namespace {

const std::string kEachMark = R"(
kernel k(x: f32[N], inout y: f32[8, N]):
    for a in 0..N vector(3): y[0, a] = x[a] + a
    for b in 0..N vector(32): y[1, b] = x[b] * x[b] - 1
    for c in 2..N - 2 vector(20): y[2, c] += x[c - 2] - x[c + 2]
    for d in 0..N interleave(6): y[3, d] = x[d]
    for e in 3..N - 1 interleave(2): y[4, e] = x[e + 1]
    for f in 1..N unroll(4): y[5, f] += y[5, f - 1]
    for g in 0..N parallel vector(16): y[6, g] = x[N - 1 - g]
    for h in 0..N parallel interleave(3): y[7, h] = -x[h]
)";

TEST(Marks, EachAtOpenSizes) { EXPECT_TRUE(agrees_when_open(kEachMark)); }

TEST(Marks, EachAtFixedSizes) {
  for (const int size : {1, 7, 53}) {
    EXPECT_TRUE(agrees_when_fixed(kEachMark, {{"N", size}}));
  }
}

TEST(Marks, EachWithEnoughWorkForThreads) {
  const Program program = scheduled(kEachMark);
  EXPECT_TRUE(agrees(compiled(program), program, {{{"N", 70'001}}}));
}

TEST(Marks, ARegisterTile) {
  const std::string matmul = R"(
kernel k(a: f32[M, 5], b: f32[5, N]) -> c: f32[M, N]:
    c[i, j] = sum[r](a[i, r] * b[r, j])
)";
  const std::vector<std::string> moves{"interchange c.i",        "split c.j 32",
                                       "interchange c.j.inner",  "pack c.sum_2 c.i c.r c.j.inner",
                                       "vectorise c.j.inner 32", "interleave c.i 4",
                                       "unroll c.r 2",           "parallel c.j.outer"};
  EXPECT_TRUE(agrees_when_open(matmul, moves));
  EXPECT_TRUE(agrees_when_fixed(matmul, {{"M", 7}, {"N", 83}}, moves));
}

TEST(Tails, Nested) {
  const std::string copy = "kernel k(x: f32[N]) -> y: f32[N]:\n    for i in 0..N: y[i] = x[i]\n";
  const std::vector<std::string> moves{"split i 2", "split i.inner 4", "interchange i.inner.outer",
                                       "unroll i.inner.inner 4", "interleave i.outer 3"};
  EXPECT_TRUE(agrees_when_open(copy, moves));
  EXPECT_TRUE(agrees_when_fixed(copy, {{"N", 16}}, moves));
}

TEST(Lanes, SubscriptsOfEveryShape) {
  EXPECT_TRUE(agrees_when_open(R"(
kernel k(x: f32[N], four: f32[4], inout y: f32[5, N], inout a: f32[N]):
    for i in 0..N vector(16):
        y[0, i] = four[(i - 1) % 4]
        y[1, i] = x[i // 2] + x[min(i + 1, N - 1)]
        y[2, N - 1 - i] = x[i - 1] if i > 0 else x[N - 1]
        y[3, i] = x[2 * i] if 2 * i < N else (i - 5) // 3
        y[4, i] = x[N - 2] if i == 1 else 0
    a[n] = a[N - 1 - n]
)",
                               {"vectorise a.new.n 16", "vectorise a.n 16"}));
}

TEST(Lanes, NanSurvivesInBodyAndTail) {
  EXPECT_TRUE(agrees_when_open(R"(
kernel k(wild: f32[N, M]) -> (y: f32[3, N, M], top: f32[N]):
    for i in 0..N:
        for j in 0..M vector(16):
            y[0, i, j] = max(wild[i, j], 1)
            y[1, i, j] = min(1, wild[i, j])
            y[2, i, j] = tanh(wild[i, j])
    top[n] = max[m](wild[n, m])
)",
                               {"vectorise top.m 16"}));
}

TEST(Lanes, ReductionsIgnoreIdleLanes) {
  EXPECT_TRUE(agrees_when_open(R"(
kernel k(x: f32[N], q: i8[N], inout total: f32, inout wide: f64, inout low: i32, inout y: f32[2]):
    for i in 0..N vector(24):
        total += x[i] + 1
        wide += f64(x[i])
        low min= q[i] + 1
        y[0] max= -5 - abs(x[i])
        if x[i] > 3:
            y[1] *= 2
)"));
}

TEST(Lanes, NarrowTypesRoundAndWrapAtEachStore) {
  EXPECT_TRUE(agrees_when_open(R"(
kernel k(q: u8[N], h: f16[N], flag: bool[N]) -> (y: i16[N], z: bf16[N], same: bool[N]):
    for i in 0..N vector(16):
        t: i8 = q[i] * 100
        y[i] = t * 300
        z[i] = h[i] * 1.37 if flag[i] else h[i]
        same[i] = flag[i] and q[i] > 1
)"));
}

TEST(Lanes, HaveTheirOwnTemporariesAndBranches) {
  EXPECT_TRUE(agrees_when_open(R"(
kernel k(x: f32[N, 3], at: i32[N], inout y: f32[N]):
    for i in 0..N:
        t: f32[4] = 1
        if x[i, 0] > 0:
            for j in 0..3:
                t[j] = x[i, j]
        elif i % 2 == 0:
            t[at[i]] = 7
        y[i] += t[at[i]] + t[0]
)",
                               {"vectorise i 20"}));
}

TEST(Lanes, RunInnerLoopsAndSharedReadsOnlyWhereOneIsLive) {
  EXPECT_TRUE(agrees_when_open(R"(
kernel k(x: f32[N], w: f32[M], ends: i32[2], inout y: f32[N], inout total: f32[3]):
    for i in 0..N vector(32):
        if i < M:
            y[i] += w[M - 1]
            for j in ends[0]..ends[1]:
                total[j] += x[i]
        else:
            y[i] = w[i - N + M] if i - N + M >= 0 else -1
    for n in i64(ends[0])..N - i64(ends[1]) vector(8):
        y[n] *= 2
)"));
}

TEST(Lanes, LearnNothingFromATestThatNoLaneNeeded) {
  EXPECT_TRUE(agrees_when_open(R"(
kernel k(w: f32[M], v: f32[K], inout y: f32[2, 9]):
    for i in 0..9 vector(16):
        if i < M:
            if K == 0 or w[M - 1] > 0:
                y[0, i] = 1
            else:
                y[0, i] = v[0]
            y[1, i] = i if K == 0 or w[M - 1] > 0 else v[K - 1]
)"));
}

TEST(Lanes, HoldInterleavedAndUnrolledLoops) {
  EXPECT_TRUE(agrees_when_open(R"(
kernel k(x: f32[N, M], inout y: f32[N, M], inout z: f64[N]):
    for i in 0..N vector(16):
        for j in 0..M interleave(5):
            t = x[i, j] * 2
            y[i, j] = t
        for m in 1..M unroll(4):
            y[i, m] = y[i, m - 1] + x[i, m]
            z[i] += f64(y[i, m])
)"));
}

TEST(Parallel, GivesEachThreadItsOwnTemporaries) {
  const Program program = scheduled(R"(
kernel k(x: f32[N, M]) -> y: f32[N, M]:
    for i in 0..N parallel interleave(2):
        t[j] = x[i, j] * 2
        y[i, j] = t[M - 1 - j]
)");
  EXPECT_TRUE(agrees(compiled(program), program, {{{"N", 41}, {"M", 1003}}, {{"N", 3}, {"M", 0}}}));
}

const std::string kRagged = R"(
kernel k(x: f32[N, N], ends: i32[N], inout y: f32[3, N], inout z: f32[N, N]):
    for a in 0..N interleave(4):
        s: f32 = 0
        for b in 0..a + 1 vector(16):
            s += x[a, b] + 1
            z[a, b] = x[b, a]
        y[0, a] = s
    for c in 0..N interleave(3):
        for d in c..min(c + 2, N):
            y[1, c] = y[1, c] * 2 + x[c, d]
    for e in 0..N interleave(2):
        for f in 1..min(ends[e], N) unroll(2):
            y[2, e] += x[e, f]
)";

TEST(Interleave, RaggedInnerLoops) {
  EXPECT_TRUE(agrees_when_open(kRagged));
  EXPECT_TRUE(agrees_when_fixed(kRagged, {{"N", 19}}));
}

TEST(Interleave, TheRowsOfATriangularTile) {
  EXPECT_TRUE(agrees_when_open(R"(
kernel k(a: f32[N, 3], inout s: f32[N, N]):
    s[i, j] = sum[r](a[i, r] * a[j, r]) for i, j in 0..i + 1
)",
                               {"split s.j 16", "vectorise s.j.inner 16", "interleave s.i 4"}));
}

const std::string kTransposes = R"(
kernel k(x: f32[N, M], d: f64[N, M]) -> (y: f32[M, N], z: f64[M, N]):
    for a in 0..M interleave(8):
        for b in 0..N vector(16):
            y[a, b] = x[b, a]
    for i in 0..N interleave(4):
        for j in 0..M vector(8):
            z[j, i] = d[i, j] + 1
)";

TEST(Interleave, TransposesInRegistersWithTails) {
  EXPECT_TRUE(agrees_when_open(kTransposes));
  EXPECT_TRUE(agrees_when_fixed(kTransposes, {{"N", 21}, {"M", 13}}));
}

TEST(Stream, StartsAtAnyAlignment) {
  const Program program = scheduled(R"(
kernel k(x: f32[N]) -> (y: f32[3, N], z: f16[N]):
    for i in 0..3 parallel:
        for j in 0..N vector(32):
            prefetch x[j + 4096]
            stream y[i, j] = x[j] + i
    for n in 0..N vector(16):
        stream z[n] = x[n]
)");
  EXPECT_TRUE(
      agrees(compiled(program), program, trial::size_grid(program, {0, 5, 31, 64, 101, 259})));
}

class CheckedLanes : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    library_.emplace(compiled(scheduled(R"(
kernel k(x: f32[4], from: i32[N], to: i64[N], live: bool[N], inout y: f32[N, 4]):
    for i in 0..N vector(16):
        if live[i]:
            y[i, to[i]] = x[from[i]]
)")));
  }

  /// What a call says when one subscript of 19 is `value`; empty if it succeeds.
  static std::string outcome(const char* array, int position, std::int64_t value, bool is_live) {
    const Arguments arguments =
        fenced(trial::arguments_for(library_->program(), {{"N", 19}}), Edge::End);
    arguments.arrays.at(array).set_integer(position, value);
    arguments.arrays.at("live").set_integer(position, is_live ? 1 : 0);
    const int code = library_->call(arguments);
    return code == 0 ? "" : library_->error_string(code);
  }

  static inline std::optional<Library> library_;
};

TEST_F(CheckedLanes, GatherAndScatter) {
  const Program& program = library_->program();
  EXPECT_TRUE(agrees(*library_, program, trial::size_grid(program, {0, 1, 15, 16, 19})));
}

TEST_F(CheckedLanes, ABadSubscriptIsAnErrorOnlyInALaneThatRuns) {
  for (const int position : {2, 18}) {
    for (const std::int64_t value : {-1, 4, 2'000'000'000}) {
      EXPECT_THAT(outcome("from", position, value, true), testing::ContainsRegex("\\bx\\b"));
      EXPECT_THAT(outcome("to", position, value, true), testing::ContainsRegex("\\by\\b"));
      EXPECT_EQ(outcome("from", position, value, false), "");
      EXPECT_EQ(outcome("to", position, value, false), "");
    }
  }
  EXPECT_NE(outcome("to", 2, std::int64_t{1} << 32, true), "");
}

}  // namespace
}  // namespace dojo::lower_test
