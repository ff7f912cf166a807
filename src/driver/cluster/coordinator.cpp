#include "driver/cluster/coordinator.h"

#include <algorithm>

#include "core/ir/print.h"
#include "support/text.h"
#include "support/version.h"

namespace dojo::cluster {
namespace {

/// A search compiles on all of a host's cores and times alone, so more would only wait.
constexpr int kMostPlaces = 4;

}  // namespace

Coordinator::Coordinator(std::vector<Workload> workloads, const Terms& terms, Store& store)
    : workloads_(std::move(workloads)), terms_(terms), store_(store), ranks_(terms.ranks) {}

std::vector<Packet> Coordinator::receive(const Packet& packet, double now) {
  now_ = now;
  if (ranks_.at(packet.rank).is_dismissed) return {};
  std::visit([&](const auto& request) { handle(packet.rank, request); },
             decode_request(packet.bytes));
  return std::exchange(outbox_, {});
}

std::vector<Packet> Coordinator::lose(int rank, double now) {
  now_ = now;
  Rank& lost = ranks_.at(rank);
  if (lost.is_dismissed) return {};
  if (!lost.has_greeted) {
    handle(rank, Hello{.build = source_fingerprint(), .excuse = "it ended"});
  } else {
    warn(fmt::format("the search of rank {} ended without a word", rank));
    end_assignment(rank, 0);
    std::erase(lost.host->idle, rank);
    dismiss(rank);
    if (greeted_ == terms_.ranks) employ_idle(*lost.host);
  }
  return std::exchange(outbox_, {});
}

void Coordinator::handle(int number, const Hello& hello) {
  Rank& rank = ranks_[number];
  rank.has_greeted = true;
  rank.account = {printable(hello.host_name), hello.platform};
  const std::string excuse =
      hello.build == source_fingerprint() ? hello.excuse : "it runs another build of Dojo";
  const std::optional<std::string> departure = departure_from(terms_.order, hello.order);
  if (departure && fault_.empty() && !workloads_.empty()) {
    fault_ = fmt::format(
        "ranks tune one thing together, but rank {} was given {}, unlike rank 0; set DOJO_MPI=0 "
        "for each rank to tune alone",
        number, *departure);
  }
  if (excuse.empty()) {
    enrol(number, hello);
  } else {
    warn(fmt::format("rank {} on {} sat out: {}", number, rank.account.host, excuse));
    dismiss(number);
  }
  if (++greeted_ == terms_.ranks) begin();
}

void Coordinator::enrol(int number, const Hello& hello) {
  Rank& rank = ranks_[number];
  const auto team = std::ranges::find(teams_, hello.platform, &Team::platform);
  rank.team = team != teams_.end() ? &*team : &teams_.emplace_back(Team{hello.platform});
  if (rank.team->shares.empty()) {
    for (const Workload& workload : workloads_) {
      rank.team->shares.push_back({&workload});
    }
  }
  rank.host = &hosts_[hello.host_identity];
  rank.host->places = std::min(++rank.host->ranks, std::clamp(hello.cores, 2, kMostPlaces));
  rank.host->idle.push_back(number);
}

/// Each team's time goes to the kernels by their shares of the model's.
void Coordinator::begin() {
  const double seconds = terms_.deadline - now_;
  const double whole = seconds_in(workloads_);
  for (const Rank& rank : ranks_) {
    if (rank.is_dismissed) continue;
    const double own = seconds * rank.host->places / rank.host->ranks;
    for (Share& share : rank.team->shares) {
      share.seconds_owed += own * share.workload->seconds / whole;
    }
  }
  for (auto& [identity, host] : hosts_) {
    std::ranges::sort(host.idle);
    employ_idle(host);
  }
}

void Coordinator::handle(int number, const Ready& ready) {
  Rank& rank = ranks_[number];
  if (ready.is_fruitless) rank.share->is_closed = true;
  for (const std::string& warning : ready.warnings) {
    warn(warning);
  }
  end_assignment(number, ready.waiting_seconds);
  rank.host->idle.push_back(number);
  employ_idle(*rank.host);
}

void Coordinator::end_assignment(int number, double waiting_seconds) {
  Rank& rank = ranks_[number];
  if (rank.share == nullptr) return;
  const double used = now_ - rank.start;
  std::exchange(rank.share, nullptr)->seconds_owed += rank.allowed - used;
  rank.account.busy_seconds += std::max(used - waiting_seconds, 0.0);
  --rank.host->searching;
  grant(rank.host->turnstile.leave(number));
}

void Coordinator::employ_idle(Host& host) {
  // Those who share a host each get only part of its time.
  const double shortest = kShortestSearch * host.places;
  while (!host.idle.empty() && host.searching < host.places) {
    const int number = host.idle.front();
    host.idle.pop_front();
    const bool has_work = fault_.empty() && terms_.deadline - now_ >= shortest;
    Share* const share = has_work ? neediest(*ranks_[number].team) : nullptr;
    if (share != nullptr) {
      assign(number, *share, shortest);
    } else {
      dismiss(number);
    }
  }
}

/// The one that is owed the most; or if none is, the one that has had least for its weight.
Coordinator::Share* Coordinator::neediest(Team& team) const {
  const auto need = [](const Share& share) {
    return share.seconds_owed > 0 ? share.seconds_owed
                                  : share.seconds_owed / share.workload->seconds;
  };
  Share* found = nullptr;
  for (Share& share : team.shares) {
    if (share.is_closed || (share.board && share.board->is_full())) continue;
    if (found == nullptr || need(share) > need(*found)) found = &share;
  }
  return found;
}

void Coordinator::assign(int number, Share& share, double shortest) {
  Rank& rank = ranks_[number];
  const Workload& workload = *share.workload;
  if (!share.board) {
    share.board.emplace(store::task_on(workload.task, rank.team->platform), store_,
                        terms_.most_measurements);
    report_.recalled += static_cast<std::int64_t>(share.board->recalled());
  }
  const double left = terms_.deadline - now_;
  double seconds = share.seconds_owed > 0 ? std::max(share.seconds_owed, shortest) : left;
  if (seconds > left - shortest) seconds = left;
  share.seconds_owed -= seconds;
  ++rank.host->searching;
  rank.share = &share;
  rank.start = now_;
  rank.allowed = seconds;
  Assignment assignment{to_text(workload.task.kernel), workload.task.fixed,
                        workload.task.typical,         workload.sizes,
                        workload.has_cold_constants,   seconds,
                        terms_.seed + assignments_++,  rank.host->places > 1};
  rank.cursor = share.board->brief(assignment);
  reply(number, assignment);
}

void Coordinator::dismiss(int number) {
  ranks_[number].is_dismissed = true;
  ++dismissed_;
  reply(number, Dismissal{fault_});
}

void Coordinator::handle(int number, const Claim& claim) {
  Rank& rank = ranks_[number];
  Answer answer = rank.share->board->claim(claim.programs, rank.cursor);
  answer.claims.is_over = answer.claims.is_over || now_ > terms_.deadline;
  report_.duplicates += std::ssize(answer.claims.refused);
  reply(number, answer);
}

void Coordinator::handle(int number, const Result& result) {
  Rank& rank = ranks_[number];
  if (!rank.share->board->add(result.measurement)) return;
  if (result.measurement.fate != Fate::Timed) {
    report_.faults.push_back(result.measurement);
    return;
  }
  ++report_.timed;
  ++rank.account.timed;
}

void Coordinator::handle(int number, const Vote& vote) {
  ranks_[number].share->board->vote(number, vote.measurement);
}

void Coordinator::handle(int number, const AskTurn& turn) {
  ranks_[number].ticket = turn.ticket;
  grant(ranks_[number].host->turnstile.ask(number, turn.use));
}

void Coordinator::handle(int number, const EndTurn& /*turn*/) {
  grant(ranks_[number].host->turnstile.leave(number));
}

void Coordinator::grant(const std::vector<int>& numbers) {
  for (const int number : numbers) {
    reply(number, Grant{ranks_[number].ticket});
  }
}

void Coordinator::warn(const std::string& warning) {
  if (std::ranges::count(report_.warnings, warning) == 0) report_.warnings.push_back(warning);
}

void Coordinator::save_if_due(double now) {
  constexpr double kPeriod = 0.25;
  if (now < last_save_ + kPeriod) return;
  last_save_ = now;
  save();
}

void Coordinator::save() {
  std::vector<Store::Update> updates;
  for (Team& team : teams_) {
    for (Share& share : team.shares) {
      std::optional<Store::Update> update =
          share.board ? share.board->take_unsaved() : std::nullopt;
      if (update) updates.push_back(std::move(*update));
    }
  }
  if (!updates.empty()) store_.apply(updates);
}

search::Report Coordinator::report(const store::Platform& own) const {
  search::Report report = report_;
  const auto team = std::ranges::find(teams_, own, &Team::platform);
  if (team == teams_.end()) return report;
  const double before = seconds_in(workloads_);
  double after = before;
  for (const Share& share : team->shares) {
    if (!share.board || !share.board->best()) continue;
    const Measurement& best = *share.board->best();
    after -= share.workload->seconds * (1 - store::relative_time(best));
    report.expert_stands = report.expert_stands && best.seconds == best.expert_seconds;
    report.best =
        workloads_.size() == 1 ? best : Measurement{.seconds = after, .expert_seconds = before};
  }
  return report;
}

std::vector<RankAccount> Coordinator::accounts() const {
  std::vector<RankAccount> accounts;
  std::ranges::transform(ranks_, std::back_inserter(accounts), &Rank::account);
  return accounts;
}

}  // namespace dojo::cluster
