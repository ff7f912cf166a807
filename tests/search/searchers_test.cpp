// The strategies, against made-up times.
#include <gtest/gtest.h>

#include "frontend/notation/read.h"
#include "tune/search/searcher.h"

namespace dojo::search {
namespace {

Problem product() {
  Problem problem{read_program("kernel f(a: f32[300, 500], b: f32[500, 400]) -> c: f32[300, 400]:\n"
                               "    c[i, j] = sum[k](a[i, k] * b[k, j])\n"),
                  target_named("avx2")};
  problem.target.threads = 1;
  problem.target.l1_bytes = 32 << 10;
  problem.target.l2_bytes = 512 << 10;
  problem.target.l3_bytes = 32 << 20;
  return problem;
}

/// Two choices each save a fifth, and all else costs a little.
void pretend_to_time(Candidate& candidate) {
  Measurement& record = candidate.record;
  record.expert_seconds = 1;
  record.seconds = 1 + (0.01 * static_cast<double>(record.choices.size() + record.extra_moves));
  for (const char* key : {"unroll c.i", "panels c.i"}) {
    if (record.choices.contains(key)) record.seconds *= 0.8;
  }
  candidate.binary = "compiled";
}

/// All that a searcher proposes in some rounds.
Batch proposals_of(const std::string& name, std::uint64_t seed, int rounds) {
  const Problem problem = product();
  Planner planner(problem);
  CandidatePtr leader = planner.plan({});
  pretend_to_time(*leader);
  planner.claim(*leader);
  const std::vector<Measurement> history;
  const auto searcher = (name == "anneal" ? make_annealer : make_random_searcher)(
      {problem, planner, leader, history, seed});
  searcher->learn({leader}, leader);
  Batch all;
  for (int round = 0; round < rounds; ++round) {
    const Batch batch = searcher->propose(4, 1.0 * round / rounds, [] { return false; });
    for (const CandidatePtr& candidate : batch) {
      pretend_to_time(*candidate);
      planner.note(candidate->record);
      if (candidate->loss() < leader->loss()) leader = candidate;
      all.push_back(candidate);
    }
    searcher->learn(batch, leader);
  }
  return all;
}

std::vector<std::string> programs_of(const Batch& batch) {
  std::vector<std::string> programs;
  for (const CandidatePtr& candidate : batch) {
    programs.push_back(candidate->record.program);
  }
  return programs;
}

TEST(Annealing, CombinesGainsThatItFoundApart) {
  const Batch tried = proposals_of("anneal", 0, 6);
  EXPECT_LT(std::ranges::min(tried, {}, &Candidate::loss)->record.seconds, 0.7);
}

TEST(Annealing, GoesOnToSingleMoves) {
  const auto has_extra_move = [](const CandidatePtr& tried) {
    return tried->record.extra_moves > 0;
  };
  EXPECT_TRUE(std::ranges::any_of(proposals_of("anneal", 0, 20), has_extra_move));
}

TEST(Searchers, RepeatWithASeedAndNeverProposeAProgramTwice) {
  for (const char* name : {"anneal", "random"}) {
    const std::vector<std::string> programs = programs_of(proposals_of(name, 7, 4));
    EXPECT_EQ(programs, programs_of(proposals_of(name, 7, 4))) << name;
    EXPECT_GE(programs.size(), 12U) << name;
    EXPECT_EQ(Names(programs.begin(), programs.end()).size(), programs.size()) << name;
  }
}

TEST(Searchers, ProposeSchedulesThatReplay) {
  for (const CandidatePtr& candidate : proposals_of("random", 1, 8)) {
    EXPECT_TRUE(open_all(replay(product().program, candidate->record.schedule)) ==
                candidate->program);
  }
}

}  // namespace
}  // namespace dojo::search
