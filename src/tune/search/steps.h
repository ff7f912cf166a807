// The neighbours of a candidate.
#pragma once

#include "tune/search/planner.h"

namespace dojo::search {

/// One change to a candidate.
struct Step {
  enum class Kind : std::uint8_t { Choose, Play, Resize, TakeOut };

  Kind kind = Kind::Choose;
  /// What steps share if one's result says something of another's: a decision's key, or a kind of
  /// change to a kind of move.
  std::string topic;
  /// Of a choice: the values before and after, the rule's, and the expert's guess at the change in
  /// loss.
  std::string from;
  std::string to;
  std::string rule;
  double guess = 0;
  /// Of the other kinds: the new move, and the place in the schedule of the old one.
  Move move;
  std::size_t place = 0;
};

std::vector<Step> choice_steps(const Candidate& base);
/// Each move that could follow, each number halved and doubled, and each hint or mark taken out.
/// Many will be refused.
std::vector<Step> move_steps(const Candidate& base);

/// The steps are all choices, or else there is one.
Recipe recipe_for(const CandidatePtr& base, const std::vector<Step>& steps);

/// Whether one move of this kind often changes the speed. Others mostly prepare for a second.
bool acts_alone(const std::string& kind);

}  // namespace dojo::search
