// Trains a policy on what any searches have measured.
#pragma once

#include "tune/learn/encoder.h"
#include "tune/learn/policy.h"

namespace dojo::learn {

/// Whether one step of a search leads from the first to the second.
bool is_one_step(const Measurement& from, const Measurement& to);

class Lessons {
 public:
  explicit Lessons(std::optional<Endpoint> endpoint) : endpoint_(std::move(endpoint)) {}

  /// Plays one task's schedules again, and finds the moves between them. Those that no longer
  /// replay are left out.
  void add(const search::Problem& problem, const std::vector<Measurement>& history);
  std::size_t moves() const { return moves_.size(); }
  /// There are some moves.
  Policy train(std::uint64_t seed) const;

 private:
  std::optional<Endpoint> endpoint_;
  /// The tasks, one after another.
  StateGraph states_;
  std::vector<Transition> moves_;
  std::size_t tasks_ = 0;
};

}  // namespace dojo::learn
