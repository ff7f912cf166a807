#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/constant_work.h"
#include "core/moves/site.h"
#include "tune/expert/expert.h"
#include "tune/expert/typed_moves.h"

namespace dojo::expert {

/// The names of statements, by how much of the work they do.
struct Shares {
  Names slight;
  Names heavy;
};

/// The expert's side of the game: the program so far, and what guides its choices.
class Player {
 public:
  Player(const Program& program, const Target& target, const Sizes& typical, Choices choices = {});

  const Program& program() const { return state_.program; }
  Plan plan() const;
  std::size_t moves_played() const { return state_.schedule.size(); }
  const Target& target() const { return *target_; }

  /// Plays a move and returns what it made. Throws a Refusal.
  template <class Result>
  Result play(const Typed<Result>& typed) {
    return typed.result_from(play_move(typed.move));
  }
  /// Plays a move if it is legal.
  template <class Result>
  bool attempt(const Typed<Result>& typed) {
    return attempt_all([&] { play_move(typed.move); });
  }
  /// Plays some moves, and takes them all back if one is refused.
  bool attempt_all(const std::function<void()>& moves);

  /// The chosen value if it is one of the alternatives, and else the first, which is the rule's.
  /// Copies of a player share one record of decisions, so those of a trial count too.
  std::string choose(const std::string& key, std::vector<Alternative> alternatives) const;
  /// `other_cost` is the Alternative::cost of going against the rule.
  bool choose_whether(const std::string& key, bool rule, double other_cost = 1) const;
  /// Any positive number may be chosen; `others` are those worth trying.
  std::int64_t choose_number(const std::string& key, std::int64_t rule,
                             const std::vector<std::int64_t>& others) const;

  /// What the choices hold for a key, if anything. No decision is recorded.
  std::string chosen(const std::string& key) const;
  /// Says what a nest takes. Decisions whose key ends in its name are left out if that is little.
  void weigh(const std::string& nest, double cycles) const;

  // These copy, since every move makes a new program.
  Loop loop(const std::string& name) const;
  Assign assign(const std::string& name) const;
  /// What is known just before a loop or assignment.
  Facts facts_at(const std::string& name) const;
  /// The loops that stand directly in a block, or in its conditions.
  static Words loops_in(const Block& block);
  /// Those of the program's body that run at each call.
  Words top_loops() const { return loops_in(run_time_statements(program())); }

  /// The likely value of an index, with the enclosing loops halfway through their ranges.
  double likely(const Index& index, const std::vector<Range>& enclosing = {}) const;
  double likely_extent(const Range& range, const std::vector<Range>& enclosing) const;
  double likely_bytes(const Buffer& buffer) const;
  /// Whether a place is reached at the likely sizes.
  bool is_likely(const Facts& facts) const;
  /// The same for a loop or assignment. What runs only on finding a NaN is not likely either.
  bool is_likely(const std::string& name) const;
  /// Whether the index depends on a size for which no typical value was given.
  bool is_guess(const Index& index) const;
  bool has_guessed_shape(const Buffer& buffer) const;

  void set_shares(Shares shares) { shares_ = std::make_shared<Shares>(std::move(shares)); }
  /// Whether the block does too little to be worth long code. Nothing if no statement was weighed.
  std::optional<bool> is_slight(const Block& block) const;

 private:
  Words play_move(const Move& move);

  struct Choosing {
    Choices choices;
    std::vector<Decision> decisions;
    std::map<std::string, double> cycles;
  };

  Optimised state_;
  std::shared_ptr<Choosing> choosing_;
  const Target* target_;
  Sizes sizes_;
  Names guessed_;
  Names branched_;
  std::shared_ptr<const Shares> shares_;
};

}  // namespace dojo::expert
