// What every move is given, and what every kind of move provides.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/analysis/dependence.h"
#include "core/moves/move.h"
#include "core/moves/site.h"

namespace dojo {

/// One attempt to play a move. Reading an argument refuses the move if it is missing or wrong.
class Turn {
 public:
  Turn(const Program& program, const Move& move) : program_(program), move_(move) {}

  const Program& program() const { return program_; }
  std::size_t argument_count() const { return move_.arguments.size(); }
  const std::string& word(std::size_t position) const;
  std::int64_t number(std::size_t position, std::int64_t least, std::int64_t most) const;
  Site loop(std::size_t position) const;
  Site assign(std::size_t position) const;
  Site loop_or_assign(std::size_t position) const;
  /// The declaration of a temporary.
  Site temporary(std::size_t position) const;
  /// A parameter, result or temporary.
  Buffer buffer(std::size_t position) const;

  Setting setting(const Site& site) const { return {program_, site.facts(program_)}; }

  /// A name like `wanted` that nothing has yet.
  std::string fresh(const std::string& wanted);
  const std::vector<std::string>& new_names() const { return new_names_; }

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    throw Refusal(fmt::format("cannot {}: {}", to_text(move_),
                              fmt::format(format, std::forward<Args>(args)...)));
  }
  void refuse_if(const Conflict& conflict) const {
    if (conflict) refuse("{}", *conflict);
  }
  /// For moves that change how floats round.
  void refuse_if_strict() const;
  /// For moves that evaluate a loop's bounds again after its body has run.
  void require_steady_bounds(const Loop& loop) const;

 private:
  const Program& program_;
  const Move& move_;
  Names taken_;
  std::vector<std::string> new_names_;
};

using Offers = std::vector<std::vector<std::string>>;

struct MoveTraits {
  /// Any move can be played for any target, but only those that can help are offered.
  std::optional<Hardware> only_for;
  /// A mark that does not hold is then the move's own refusal.
  bool sets_a_mark = false;
  /// It may bring a temporary into scope where an index has its name.
  bool widens_scopes = false;
  /// Its new statements may read elements that the old code would have skipped.
  bool reads_early = false;
  /// It mixes the rounding errors of neighbouring results, so it promises nothing for a small
  /// result beside large ones.
  bool mixes_neighbours = false;
};

/// The manual has a table for each.
enum class MoveGroup : std::uint8_t { ArrayStatements, Identities, Loops, Memory, Marks, Gpus };

enum class Need : std::uint8_t { Required, Optional, OneOrMore };

struct MoveArgument {
  std::string_view name;
  Need need = Need::Required;
};

/// One way to write a move. Its texts are Markdown, from which the manual and the help are made.
struct MoveForm {
  MoveGroup group = MoveGroup::Loops;
  std::vector<MoveArgument> arguments;
  std::string_view effect;
  std::string_view refusals;

  bool takes(std::size_t count) const;
  /// As in `FIRST SECOND [LAG]`.
  std::string usage() const;
};

struct MoveKind {
  std::string_view name;
  std::vector<MoveForm> forms;
  Program (*play)(Turn& turn);
  /// The arguments with which the move might be played on one statement.
  Offers (*offer)(const Site& site);
  MoveTraits traits = {};

  bool is_offered_for(Hardware hardware) const {
    return traits.only_for.value_or(hardware) == hardware;
  }
};

/// Offers the name of a loop, an assignment or a temporary, alone or with each of some numbers.
Offers offer_loop(const Site& site, std::initializer_list<int> numbers = {});
Offers offer_assign(const Site& site);
Offers offer_temporary(const Site& site);
/// Offers an assignment with each index of its outermost reductions.
Offers offer_reduced_indices(const Site& site);
/// A name by which Turn::loop_or_assign() finds the statement or something in it.
std::optional<std::string> handle_of(const Stmt& stmt);

}  // namespace dojo
