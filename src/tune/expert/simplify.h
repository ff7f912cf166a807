#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Takes work out of the array statements while they are still whole: skips what is masked,
/// inlines what is cheaper to compute than to store, and stores what is not.
void simplify_statements(Player& player, const Names& kept_loops = {});

/// The assignments that have indices or reductions, in order.
Words array_statements(const Program& program);

/// How often a box of ranges reads each element of an operand.
double likely_uses(const Player& player, const std::vector<Range>& ranges, const Expr& operand);

/// The first statement that writes it.
std::optional<Assign> definition_of(const Program& program, const std::string& temporary);
/// Moves a statement up to just after the last one that it depends on, or the work on constants.
void move_up(Player& player, const std::string& statement);

std::int64_t nodes_of(const Expr& value);

}  // namespace dojo::expert
