#include "core/moves/move.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/analysis/marks.h"
#include "core/analysis/safety.h"
#include "core/ir/control.h"
#include "core/moves/kinds.h"
#include "core/moves/rename.h"
#include "support/suggest.h"

namespace dojo {
namespace {

void require_fitting_arguments(const MoveKind& kind, const Turn& turn) {
  std::vector<std::string> usages;
  bool wants_more = false;
  for (const MoveForm& form : kind.forms) {
    if (form.takes(turn.argument_count())) return;
    wants_more = wants_more || turn.argument_count() < form.arguments.size();
    usages.push_back(form.usage());
  }
  turn.refuse("{}it takes {}", wants_more ? "an argument is missing; " : "",
              fmt::join(usages, ", or "));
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

void require_same_control(const Turn& turn, const Block& result) {
  const Block& before = turn.program().body;
  if (has_while(before) && has_broken_while(result))
    turn.refuse("a 'while' loop would no longer stop at its condition");
  if (raised_messages(result).size() < raised_messages(before).size())
    turn.refuse("a 'raise' would be lost");
}

}  // namespace

const MoveKind& kind_named(const std::string& name) {
  for (const MoveKind* kind : kMoveKinds) {
    if (kind->name == name) return *kind;
  }
  std::vector<std::string> known;
  known.reserve(kMoveKinds.size());
  for (const MoveKind* kind : kMoveKinds) {
    known.emplace_back(kind->name);
  }
  const std::string suggestion = did_you_mean(name, known);
  if (!suggestion.empty()) throw Refusal(fmt::format("there is no move {}{}", name, suggestion));
  throw Refusal(fmt::format("there is no move {}; the moves are {}", name, fmt::join(known, ", ")));
}

Played play(const Program& program, const Move& move) {
  const MoveKind& kind = kind_named(move.kind);
  Turn turn(program, move);
  require_fitting_arguments(kind, turn);
  try {
    Program result = without_stray_data(turn, kind.play(turn));
    require_same_control(turn, result.body);
    result.ruled_calls.clear();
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
