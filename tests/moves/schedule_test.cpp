// Moves as text, the moves on offer, and what holds after any schedule.
#include <random>
#include <sstream>

#include "core/analysis/uses.h"
#include "core/ir/print.h"
#include "core/moves/kinds.h"
#include "core/moves/sums.h"
#include "frontend/notation/read.h"
#include "moves/playing.h"
#include "support/expect_error.h"
#include "support/files.h"

namespace dojo::moves_test {
namespace {

const std::string kWholeCopy = "kernel k(x: f32[N]) -> y: f32[N]:\n    y[i] = x[i]\n";

TEST(Moves, ReadBackFromTheirText) {
  EXPECT_EQ(parse_move("  split\tc.i  6 "), (Move{"split", {"c.i", "6"}}));
  EXPECT_EQ(to_text(Move{"split", {"c.i", "6"}}), "split c.i 6");
  EXPECT_EQ(to_text(parse_move("open")), "open");
  EXPECT_THAT([] { parse_move(" "); }, FailsWith("a move cannot be empty"));
}

TEST(Moves, MalformedOnesAreRefused) {
  EXPECT_THAT(refusal(kWholeCopy, {"tile y"}),
              HasSubstr("there is no move tile; the moves are absorb, alias"));
  EXPECT_THAT(refusal(kWholeCopy, {"open", "split y.i"}), HasSubstr("an argument is missing"));
  EXPECT_THAT(refusal(kWholeCopy, {"open", "split y.i 2 2"}), HasSubstr("it takes LOOP SIZE"));
  for (const std::string size : {"2.5", "-1", "four", "99999999999999999999"}) {
    EXPECT_THAT(refusal(kWholeCopy, {"open", "split y.i " + size}),
                HasSubstr("is not a whole number"));
  }
}

TEST(Moves, ReportTheNamesThatTheyIntroduce) {
  const Played opened = play(read_program(kWholeCopy), parse_move("open y"));
  EXPECT_EQ(opened.names, Lines{"y.i"});
  EXPECT_EQ(play(opened.program, parse_move("split y.i 4")).names,
            (Lines{"y.i.outer", "y.i.inner"}));
}

TEST(Moves, ReplayChecksEachAgain) {
  const Schedule schedule = schedule_of({"parallel i"});
  const std::string head = "kernel k(inout y: f32[N]):\n    for i in 1..N: y[i] = ";
  EXPECT_THAT(to_text(replay(read_program(head + "0"), schedule)), HasSubstr("parallel"));
  EXPECT_THROW(replay(read_program(head + "y[i - 1]"), schedule), Refusal);
}

TEST(Candidates, EachIsRefusedOrKeepsTheResult) {
  const std::string source = R"(
kernel k(x: f32[N, M]) -> y: f32[N, M]:
    top[i] = max[j](x[i, j])
    for n in 0..N:
        for m in 0..M:
            y[n, m] = x[n, m] / top[n]
)";
  const Program program = read_program(source);
  Names played;
  for (const Move& move : candidate_moves(program)) {
    SCOPED_TRACE(to_text(move));
    try {
      after(source, {to_text(move)});
      played.insert(move.kind);
    } catch (const Refusal& reason) {
      EXPECT_THAT(reason.what(), testing::StartsWith("cannot "));
    }
  }
  EXPECT_THAT(played, testing::IsSupersetOf({"branch", "compute_at", "hoist", "inline", "merge",
                                             "interchange", "open", "pack", "parallel", "split"}));
}

/// The most times that one element of an f32 buffer is added to between two plain assignments.
class TermCounter {
 public:
  TermCounter(const Program& program, Sizes sizes) : values_(std::move(sizes)) {
    run(program.body);
  }
  std::int64_t most() const { return most_; }

 private:
  void run(const Block& block) {
    for (const Stmt& stmt : block) {
      if (const auto* loop = stmt.as<Loop>()) {
        run(*loop);
      } else if (const auto* branch = stmt.as<If>()) {
        run(holds(branch->condition, values_).value() ? branch->then_block : branch->else_block);
      } else if (const auto* assign = stmt.as<Assign>()) {
        run(*assign);
      }
    }
  }

