// Whatever legal moves are played on whatever program, the compiled C agrees with the interpreter.
//
// DOJO_PROPERTY_SEED is the first seed, and DOJO_PROPERTY_CASES the number of cases.
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "property/case.h"
#include "support/process.h"

namespace dojo::property {
namespace {

constexpr std::uint64_t kQuickSlice = 400;
constexpr std::size_t kBatchSize = 40;
constexpr int kMostFailures = 10;

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const auto text = environment_variable(name);
  return text ? std::stoull(*text) : otherwise;
}

class Campaign {
 public:
  void add(std::uint64_t seed, Hardware hardware) {
    Case next(seed, hardware);
    if (const Fault fault = next.prepare()) return report(next, *fault);
    std::vector<Case>& batch = batches_[next.compiler()];
    batch.push_back(std::move(next));
    if (batch.size() == kBatchSize) flush(batch);
  }

  void finish() {
    for (auto& [compiler, batch] : batches_) {
      if (!batch.empty() && !has_seen_enough()) flush(batch);
    }
    std::cout << "passed:" << counts_text(passed_) << "\nrandom moves:" << counts_text(moves_)
              << "\n";
  }

  bool has_seen_enough() const { return failures_ >= kMostFailures; }

 private:
  using Counts = std::map<std::string, int>;

  static std::string counts_text(const Counts& counts) {
    std::string text;
    for (const auto& [name, count] : counts) {
      text += fmt::format("{} {} {}", text.empty() ? "" : ",", count, name);
    }
    return text;
  }

  void flush(std::vector<Case>& batch) {
    std::vector<Job> jobs;
    jobs.reserve(batch.size());
    for (const Case& member : batch) {
      jobs.push_back(member.job());
    }
    const std::vector<Fault> faults = run_batch(batch.front().compiler(), jobs);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (const Fault& fault = faults[i]) {
        report(batch[i], *fault);
      } else {
        count(batch[i]);
      }
    }
    batch.clear();
  }

  void count(const Case& passed) {
    const Command& compiler = passed.compiler();
    ++passed_["cases"];
    ++passed_["with " + compiler.front()];
    if (std::ranges::count(compiler, "-DSANITIZED") > 0) ++passed_["sanitized"];
    if (passed.is_by_expert()) {
      ++passed_["by the expert"];
      return;
    }
    for (const Move& move : passed.schedule()) {
      ++moves_[move.kind];
    }
  }

  void report(Case& failed, const std::string& fault) {
    if (has_seen_enough()) return;
    ++failures_;
    ADD_FAILURE() << failed.explain(fault);
  }

  std::map<Command, std::vector<Case>> batches_;
  Counts passed_;
  Counts moves_;
  int failures_ = 0;
};

void run_campaign(Hardware hardware, std::uint64_t usual_cases) {
  const std::uint64_t first = setting("DOJO_PROPERTY_SEED", 1);
  const std::uint64_t cases = setting("DOJO_PROPERTY_CASES", usual_cases);
  Campaign campaign;
  for (std::uint64_t seed = first; seed < first + cases && !campaign.has_seen_enough(); ++seed) {
    campaign.add(seed, hardware);
  }
  campaign.finish();
}

TEST(Property, CompiledCodeAgreesWithTheInterpreter) { run_campaign(Hardware::Cpu, kQuickSlice); }

TEST(Property, CodeForAGpuAgreesWithTheInterpreter) {
  run_campaign(Hardware::Gpu, kQuickSlice / 8);
}

}  // namespace
}  // namespace dojo::property
