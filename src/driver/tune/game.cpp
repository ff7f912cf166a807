#include "driver/tune/game.h"

#include <algorithm>
#include <sstream>

#include "core/moves/kinds.h"
#include "driver/bench/bench.h"
#include "frontend/notation/limits.h"
#include "frontend/notation/schedule_file.h"
#include "frontend/notation/source.h"
#include "support/files.h"

namespace dojo {
namespace {

/// A file's text, if each line is blank, a comment or a move, of whatever kernel.
std::optional<std::string> text_of_schedule(const std::filesystem::path& path) {
  std::string text;
  try {
    text = notation::clean_source(read_schedule(path).text, path.string());
  } catch (const Error&) {
    return std::nullopt;
  }
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::string word;
    std::istringstream(line.substr(0, line.find('#'))) >> word;
    if (!word.empty() && std::ranges::count(kMoveKinds, word, &MoveKind::name) == 0) {
      return std::nullopt;
    }
  }
  return text;
}

}  // namespace

Source read_schedule(const std::filesystem::path& path) {
  return {read_file(path, notation::kMaxFileBytes), path.string(), std::filesystem::absolute(path)};
}

Game start_game(const Source& source, const BuildOptions& options, std::function<void()> poll) {
  const Program program = read_kernel(source, options);
  return Game({.source = program,
               .target = options.targets.picked(),
               .typical = options.typical,
               .timed_sizes = complete_sizes(program, options.typical),
               .seed = options.seed,
               .poll = std::move(poll)});
}

void play_schedule(Game& game, const Source& schedule) {
  const Optimised played = play_schedule_text(game.program(), schedule.text, schedule.file);
  for (const Move& move : played.schedule) {
    game.play(move);
  }
  game.note_loaded(schedule.path);
}

void save_schedule(const Game& game, const std::filesystem::path& path, const Force& force) {
  std::optional<std::string> earlier = has_nothing_to_lose(path) ? "" : text_of_schedule(path);
  if (!earlier && !force.is_given) {
    fail("cannot save to {}: that file exists, and is not a schedule; replace it with {}",
         path.string(), force.spelling);
  }
  if (!game.has_loaded(path)) require_replaceable(path, FileKind::Schedule, force);
  if (!earlier) earlier = "";
  // The file is now the player's, and no build may replace it.
  if (earlier->starts_with(kWrittenByDojo)) earlier->erase(0, kWrittenByDojo.size());
  write_file(path, to_schedule_text(game.schedule(), *earlier));
}

Build build_position(const Game& game, const Source& source, const BuildOptions& options) {
  return build(source, options, {to_schedule_text(game.schedule()), "<schedule>"});
}

}  // namespace dojo
