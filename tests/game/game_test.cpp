#include "driver/tune/game.h"

#include <gmock/gmock.h>

#include <cmath>

#include "core/analysis/marks.h"
#include "core/ir/print.h"
#include "support/files.h"
#include "support/scoped_variable.h"
#include "tune/expert/expert.h"
#include "tune/game/handover.h"

namespace dojo {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kScale = R"(
kernel scale(x: f32[N, M]) -> y: f32[N, M]:
    y[i, j] = 2 * x[i, j]
)";

Game game_after(
    const std::string& moves, const std::string& kernel = kScale,
    std::function<void()> poll = [] {}) {
  const Options options{.sizes = {{"N", 20}}, .typical = {{"M", 100}}, .threads = 1};
  Game game = start_game({kernel}, build_options(options), std::move(poll));
  play_schedule(game, {moves});
  return game;
}

/// A C compiler that first runs some shell text.
class WrappedCompiler {
 public:
  explicit WrappedCompiler(const std::string& text) {
    StagedFiles files;
    files.add(directory_.path() / "cc", {"#!/bin/sh\n", text, "\nexec cc \"$@\"\n"}, true);
    files.commit();
  }

 private:
  TemporaryDirectory directory_;
  ScopedVariable variable_{"CC", (directory_.path() / "cc").c_str()};
};

TEST(Game, UndoesOneChangeAtATimeWithoutTiming) {
  Game game = game_after("open y\nsplit y.j 8");
  const Program split = game.program();
  const std::vector<Move> moves = game.moves();
  ASSERT_TRUE(game.hand_over());
  EXPECT_NE(game.moves(), moves);
  ASSERT_TRUE(game.undo());
  EXPECT_EQ(game.program(), split);
  EXPECT_EQ(game.moves(), moves);
  EXPECT_TRUE(game.undo() && game.undo());
  EXPECT_FALSE(game.undo());
  EXPECT_EQ(game.program(), game.setup().source);
  EXPECT_EQ(game.programs_measured(), 0U);
}

TEST(Game, DropsAnEarlierMoveUnlessALaterOneNeedsIt) {
  Game game = game_after("open y\nunroll y.i 2\nsplit y.j 8\nvectorise y.j.inner 8");
  EXPECT_THAT(
      [&] { game.drop(2); },
      ThrowsMessage<Refusal>(HasSubstr(
          "without 'split y.j 8', the later move 'vectorise y.j.inner 8' would be refused")));
  EXPECT_THROW(game.drop(4), Refusal);
  game.drop(1);
  EXPECT_EQ(game.program(), game_after("open y\nsplit y.j 8\nvectorise y.j.inner 8").program());
  game.undo();
  EXPECT_EQ(game.schedule().size(), 4U);
}

TEST(Game, RewardsAddUpAndEachProgramIsTimedOnce) {
  Game game = game_after("");
  EXPECT_EQ(game.step(parse_move("open y")), 0);
  const double first = game.step(parse_move("vectorise y.j 16"));
  const double second = game.step(parse_move("unroll y.i 2"));
  EXPECT_NEAR(first + second, std::log2(game.source_seconds() / game.seconds()), 1e-9);
  EXPECT_NEAR(game.step(parse_move("unroll y.i 1")), -second, 1e-9);
  game.reset();
  game.play(parse_move("open"));
  EXPECT_EQ(game.step(parse_move("vectorise y.j 16")), first);
  EXPECT_EQ(game.programs_measured(), 3U);
}

TEST(Game, SurvivesCodeThatIsWrongOrCrashes) {
  Game game = game_after("open y");
  game.seconds();
  const auto expect_untimed = [&](const std::string& edit, const char* move, const char* cause) {
    const WrappedCompiler compiler("[ -f kernel.c ] && sed -i '" + edit + "' kernel.c");
    EXPECT_THAT([&] { game.step(parse_move(move)); }, ThrowsMessage<Untimed>(HasSubstr(cause)));
    EXPECT_EQ(game.schedule().size(), 1U);
  };
  expect_untimed(R"(s/2\.0*f/3.0f/)", "unroll y.i 2", "check failed");
  expect_untimed(R"(s/2\.0*f/(*(volatile float *)8)/)", "unroll y.i 3", "crashes");
  expect_untimed("1i#error no", "unroll y.i 4", "the C compiler");
  EXPECT_TRUE(std::isfinite(game.step(parse_move("unroll y.i 5"))));
}

TEST(Game, AnInterruptionEndsAHangAndIsNotRemembered) {
  int polls_left = 3;
  Game game = game_after("", kScale, [&] {
    if (--polls_left == 0) throw std::domain_error("stop");
  });
  {
    const WrappedCompiler compiler("sleep 1000");
    EXPECT_THROW(game.seconds(), std::domain_error);
  }
  EXPECT_GT(game.seconds(), 0);
}

TEST(Game, TheExpertPlaysItsOwnScheduleFromTheSource) {
  Game game = game_after("");
  game.hand_over();
  const GameSetup& setup = game.setup();
  EXPECT_EQ(game.schedule(), play_expert(setup.source, setup.target, setup.typical).schedule);
}

TEST(Game, TheExpertGoesOnFromMarks) {
  Game game = game_after("open y\nsplit y.i 4\nunroll y.i.outer 2");
  const Optimised continued = continued_by_expert({game.program(), game.schedule()}, game.setup());
  EXPECT_THAT(to_text(continued.program),
              testing::AllOf(HasSubstr("unroll(2)"), HasSubstr("vector(")));

  const double before = game.seconds();
  game.hand_over();
  EXPECT_LE(game.seconds(), before);
  EXPECT_EQ(replay(game.setup().source, game.schedule()), game.program());
}

TEST(Game, AHintLeadsToTheTimeThatItPromises) {
  Game game = game_after("", R"(
kernel smooth(x: f32[N, M]) -> y: f32[N, M]:
    y[i, j] = tanh(exp(x[i, j]))
)");
  const double before = game.seconds();
  const std::optional<Hint> hint = game.hint();
  ASSERT_TRUE(hint);
  for (const Move& move : hint->moves) {
    EXPECT_EQ(game.hint()->moves.front(), move);
    game.play(move);
  }
  EXPECT_EQ(game.seconds(), hint->seconds);
  EXPECT_LT(hint->seconds, before);
}

}  // namespace
}  // namespace dojo
