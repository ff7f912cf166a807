#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Fuses two loops of one block. Each statement between them goes above the first if it can, and
/// otherwise stays below the second. Throws a Refusal.
void join_loops(Player& player, const std::string& first, const std::string& second);

/// The loops around an assignment, outermost first.
Words loops_around(const Player& player, const std::string& statement);

}  // namespace dojo::expert
