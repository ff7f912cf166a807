// What is known of one kernel on one kind of processor. Times are compared only within a board.
#pragma once

#include <unordered_set>

#include "driver/cluster/protocol.h"

namespace dojo::cluster {

class Board {
 public:
  /// Reads what earlier runs left. It lets `most_claims` new candidates be tried.
  Board(Task task, Store& store, std::size_t most_claims);

  /// How far one rank has read.
  struct Cursor {
    std::size_t results = 0;
    std::string best;
  };

  /// Fills in the history, the near choices and the best.
  Cursor brief(Assignment& assignment) const;
  /// No program is given out twice.
  Answer claim(const std::vector<std::string>& programs, Cursor& cursor);
  /// False if it was known.
  bool add(const Measurement& measurement);
  /// The best is the one with the least mean loss over the ranks that have raced it, so one rank's
  /// lucky race does not stand.
  void vote(int rank, const Measurement& measurement);

  bool is_full() const { return claims_left_ == 0; }
  const std::optional<Measurement>& best() const { return best_; }
  std::size_t recalled() const { return recalled_; }
  /// What has not been written to the store yet, if anything.
  std::optional<Store::Update> take_unsaved();

 private:
  struct Contender {
    Measurement measurement;
    std::map<int, double> losses;
  };

  void choose_best();

  Task task_;
  std::vector<Measurement> results_;
  std::vector<Choices> near_;
  std::unordered_set<std::string> claimed_;
  std::unordered_set<std::string> measured_;
  std::unordered_set<std::string> faulty_;
  std::map<std::string, Contender> contenders_;
  std::optional<Measurement> best_;
  std::size_t claims_left_;
  std::size_t recalled_ = 0;
  std::size_t saved_ = 0;
  bool is_best_saved_ = true;
};

}  // namespace dojo::cluster
