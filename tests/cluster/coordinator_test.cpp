#include "driver/cluster/coordinator.h"

#include <gmock/gmock.h>

#include "frontend/notation/read.h"
#include "support/files.h"
#include "support/version.h"

namespace dojo::cluster {
namespace {

using search::MachineUse;
using testing::ElementsAre;
using testing::IsEmpty;

Measurement timed_at(const std::string& program, double seconds) {
  return {.schedule = {{"open"}}, .program = program, .seconds = seconds, .expert_seconds = 1};
}

class Ranks : public testing::Test {
 protected:
  /// Each rank is a host's name and its processor's.
  void start(const std::vector<std::pair<std::string, std::string>>& ranks,
             const std::vector<double>& weights = {1}) {
    std::vector<Workload> workloads;
    for (const double weight : weights) {
      const std::string text = fmt::format(
          "kernel k(x: f32[4]) -> y: f32[4]:\n    y[i] = {} * x[i]\n", workloads.size() + 2);
      Task task;
      task.kernel = read_program(text, "<test>");
      workloads.push_back({.task = task, .seconds = weight});
    }
    task_ = workloads.front().task;
    coordinator_.emplace(workloads, Terms{static_cast<int>(ranks.size()), 100}, store_);
    replies_.assign(ranks.size(), {});
    for (int rank = 0; const auto& [host, processor] : ranks) {
      say(rank++, Hello{source_fingerprint(), host, host, 8, platform(processor)});
    }
  }

  static store::Platform platform(const std::string& processor) {
    return {processor, "host", "cc"};
  }

  void say(int rank, const Request& request, double now = 0) {
    for (const Packet& packet : coordinator_->receive({rank, encode(request)}, now)) {
      replies_[packet.rank].push_back(decode_reply(packet.bytes));
    }
  }

  template <class Kind>
  Kind latest(int rank) {
    return std::get<Kind>(replies_[rank].back());
  }

  std::string stored_best(const std::string& processor) {
    coordinator_->save();
    return store_.best(store::task_on(task_, platform(processor))).value().program;
  }

  TemporaryDirectory directory_;
  Store store_{directory_.path() / "store.sqlite"};
  Task task_;
  std::optional<Coordinator> coordinator_;
  std::vector<std::vector<Reply>> replies_;
};

TEST(Turnstile, OneThatTimesIsAloneAndNoneIsOvertaken) {
  Turnstile turnstile;
  EXPECT_THAT(turnstile.ask(0, MachineUse::Compile), ElementsAre(0));
  EXPECT_THAT(turnstile.ask(1, MachineUse::Compile), ElementsAre(1));
  EXPECT_THAT(turnstile.ask(2, MachineUse::Time), IsEmpty());
  EXPECT_THAT(turnstile.ask(3, MachineUse::Compile), IsEmpty());
  EXPECT_THAT(turnstile.leave(0), IsEmpty());
  EXPECT_THAT(turnstile.ask(0, MachineUse::Time), IsEmpty());
  EXPECT_THAT(turnstile.leave(1), ElementsAre(2));
  EXPECT_THAT(turnstile.leave(3), IsEmpty());
  EXPECT_THAT(turnstile.leave(2), ElementsAre(0));
}

TEST_F(Ranks, OnOneHostTakeTurnsAndOneThatDiesGivesItsUp) {
  start({{"a", "zen"}, {"a", "zen"}, {"b", "zen"}});
  EXPECT_TRUE(latest<Assignment>(1).shares_host);
  EXPECT_FALSE(latest<Assignment>(2).shares_host);
  say(0, AskTurn{MachineUse::Time, 7});
  say(1, AskTurn{MachineUse::Time, 8});
  EXPECT_EQ(latest<Grant>(0).ticket, 7);
  EXPECT_EQ(replies_[1].size(), 1);
  const Packet next = coordinator_->lose(0, 1).front();
  EXPECT_EQ(next.rank, 1);
  EXPECT_EQ(std::get<Grant>(decode_reply(next.bytes)).ticket, 8);
}

TEST_F(Ranks, ShareCandidatesAndTimesOnlyWithLikeProcessors) {
  start({{"a", "zen"}, {"b", "zen"}, {"c", "arm"}});
  say(0, Claim{{"p", "q"}});
  say(0, Result{timed_at("p", 0.5)});
  say(0, Vote{timed_at("p", 0.5)});
  say(1, Claim{{"q", "r"}});
  EXPECT_THAT(latest<Answer>(1).claims.refused, ElementsAre("q"));
  EXPECT_EQ(latest<Answer>(1).claims.news.at(0).program, "p");
  EXPECT_EQ(latest<Answer>(1).best.value().schedule, timed_at("p", 0).schedule);
  say(2, Claim{{"q"}});
  EXPECT_THAT(latest<Answer>(2).claims.refused, IsEmpty());
  EXPECT_FALSE(latest<Answer>(2).best);
  say(2, Vote{timed_at("q", 0.1)});
  EXPECT_EQ(stored_best("zen"), "p");
  EXPECT_EQ(stored_best("arm"), "q");
}

TEST_F(Ranks, OverruleALuckyRaceAndAFault) {
  start({{"a", "zen"}, {"b", "zen"}});
  say(0, Vote{timed_at("lucky", 0.7)});
  say(1, Vote{timed_at("good", 0.8)});
  EXPECT_EQ(stored_best("zen"), "lucky");
  say(1, Vote{timed_at("lucky", 1.1)});
  EXPECT_EQ(stored_best("zen"), "good");
  say(0, Result{{.schedule = {{"open"}}, .program = "good", .fate = Fate::Wrong}});
  EXPECT_EQ(stored_best("zen"), "lucky");
}

TEST_F(Ranks, ResumeFromWhatWasSaved) {
  start({{"a", "zen"}});
  say(0, Result{timed_at("p", 0.5)});
  coordinator_->save_if_due(1);
  start({{"a", "zen"}});
  EXPECT_EQ(latest<Assignment>(0).history.at(0).program, "p");
  say(0, Claim{{"p"}});
  EXPECT_THAT(latest<Answer>(0).claims.refused, ElementsAre("p"));
}

TEST_F(Ranks, GetKernelsByTheirWeightsUntilTheDeadline) {
  start({{"a", "zen"}, {"b", "zen"}}, {3, 1});
  const Assignment first = latest<Assignment>(1);
  EXPECT_EQ(latest<Assignment>(0).seconds, 100);
  EXPECT_EQ(first.seconds, 50);
  EXPECT_NE(first.seed, latest<Assignment>(0).seed);
  say(1, Ready{}, 50);
  EXPECT_NE(latest<Assignment>(1).kernel, first.kernel);
  say(0, Ready{}, 99);
  EXPECT_FALSE(coordinator_->is_done());
  say(1, Ready{.waiting_seconds = 2}, 100);
  EXPECT_TRUE(coordinator_->is_done());
  EXPECT_EQ(coordinator_->accounts()[1].busy_seconds, 98);
}

}  // namespace
}  // namespace dojo::cluster
