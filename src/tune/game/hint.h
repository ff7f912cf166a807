#pragma once

#include <optional>
#include <vector>

#include "core/moves/move.h"
#include "tune/game/referee.h"

namespace dojo {

struct Hint {
  /// The move to play, and any that must follow before it pays.
  Schedule moves;
  /// Measured after all of them.
  double seconds = 0;
};

/// Times the few legal moves that the cost model likes best. If none of them is clearly faster
/// than `program`, it times the expert's way on.
std::optional<Hint> find_hint(const Program& program, const std::vector<Move>& legal,
                              Referee& referee);

}  // namespace dojo
