// Searches whose candidates are made to misbehave. No test here depends on how fast Dojo's code is.
#include "tune/search/search.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backend/run/laps.h"
#include "frontend/notation/read.h"
#include "tune/expert/expert.h"

namespace dojo::search {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A search ends long before this, once its script has run out.
constexpr double kAmpleBudget = 3600;

constexpr const char* kRight = "for (int i = 0; i < 64; ++i) y[i] = 2 * x[i];";
constexpr const char* kSlow =
    "for (volatile int wait = 0; wait < 300000; ++wait) {}"
    "for (int i = 0; i < 64; ++i) y[i] = 2 * x[i];";

/// Proposes `split y.i 2`, `split y.i 3` and so on, for as long as they are new.
class ScriptedSearcher : public Searcher {
 public:
  ScriptedSearcher(Planner& planner, std::size_t count) : planner_(planner), count_(count) {}

  Batch propose(std::size_t count, double /*progress*/, const Stop& /*stop*/) override {
    Batch batch;
    for (; next_ < count_ && batch.size() < count; ++next_) {
      const Schedule schedule{{"open"}, {"split", {"y.i", std::to_string(next_ + 2)}}};
      const CandidatePtr candidate = planner_.plan({.schedule = schedule});
      if (planner_.claim(*candidate)) batch.push_back(candidate);
    }
    return batch;
  }
  void learn(const Batch& /*tried*/, const CandidatePtr& /*leader*/) override {}

 private:
  Planner& planner_;
  std::size_t count_;
  std::size_t next_ = 0;
};

/// The place in the script of a schedule, or nothing for the expert's.
std::optional<std::size_t> place_of(const Schedule& schedule) {
  if (schedule.empty() || schedule.back().kind != "split") return std::nullopt;
  return std::stoul(schedule.back().arguments.back()) - 2;
}

std::string library_with(const std::string& body) {
  return R"(#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
int kernel_packed(void *const *arrays, const int64_t *sizes, void *workspace) {
  const float *x = arrays[0];
  float *y = arrays[1];
  )" + body +
         R"(
  return 0;
}
size_t kernel_packed_workspace_bytes(const int64_t *sizes) { return 0; }
const char *kernel_error_string(int code) { return "no reason"; }
)";
}

class Searching : public testing::Test {
 protected:
  Searching() { problem_.target.threads = task_.target.threads = 1; }

  /// The expert's code is `expert`, and each candidate's is the next of `script`.
  Report search(const std::string& expert, const std::vector<std::string>& script) {
    settings_.stand_in_emitter = [=](const Candidate& candidate) {
      const std::optional<std::size_t> place = place_of(candidate.record.schedule);
      return library_with(place ? script.at(*place) : expert);
    };
    settings_.searcher = [&](const Start& start) {
      return std::make_unique<ScriptedSearcher>(start.planner, script.size());
    };
    return run_search(problem_, task_, store_, settings_);
  }

  std::optional<std::size_t> stored_best() { return place_of(store_.best(task_).value().schedule); }

  Problem problem_{read_program("kernel f(x: f32[64]) -> y: f32[64]:\n    y[i] = 2 * x[i]\n"),
                   target_named("host")};
  Task task_{problem_.program, {}, {}, problem_.target, "cc"};
  TemporaryDirectory directory_;
  Store store_{directory_.path() / "store.sqlite"};
  std::vector<std::optional<std::size_t>> accepted_;
  Settings settings_{.budget_seconds = kAmpleBudget, .accept = [this](const Schedule& schedule) {
                       accepted_.push_back(place_of(schedule));
                     }};
};

std::vector<Fate> fates_in(const Report& report) {
  std::map<std::optional<std::size_t>, Fate> by_place;
  for (const Measurement& fault : report.faults) {
    by_place[place_of(fault.schedule)] = fault.fate;
  }
  std::vector<Fate> fates;
  fates.reserve(by_place.size());
  for (const auto& [place, fate] : by_place) {
    fates.push_back(fate);
  }
  return fates;
}

TEST_F(Searching, OutlastsEveryKindOfBadCandidate) {
  const Report report = search(kSlow, {
                                          "abort();",
                                          "for (volatile int ever = 1; ever;) {}",
                                          "for (int i = 0; i < 64; ++i) y[i] = 3 * x[i];",
                                          "for (int i = 0; i < 63; ++i) y[i] = 2 * x[i];",
                                          "this is not C",
                                          "((float *)x)[0] = 1;",
                                          kRight,
                                      });
  EXPECT_THAT(fates_in(report), ElementsAre(Fate::Crashed, Fate::Hung, Fate::Wrong, Fate::Wrong,
                                            Fate::NotCompiled, Fate::Wrong));
  EXPECT_EQ(report.ending, Ending::Exhausted);
  EXPECT_THAT(accepted_, ElementsAre(6));
  EXPECT_EQ(stored_best(), 6);
}

TEST_F(Searching, TheExpertStandsUnlessItIsBeaten) {
  const Report report = search(kRight, {kSlow});
  EXPECT_TRUE(report.expert_stands);
  EXPECT_THAT(accepted_, ElementsAre(std::nullopt));
  EXPECT_EQ(stored_best(), std::nullopt);
}

TEST_F(Searching, AWinnerThatFailsTheFullCheckIsNotKept) {
  settings_.accept = [](const Schedule& schedule) {
    if (place_of(schedule)) throw Error("check failed: at another size");
  };
  const Report report = search(kSlow, {kRight});
  ASSERT_EQ(report.faults.size(), 1U);
  EXPECT_THAT(report.faults.front().fault, HasSubstr("at another size"));
  EXPECT_EQ(stored_best(), std::nullopt);
}

TEST_F(Searching, ASecondRunTriesOnlyWhatIsNew) {
  search(kSlow, {"abort();", kRight});
  const Report report = search(kSlow, {"abort();", kRight, std::string(kSlow) + kSlow});
  EXPECT_EQ(report.recalled, 3);
  EXPECT_EQ(report.timed, 1);
  EXPECT_TRUE(report.faults.empty());
  EXPECT_EQ(stored_best(), 1);
}

TEST_F(Searching, AnInterruptionKeepsTheBestSoFar) {
  bool has_winner = false;
  settings_.show = [&](const Report& report) { has_winner = !report.expert_stands; };
  settings_.is_interrupted = [&] { return has_winner; };
  std::vector<std::string> script(60, "abort();");
  script.front() = kRight;
  const Report report = search(kSlow, script);
  EXPECT_EQ(report.ending, Ending::Interrupted);
  EXPECT_LT(report.faults.size(), script.size() - 1);
  EXPECT_THAT(accepted_, ElementsAre(0));
}

TEST(Laps, DriftCancelsWithinARound) {
  const Laps leader{1, 2, 4, 1, 3, 2, 5};
  Laps faster = leader;
  std::ranges::for_each(faster, [](double& lap) { lap *= 0.9; });
  EXPECT_NEAR(gap_between(faster, leader).loss, std::log(0.9), 1e-12);
  EXPECT_TRUE(gap_between(faster, leader).is_gain());
}

TEST(Laps, OneLuckyLapIsNoGain) {
  EXPECT_FALSE(gap_between({1, 1, 0.5, 1, 1}, {1, 1, 1, 1, 1}).is_gain());
  EXPECT_FALSE(gap_between({0.5}, {1}).is_gain());
}

}  // namespace
}  // namespace dojo::search
