// Every kind of move. The files under kinds/ define them, and the tables of docs/moves.md list
// them.
#pragma once

#include <array>

#include "core/moves/turn.h"
#include "each_move.h"

namespace dojo {

#define DOJO_DECLARE_MOVE(kind) extern const MoveKind kind;
DOJO_EACH_MOVE(DOJO_DECLARE_MOVE)
#undef DOJO_DECLARE_MOVE

#define DOJO_POINT_TO_MOVE(kind) &(kind),
/// In the order of their names.
inline constexpr std::array kMoveKinds{DOJO_EACH_MOVE(DOJO_POINT_TO_MOVE)};
#undef DOJO_POINT_TO_MOVE

}  // namespace dojo
