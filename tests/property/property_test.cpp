// Whatever legal moves are played on whatever program, the compiled C agrees with the interpreter.
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "core/moves/kinds.h"
#include "core/target/units.h"
#include "property/case.h"
#include "property/settings.h"

namespace dojo::property {
namespace {

constexpr std::uint64_t kQuickSlice = 400;
constexpr std::uint64_t kCasesForEachOnAGpu = 8;
constexpr std::size_t kBatchSize = 40;
constexpr int kMostFailures = 10;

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
              << "\nunits:" << counts_text(units_) << "\n";
  }

  void expect_every_move() const {
    for (const MoveKind* kind : kMoveKinds) {
      EXPECT_TRUE(moves_.contains(std::string(kind->name))) << kind->name << " was never played";
    }
    for (const MatrixUnit& unit : unit_table()) {
      // No move lays nibbles out for a unit. tests/api/stored_weight_test.cpp reaches that one.
      if (is_nibble(unit.first)) continue;
      EXPECT_TRUE(units_.contains(std::string(unit.name))) << "no code was made for " << unit.name;
    }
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
    if (std::ranges::count(compiler, "-O2") > 0) ++passed_["optimised"];
    if (passed.is_by_expert()) {
      // Its moves depend on the host.
      ++passed_["by the expert"];
      return;
    }
    for (const Move& move : passed.schedule()) {
      ++moves_[move.kind];
    }
    const std::string source = passed.job().code.source;
    for (const MatrixUnit& unit : unit_table()) {
      const std::string helper =
          fmt::format("dojo_{}_{}_", unit.tile_side > 0 ? "tile" : "unit", unit.name);
      if (source.find(helper) != std::string::npos) ++units_[std::string(unit.name)];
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
  Counts units_;
  int failures_ = 0;
};

TEST(Property, CompiledCodeAgreesWithTheInterpreter) {
  const Seeds seeds(kQuickSlice);
  Campaign campaign;
  for (std::uint64_t seed = seeds.first; seed < seeds.end && !campaign.has_seen_enough(); ++seed) {
    campaign.add(seed, Hardware::Cpu);
    if (seed % kCasesForEachOnAGpu == 0) campaign.add(seed / kCasesForEachOnAGpu, Hardware::Gpu);
  }
  campaign.finish();
  if (seeds.end - seeds.first >= kQuickSlice) campaign.expect_every_move();
}

}  // namespace
}  // namespace dojo::property
