#pragma once

#include "core/moves/move.h"
#include "property/random.h"

namespace dojo::property {

/// Appends random legal moves. If one throws anything but a Refusal, it is the last.
void play_randomly(const Program& program, Hardware hardware, Random& random, Schedule& schedule);

}  // namespace dojo::property
