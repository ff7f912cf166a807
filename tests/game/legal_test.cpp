#include "core/moves/legal.h"

#include <gmock/gmock.h>

#include <random>

#include "core/analysis/marks.h"
#include "core/analysis/safety.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "frontend/notation/read.h"
#include "support/files.h"
#include "tune/expert/expert.h"

namespace dojo {
namespace {

using testing::Contains;
using testing::IsSupersetOf;
using testing::Not;

Names listed_moves(const Program& program) {
  Names texts;
  for (const Move& move : legal_moves(program)) {
    EXPECT_TRUE(texts.insert(to_text(move)).second) << to_text(move) << " is listed twice";
  }
  return texts;
}

Program suite_kernel(const std::string& name) {
  return read_program(read_file(DOJO_SOURCE_DIR "/bench/suite/" + name + ".dojo"));
}

/// play() proves again only what a move may have broken. This proves everything.
void expect_sound(const Program& program, const Move& move) {
  const Played played = play(program, move);
  EXPECT_NE(played.program, program) << to_text(move);
  EXPECT_NO_THROW(verify_marks(played.program)) << to_text(move);
  if (move.kind != "stage") return;
  EXPECT_EQ(unwritten_read(played.program, {played.names.begin(), played.names.end()}),
            std::nullopt);
}

TEST(LegalMoves, LeaveOutWhatIsRefusedOrIdle) {
  const Names moves = listed_moves(read_program(R"(
kernel k(inout a: f32[N, 5]):
    for i in 1..N:
        for j in 0..5 unroll(2):
            a[i, j] = a[i - 1, j]
)"));
  EXPECT_THAT(moves, IsSupersetOf({"parallel j", "split i 64", "split j 4", "unroll i 6",
                                   "unroll j 1", "unroll j 5"}));
  for (const char* move : {"parallel i", "vectorise i 4", "vectorise j 4", "unroll j 2",
                           "unroll j 6", "unroll i 1", "split j 16"}) {
    EXPECT_THAT(moves, Not(Contains(move)));
  }
}

TEST(LegalMoves, OfScheduledKernelsCanAllBePlayed) {
  for (const char* name : {"matmul", "softmax", "conv"}) {
    const Program program = play_expert(suite_kernel(name), target_named("avx2")).program;
    const std::vector<Move> moves = legal_moves(program);
    EXPECT_GT(moves.size(), 50U);
    for (const Move& move : moves) {
      expect_sound(program, move);
    }
  }
}

TEST(LegalMoves, StaySoundThroughRandomGames) {
  std::mt19937 random(1);
  for (const char* name : {"matmul", "layernorm", "softmax"}) {
    Program program = open_all(suite_kernel(name));
    for (int turn = 0; turn < 20; ++turn) {
      const std::vector<Move> moves = legal_moves(program);
      const Move& move = moves[random() % moves.size()];
      expect_sound(program, move);
      program = play(program, move).program;
    }
  }
}

TEST(LegalMoves, RespectTheMarksAroundAndInside) {
  const Names moves = listed_moves(read_program(R"(
kernel k(x: f32[N, N, N]) -> y: f32[N, N, N]:
    for i in 0..N:
        for j in 0..N parallel:
            for k in 0..N vector(8):
                y[i, j, k] = x[i, j, k]
)"));
  EXPECT_THAT(moves, IsSupersetOf({"unroll i 2", "interleave j 2", "vectorise k 16"}));
  for (const char* move : {"parallel i", "interleave i 2", "vectorise j 4", "parallel k"}) {
    EXPECT_THAT(moves, Not(Contains(move)));
  }
}

}  // namespace
}  // namespace dojo
