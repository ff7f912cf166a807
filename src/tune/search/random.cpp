// The baseline: it takes the same steps as annealing, but heeds neither times nor the cost model.
#include "backend/run/check/random.h"
#include "tune/search/searcher.h"
#include "tune/search/steps.h"

namespace dojo::search {
namespace {

class RandomSearcher : public Searcher {
 public:
  explicit RandomSearcher(const Start& start)
      : planner_(start.planner), random_(start.seed), bases_{start.root} {}

  Batch propose(std::size_t count, double /*progress*/, const Stop& stop) override {
    constexpr std::size_t kMostMisses = 300;
    Batch batch;
    for (std::size_t misses = 0; batch.size() < count && misses < kMostMisses && !stop();) {
      std::vector<Recipe> recipes;
      while (batch.size() + recipes.size() < count) {
        recipes.push_back(draw());
      }
      for (const CandidatePtr& candidate : planner_.plan_all(recipes, stop)) {
        const bool is_new = candidate && planner_.claim(*candidate);
        misses = is_new ? 0 : misses + 1;
        if (is_new) batch.push_back(candidate);
      }
    }
    // Some decisions are met only under other choices.
    constexpr std::size_t kMostBases = 64;
    if (!batch.empty() && bases_.size() < kMostBases) bases_.push_back(batch.front());
    return batch;
  }

  void learn(const Batch& /*tried*/, const CandidatePtr& /*leader*/) override {}

 private:
  Recipe draw() {
    const CandidatePtr base = random_.below(2) == 0 ? bases_.front() : random_.one_of(bases_);
    if (base->decisions.empty() || random_.below(4) == 0) {
      const std::vector<Step> moves = move_steps(*base);
      if (!moves.empty()) return recipe_for(base, {random_.one_of(moves)});
    }
    constexpr int kMostChanges = 3;
    std::vector<Step> steps;
    const std::int64_t changes = base->decisions.empty() ? 0 : 1 + random_.below(kMostChanges);
    while (std::ssize(steps) < changes) {
      const Decision decision = random_.one_of(base->decisions);
      const std::string value = random_.one_of(decision.alternatives).value;
      steps.push_back({.topic = decision.key, .to = value, .rule = decision.rule});
    }
    return recipe_for(base, steps);
  }

  Planner& planner_;
  check::Random random_;
  Batch bases_;
};

}  // namespace

std::unique_ptr<Searcher> make_random_searcher(const Start& start) {
  return std::make_unique<RandomSearcher>(start);
}

}  // namespace dojo::search
