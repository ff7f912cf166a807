#pragma once

#include <vector>

#include "core/moves/move.h"

namespace dojo {

/// The moves that play() accepts and that change the program, in the order of its text. Where a
/// move takes a number it is listed with a few, none beyond its loop's length; others may be legal.
std::vector<Move> legal_moves(const Program& program, Hardware hardware = Hardware::Cpu);

}  // namespace dojo
