#include "moves/playing.h"

#include "core/ir/print.h"
#include "frontend/notation/read.h"
#include "moves/trial.h"

namespace dojo::moves_test {
namespace {

MATCHER_P(HasInOrder, parts, "shows " + testing::PrintToString(parts)) {
  std::size_t position = 0;
  for (const std::string& part : parts) {
    position = arg.find(part, position);
    if (position == std::string::npos) return false;
    position += part.size();
  }
  return true;
}

}  // namespace

Schedule schedule_of(const Lines& moves) {
  Schedule schedule;
  for (const std::string& move : moves) {
    schedule.push_back(parse_move(move));
  }
  return schedule;
}

std::string after(const std::string& source, const Lines& moves) {
  const Program original = read_program(source);
  const Program result = replay(original, schedule_of(moves));
  std::string text = to_text(result);
  SCOPED_TRACE(text);
  EXPECT_TRUE(read_program(text) == result);
  for (const Sizes& sizes : trial::size_grid(original, {0, 1, 2, 5, 9})) {
    const auto verdict =
        trial::same_values(trial::interpreted(original, sizes), trial::interpreted(result, sizes));
    EXPECT_TRUE(verdict);
    if (!verdict) break;
  }
  return text;
}

std::string refusal(const std::string& source, const Lines& moves) {
  const Program before =
      replay(read_program(source, "k.dojo"), schedule_of({moves.begin(), moves.end() - 1}));
  try {
    return "not refused:\n" + to_text(play(before, parse_move(moves.back())).program);
  } catch (const Refusal& reason) {
    return reason.what();
  }
}

testing::Matcher<const std::string&> Shows(const Lines& parts) { return HasInOrder(parts); }

}  // namespace dojo::moves_test
