// Shares kernels and candidates among ranks, and keeps their results. It plans and compiles
// nothing, and knows no clock and no network, so that a simulation can drive it.
#pragma once

#include <deque>
#include <list>

#include "driver/cluster/board.h"
#include "driver/cluster/channel.h"
#include "driver/cluster/turnstile.h"
#include "driver/tune/workload.h"
#include "tune/search/search.h"

namespace dojo::cluster {

/// What one rank did.
struct RankAccount {
  std::string host;
  store::Platform platform;
  std::int64_t timed = 0;
  /// Spent on assignments, less any waits for the coordinator or for a turn.
  double busy_seconds = 0;
};

struct Terms {
  int ranks = 1;
  /// When the searches must have ended, on the caller's clock.
  double deadline = 0;
  std::uint64_t seed = 0;
  /// For each kernel on each kind of processor.
  std::size_t most_measurements = SIZE_MAX;
  /// Rank 0's.
  Order order;
};

class Coordinator {
 public:
  Coordinator(std::vector<Workload> workloads, const Terms& terms, Store& store);

  // These two return the replies to send.
  std::vector<Packet> receive(const Packet& packet, double now);
  /// For a rank that has died.
  std::vector<Packet> lose(int rank, double now);

  /// Searches end at their next batch.
  void end_early() { terms_.deadline = 0; }
  /// Every rank has been dismissed.
  bool is_done() const { return dismissed_ == terms_.ranks; }
  /// Why no rank was given work; empty if they were.
  const std::string& fault() const { return fault_; }
  /// Writes what has arrived, all at once: a write for each result would keep ranks waiting.
  void save_if_due(double now);
  void save();

  /// Its best is that of the processors like `own`. It has no times and no ending.
  search::Report report(const store::Platform& own) const;
  std::vector<RankAccount> accounts() const;

 private:
  /// One kernel's board, and its part of a team's time.
  struct Share {
    const Workload* workload = nullptr;
    std::optional<Board> board;
    double seconds_owed = 0;
    bool is_closed = false;
  };
  /// The ranks whose times can be compared.
  struct Team {
    store::Platform platform;
    std::vector<Share> shares;
  };
  struct Host {
    Turnstile turnstile;
    int ranks = 0;
    /// How many of them may search at once, and how many do.
    int places = 0;
    int searching = 0;
    std::deque<int> idle;
  };
  struct Rank {
    RankAccount account;
    Team* team = nullptr;
    Host* host = nullptr;
    Share* share = nullptr;
    Board::Cursor cursor;
    double start = 0;
    double allowed = 0;
    std::int64_t ticket = 0;
    bool has_greeted = false;
    bool is_dismissed = false;
  };

  void handle(int number, const Hello& hello);
  void handle(int number, const Ready& ready);
  void handle(int number, const Claim& claim);
  void handle(int number, const Result& result);
  void handle(int number, const Vote& vote);
  void handle(int number, const AskTurn& turn);
  void handle(int number, const EndTurn& turn);

  void enrol(int number, const Hello& hello);
  void begin();
  void end_assignment(int number, double waiting_seconds);
  void employ_idle(Host& host);
  Share* neediest(Team& team) const;
  void assign(int number, Share& share, double shortest);
  void dismiss(int number);
  void grant(const std::vector<int>& numbers);
  void reply(int number, const Reply& message) { outbox_.push_back({number, encode(message)}); }
  void warn(const std::string& warning);

  std::vector<Workload> workloads_;
  Terms terms_;
  Store& store_;
  std::vector<Rank> ranks_;
  std::list<Team> teams_;
  std::map<std::string, Host> hosts_;
  std::vector<Packet> outbox_;
  /// Its counts, faults and warnings.
  search::Report report_;
  std::string fault_;
  double now_ = 0;
  double last_save_ = 0;
  int greeted_ = 0;
  int dismissed_ = 0;
  std::uint64_t assignments_ = 0;
};

}  // namespace dojo::cluster
