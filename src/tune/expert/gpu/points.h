#pragma once

#include "tune/expert/nest.h"

namespace dojo::expert {

/// Gives each thread some points of the nest's free loops, with neighbours next to each other in
/// memory. Throws a Refusal.
void schedule_points(Player& player, const std::string& top);

}  // namespace dojo::expert
