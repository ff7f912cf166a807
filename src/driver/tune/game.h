// From a user's files and options to a game, and from a game back to files and libraries.
#pragma once

#include <filesystem>
#include <functional>

#include "driver/build/build.h"
#include "support/ownership.h"
#include "tune/game/game.h"

namespace dojo {

Source read_schedule(const std::filesystem::path& path);

/// Open sizes that have no typical value are timed at one that `dojo bench` would pick. `poll` is
/// as in GameSetup.
Game start_game(const Source& source, const BuildOptions& options, std::function<void()> poll);

/// Plays all of a schedule's moves or none. Each can be undone.
void play_schedule(Game& game, const Source& schedule);

/// Writes the game's schedule. Unforced, it replaces only a schedule that Dojo wrote or that this
/// game has loaded.
void save_schedule(const Game& game, const std::filesystem::path& path, const Force& force = {});

/// Builds the present position, with the full check.
Build build_position(const Game& game, const Source& source, const BuildOptions& options);

}  // namespace dojo
