#include "core/moves/move.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/analysis/marks.h"
#include "core/analysis/safety.h"
#include "core/moves/kinds.h"
#include "core/moves/rename.h"
#include "support/suggest.h"

namespace dojo {
namespace {

const MoveKind& kind_of(const Move& move) {
  for (const MoveKind* kind : kMoveKinds) {
    if (kind->name == move.kind) return *kind;
  }
  std::vector<std::string> known;
  known.reserve(kMoveKinds.size());
  for (const MoveKind* kind : kMoveKinds) {
    known.emplace_back(kind->name);
  }
  const std::string suggestion = did_you_mean(move.kind, known);
  if (!suggestion.empty())
    throw Refusal(fmt::format("there is no move {}{}", move.kind, suggestion));
  throw Refusal(
      fmt::format("there is no move {}; the moves are {}", move.kind, fmt::join(known, ", ")));
}

bool has_too_few_arguments(const MoveKind& kind, const Move& move) {
  const std::string_view needed = kind.usage.substr(0, kind.usage.find('['));
  const auto least = std::ranges::count(needed, ' ') + (needed == kind.usage ? 1 : 0);
  return std::ssize(move.arguments) < least;
}

bool has_too_many_arguments(const MoveKind& kind, const Move& move) {
  const auto most = std::ranges::count(kind.usage, ' ') + 1;
  return !kind.usage.ends_with("...") && std::ssize(move.arguments) > most;
}

/// A move that rewrites an index may bring data into shapes and prefetches, which cannot have it.
/// The prefetches are only hints, and are dropped.
Program without_stray_data(const Turn& turn, Program program) {
  const auto is_stray = [](const Stmt& stmt) {
    if (const auto* declaration = stmt.as<Declare>()) {
      return std::ranges::any_of(declaration->buffer.shape, reads_data);
    }
    return stmt.as<Prefetch>() &&
           std::ranges::any_of(stmt.as<Prefetch>()->access.subscripts, reads_data);
  };
  if (!any_stmt(program.body, is_stray)) return program;
  program.body = rewrite_stmts(program.body, [&](const Stmt& stmt) {
    if (!is_stray(stmt)) return Block{stmt};
    if (const auto* declaration = stmt.as<Declare>()) {
      turn.refuse("the shape of {} would be read from data", declaration->buffer.name);
    }
    return Block();
  });
  return program;
}

}  // namespace

Played play(const Program& program, const Move& move) {
  const MoveKind& kind = kind_of(move);
  Turn turn(program, move);
  if (has_too_few_arguments(kind, move)) {
    turn.refuse("an argument is missing; it takes {}", kind.usage);
  }
  if (has_too_many_arguments(kind, move)) turn.refuse("it takes {}", kind.usage);
  try {
    Program result = without_stray_data(turn, kind.play(turn));
    if (kind.traits.widens_scopes) {
      result.body = with_indices_renamed(result.body, buffers_declared(result.body), result);
    }
    verify_changed_marks(result, program);
    if (kind.traits.reads_early) {
      const std::vector<std::string>& names = turn.new_names();
      turn.refuse_if(unwritten_read(result, {names.begin(), names.end()}));
    }
    return {std::move(result), turn.new_names()};
  } catch (const Refusal&) {
    throw;
  } catch (const SourceError& broken_mark) {
    if (kind.traits.sets_a_mark) throw Refusal(broken_mark.what());
    turn.refuse("afterwards one {}", broken_mark.what());
  } catch (const Error& overflow) {
    turn.refuse("{}", overflow.what());
  }
}

Program replay(const Program& program, const Schedule& schedule) {
  Program result = program;
  for (const Move& move : schedule) {
    result = play(result, move).program;
  }
  return result;
}

std::vector<Move> candidate_moves(const Program& program, Hardware hardware) {
  std::vector<Move> moves;
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    const auto site = find_site(program.body, [&](const Stmt& other) { return &other == &stmt; });
    for (const MoveKind* kind : kMoveKinds) {
      if (!kind->is_offered_for(hardware)) continue;
      for (auto& arguments : kind->offer(*site)) {
        moves.push_back({std::string(kind->name), std::move(arguments)});
      }
    }
  });
  return moves;
}

Program open_all(const Program& program) {
  return holds_array_code(program.body) ? play(program, {"open"}).program : program;
}

std::string to_text(const Move& move) {
  if (move.arguments.empty()) return move.kind;
  return fmt::format("{} {}", move.kind, fmt::join(move.arguments, " "));
}

Move parse_move(std::string_view line) {
  std::istringstream words{std::string(line)};
  Move move;
  if (!(words >> move.kind)) throw Refusal("a move cannot be empty");
  for (std::string word; words >> word;) {
    move.arguments.push_back(word);
  }
  return move;
}

}  // namespace dojo
