#pragma once

#include "tune/expert/nest.h"

namespace dojo::expert {

/// Joins each nest that reduces rows with those after it that go over the same rows, so that one
/// kernel does them all.
void fuse_rows(Player& player);

/// Gives each point of the nest's free loops a team of threads, who share the loops inside.
/// Throws a Refusal.
void schedule_rows(Player& player, const Nest& nest);

/// Shares a loop, or those inside it, among a team. Returns whether it could.
bool share_among_team(Player& player, const std::string& loop, std::int64_t threads);

}  // namespace dojo::expert
