// Giving sums of products to the target's matrix units.
#pragma once

#include "core/target/units.h"
#include "tune/expert/player.h"

namespace dojo::expert {

/// Puts the sums that gain from a unit in groups of its terms, and its types.
void group_terms_for_units(Player& player);

/// Does large f32 matrix products in bf16 parts, where the target has a unit that is so much
/// faster.
void split_floats_for_units(Player& player);

/// The indices of a statement's sums that a unit of the target will do.
Names terms_of_units(const Player& player, const Assign& statement);

/// Marks those of the loops, which a statement has just been opened into, that a unit can do, and
/// takes them out of any condition.
void tensorise_loops(Player& player, const Words& names);

}  // namespace dojo::expert