  void run(const Loop& loop) {
    const std::int64_t start = value(loop.range.start);
    const std::int64_t extent = value(loop.range.extent());
    for (std::int64_t count = 0; count < extent; ++count) {
      values_[loop.range.name] = start + (count * loop.range.step);
      run(loop.body);
    }
  }

  void run(const Assign& assign) {
    if (assign.value.type() != Type::F32) return;
    std::int64_t& terms = terms_[element(assign.target)];
    const auto* copied = assign.value.as<Load>();
    if (assign.accumulate) {
      most_ = std::max(most_, ++terms);
    } else {
      terms = copied ? terms_[element(copied->access)] : 0;
    }
  }

  std::string element(const Access& access) const {
    std::string key = access.buffer;
    for (const Index& subscript : access.subscripts) {
      key += " " + std::to_string(value(subscript));
    }
    return key;
  }

  std::int64_t value(const Index& index) const { return evaluate(index, values_).value(); }

  Sizes values_;
  std::map<std::string, std::int64_t> terms_;
  std::int64_t most_ = 0;
};

const std::string kLongSum = "kernel k(x: f32[N, M]) -> y: f32:\n    y = sum[i, j](x[i, j])\n";

TEST(LongSums, ABlockCannotBeAskedToHoldTooMuch) {
  EXPECT_THAT(refusal(kLongSum, {"open y j 8193"}), HasSubstr("from 1 to 8192"));
  EXPECT_THAT(refusal(kLongSum, {"open y i 2"}), HasSubstr("more than 8192 terms of a long sum"));
}

TEST(LongSums, StartJustPastTheLimit) {
  const auto opened = [](std::int64_t length) {
    return to_text(open_all(fix_sizes(read_program(kLongSum), {{"N", 1}, {"M", length}})));
  };
  EXPECT_THAT(opened(kLongestShortSum), Lacks("f64"));
  EXPECT_THAT(opened(kLongestShortSum + 1), HasSubstr("y.sum: f64"));
}

TEST(LongSums, StayBlockedUnderRandomSchedules) {
  std::mt19937 random(1);
  for (int game = 0; game < 8; ++game) {
    Program program = read_program(kLongSum);
    for (int turn = 0; turn < 24; ++turn) {
      const std::vector<Move> moves = candidate_moves(program);
      try {
        program = play(program, moves[random() % moves.size()]).program;
      } catch (const Refusal&) {
        continue;
      }
    }
    program = open_all(program);
    const std::int64_t length = kLongestShortSum + 100;
    for (const Sizes& sizes : {Sizes{{"N", 1}, {"M", length}}, Sizes{{"N", length}, {"M", 1}}}) {
      const std::int64_t terms = TermCounter(program, sizes).most();
      EXPECT_TRUE(terms > 0 && terms <= kLongestShortSum) << terms << " in\n" << to_text(program);
    }
  }
}

std::string manual() { return read_file(DOJO_SOURCE_DIR "/docs/moves.md"); }

/// The lines of each fenced block.
std::vector<Lines> blocks_of(const std::string& markdown) {
  std::vector<Lines> blocks;
  std::istringstream lines(markdown);
  bool is_inside = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      is_inside = !is_inside;
      if (is_inside) blocks.emplace_back();
    } else if (is_inside) {
      blocks.back().push_back(line);
    }
  }
  return blocks;
}

std::string joined(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) {
    text += line + "\n";
  }
  return text;
}

TEST(Manual, ListsEveryMoveThatIsDefined) {
  std::size_t defined = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(DOJO_SOURCE_DIR "/src/core/moves/kinds")) {
    std::istringstream lines(read_file(file.path()));
    for (std::string line; std::getline(lines, line);) {
      defined += line.starts_with("const MoveKind ") ? 1 : 0;
    }
  }
  EXPECT_EQ(kMoveKinds.size(), defined);
}

TEST(Manual, ItsScheduleGivesTheProgramShown) {
  const std::string text = manual();
  const std::vector<Lines> blocks = blocks_of(text.substr(text.find("```dojo")));
  ASSERT_EQ(blocks.size(), 3U);
  EXPECT_EQ(after(joined(blocks[0]), blocks[1]), joined(blocks[2]));
}

}  // namespace
}  // namespace dojo::moves_test
