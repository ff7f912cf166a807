// Turns recipes into programs, and remembers which programs have been tried.
#pragma once

#include <map>
#include <optional>

#include "tune/search/candidate.h"

namespace dojo::search {

struct Recipe {
  Choices choices;
  /// If given, it is played in place of what the expert would play.
  std::optional<Schedule> schedule;
  /// Played afterwards. Those that are refused are left out.
  Schedule extra;
  /// A candidate with the same choices, whose work need not be done again; or null.
  CandidatePtr relative;
};

/// The search's moves at the end of a schedule.
Schedule extra_moves_of(const Measurement& record);
/// For exactly what was measured, whatever the expert has learnt since.
Recipe recipe_of(const Measurement& record);

class Planner {
 public:
  explicit Planner(const Problem& problem) : problem_(problem) {}

  /// Throws if the expert or a move refuses.
  CandidatePtr plan(const Recipe& recipe) const;
  /// On all cores. An entry is null if its recipe was refused, or `stop` came first.
  Batch plan_all(const std::vector<Recipe>& recipes, const Stop& stop) const;

  /// Whether no program with this one's fingerprint has been claimed or noted.
  bool is_new(const Candidate& candidate) const;
  /// The same, and from now on it is not new.
  bool claim(const Candidate& candidate);
  void note(const Measurement& record);
  /// Of a program with this one's fingerprint, if any was timed.
  std::optional<double> known_loss(const Candidate& candidate) const;

 private:
  const Problem& problem_;
  std::map<std::string, std::optional<double>> losses_;
};

}  // namespace dojo::search
