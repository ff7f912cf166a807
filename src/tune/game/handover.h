// The expert plans only for programs with no marks. These let it go on from any position.
#pragma once

#include "core/moves/move.h"
#include "tune/game/referee.h"

namespace dojo {

/// The position after those of the expert's moves that its marks allow.
Optimised continued_by_expert(Optimised position, const GameSetup& setup);

/// The same, if the position has no marks. Otherwise the expert plays both with them and without
/// the moves that set them, and the result is the fastest of those two and the position itself.
Optimised expert_position(const Optimised& position, Referee& referee);

}  // namespace dojo
