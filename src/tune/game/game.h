// Optimisation as a game for one player: a position is a program, and its score is its speed.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "core/moves/move.h"
#include "tune/game/hint.h"
#include "tune/game/referee.h"

namespace dojo {

/// Whatever throws leaves the game as it was. Nothing is compiled until a time is needed.
class Game {
 public:
  explicit Game(GameSetup setup);

  const GameSetup& setup() const { return referee_.setup(); }
  const Program& program() const { return position_.program; }
  const Schedule& schedule() const { return position_.schedule; }
  /// The legal moves.
  const std::vector<Move>& moves();

  /// Plays a move without timing it. Throws a Refusal.
  void play(const Move& move);
  /// Plays a move and returns its reward, log2(time before / time after): 1 for twice as fast, -1
  /// for half. The rewards of some moves add up to log2 of their speed-up. Also throws Untimed.
  double step(const Move& move);
  /// Removes the move at a place in schedule(), counted from 0, and plays the later ones again.
  /// Throws a Refusal that names the first of them that needs it.
  void drop(std::size_t place);
  void drop_all() { advance_to({setup().source}); }
  /// Lets the expert go on from here. False if it finds nothing to improve.
  bool hand_over();
  /// Takes back the last of the changes above. False if none is left.
  bool undo();
  /// Returns to the source, with nothing to undo. Measured times are kept.
  void reset();

  /// Of one call. Both throw Untimed.
  double seconds() { return referee_.seconds(program()); }
  double source_seconds() { return referee_.seconds(setup().source); }
  std::size_t programs_measured() const { return referee_.measured(); }
  /// A way on that is measured to help, if one is found.
  std::optional<Hint> hint();

  /// The files whose moves were played here, which are thus the ones being edited.
  void note_loaded(const std::filesystem::path& file) { loaded_.push_back(file); }
  bool has_loaded(const std::filesystem::path& file) const;

 private:
  Optimised after(const Move& move) const;
  void advance_to(Optimised position);

  Referee referee_;
  Optimised position_;
  std::vector<Optimised> earlier_;
  std::optional<std::vector<Move>> legal_;
  /// The last hint, with its moves counted from the source, so that it can be followed to its end.
  Hint hinted_;
  std::size_t hinted_after_ = 0;
  std::vector<std::filesystem::path> loaded_;
};

}  // namespace dojo
