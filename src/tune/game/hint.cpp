#include "tune/game/hint.h"

#include <map>

#include "backend/run/timing.h"
#include "tune/cost/cost.h"
#include "tune/game/handover.h"

namespace dojo {
namespace {

constexpr std::size_t kMostHintsTimed = 4;
/// Once a move is known to help, no other is begun after this long.
constexpr double kHintSeconds = 5;

/// The moves that are predicted to help, the best first, and only one for each kind and place.
std::vector<Optimised> promising_moves(const Program& program, const std::vector<Move>& legal,
                                       const GameSetup& setup) {
  const auto predict = [&](const Program& candidate) {
    return predict_cycles(open_all(candidate), setup.timed_sizes, setup.target);
  };
  const double present = predict(program);
  std::multimap<double, Optimised> ranked;
  for (const Move& move : legal) {
    setup.poll();
    Program next = play(program, move).program;
    const double cycles = predict(next);
    if (cycles < present) ranked.emplace(cycles, Optimised{std::move(next), {move}});
  }
  std::vector<Optimised> promising;
  Names places;
  for (auto& [cycles, next] : ranked) {
    const Move& move = next.schedule.front();
    const std::string place =
        move.kind + " " + (move.arguments.empty() ? "" : move.arguments.front());
    if (promising.size() == kMostHintsTimed) break;
    if (places.insert(place).second) promising.push_back(std::move(next));
  }
  return promising;
}

}  // namespace

std::optional<Hint> find_hint(const Program& program, const std::vector<Move>& legal,
                              Referee& referee) {
  std::optional<Hint> hint;
  const double present = referee.seconds_or_never(program);
  const auto consider = [&](const Optimised& next) {
    const double seconds = referee.seconds_or_never(next.program);
    if (seconds < (hint ? hint->seconds : kClearlyFaster * present))
      hint = {next.schedule, seconds};
  };
  const Stopwatch stopwatch;
  for (const Optimised& next : promising_moves(program, legal, referee.setup())) {
    if (!hint || stopwatch.seconds() < kHintSeconds) consider(next);
  }
  if (!hint) consider(continued_by_expert({program}, referee.setup()));
  return hint;
}

}  // namespace dojo
