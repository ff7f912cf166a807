// Simulated annealing in which each step is chosen, not drawn: a search has time for only about a
// hundred of them.
#include <algorithm>
#include <list>

#include "backend/run/check/random.h"
#include "tune/search/beliefs.h"
#include "tune/search/searcher.h"

namespace dojo::search {
namespace {

/// In units of loss: at first the walk may accept a step that is a few percent slower.
constexpr double kFirstTemperature = 0.02;
constexpr double kLastTemperature = 0.003;
constexpr double kLeastGain = 0.008;
/// A candidate with decisions that the walk lacks gets a hearing although it is this much slower.
constexpr double kWidestBranch = 0.5;
constexpr std::size_t kMostBranches = 2;

struct Idea {
  CandidatePtr base;
  std::vector<Step> steps;
  /// Added to its hope: chance, and for a branch its base's distance from the walk.
  double handicap = 0;
  CandidatePtr planned;
  bool is_spent = false;
};

Names keys_of(const Candidate& candidate) {
  Names keys;
  for (const Decision& decision : candidate.decisions) {
    keys.insert(decision.key);
  }
  return keys;
}

/// The change in loss by the cost model.
double forecast(const Idea& idea) {
  if (!idea.planned || idea.planned->cycles <= 0 || idea.base->cycles <= 0) return 0;
  return std::log(idea.planned->cycles / idea.base->cycles);
}

class Annealer : public Searcher {
 public:
  explicit Annealer(const Start& start)
      : planner_(start.planner), random_(start.seed), current_(start.root), best_(start.root) {
    beliefs_.recall(start.history);
  }

  Batch propose(std::size_t count, double progress, const Stop& stop) override {
    temperature_ = kFirstTemperature * std::pow(kLastTemperature / kFirstTemperature, progress);
    Batch batch = propose_near_walk(count, stop);
    if (batch.empty() && current_ != best_) {
      current_ = best_;
      batch = propose_near_walk(count, stop);
    }
    return batch;
  }

  void learn(const Batch& tried, const CandidatePtr& leader) override {
    for (const Idea& idea : proposed_) {
      if (!idea.planned->is_timed()) continue;
      const double change = idea.planned->loss() - idea.base->loss();
      if (idea.steps.size() == 1) beliefs_.observe(idea.steps.front(), change);
      beliefs_.observe_model(forecast(idea), change);
    }
    proposed_.clear();

    CandidatePtr fastest;
    for (const CandidatePtr& candidate : tried) {
      // One that was never compiled has the code of another.
      if (!candidate->is_timed() || candidate->binary.empty()) continue;
      if (!fastest || candidate->loss() < fastest->loss()) fastest = candidate;
      CandidatePtr& kept = families_[keys_of(*candidate)];
      if (!kept || !kept->is_timed() || candidate->loss() < kept->loss()) kept = candidate;
    }
    walk(fastest, leader);
  }

 private:
  void walk(const CandidatePtr& fastest, const CandidatePtr& leader) {
    const bool is_new_leader = leader != best_;
    best_ = leader;
    if (is_new_leader || !current_->is_timed()) {
      current_ = leader;
      return;
    }
    if (fastest) {
      const double rise = fastest->loss() - current_->loss();
      // Moving on means planning new neighbours, so even a tie is not always followed.
      const double chance = 1 / (1 + std::exp((rise + (kLeastGain / 2)) / temperature_));
      if (random_.between(0, 1) < chance) current_ = fastest;
    }
    if (current_->loss() > leader->loss() + temperature_) current_ = leader;
  }

  Batch propose_near_walk(std::size_t count, const Stop& stop) {
    gather_ideas();
    Batch batch;
    while (batch.empty() && !stop() && plan_shortlist(count, stop)) {
      for (Idea* idea : most_hopeful(count, /*only_planned=*/true)) {
        idea->is_spent = true;
        if (!planner_.claim(*idea->planned)) continue;
        proposed_.push_back(*idea);
        batch.push_back(idea->planned);
      }
    }
    return batch;
  }

  /// Keeps what has been planned around bases that are still of interest.
  void gather_ideas() {
    Batch bases = branches();
    bases.push_back(current_);
    ideas_.remove_if([&](const Idea& idea) {
      return idea.is_spent || idea.steps.size() > 1 || std::ranges::count(bases, idea.base) == 0;
    });
    std::erase_if(opened_,
                  [&](const CandidatePtr& base) { return !std::ranges::count(bases, base); });
    if (std::ranges::count(opened_, current_) == 0 || opened_as_walk_ != current_) {
      ideas_.remove_if([&](const Idea& idea) { return idea.base == current_; });
      add_ideas(current_, choice_steps(*current_), 0);
      add_ideas(current_, move_steps(*current_), 0);
      opened_.push_back(current_);
      opened_as_walk_ = current_;
    }
    const Names usual = keys_of(*current_);
    for (const CandidatePtr& base : bases) {
      if (std::ranges::count(opened_, base) > 0) continue;
      std::vector<Step> steps = choice_steps(*base);
      std::erase_if(steps, [&](const Step& step) { return usual.contains(step.topic); });
      add_ideas(base, steps, 0.2 * std::max(base->loss() - current_->loss(), 0.0));
      opened_.push_back(base);
    }
    combine_gains();
  }

  void add_ideas(const CandidatePtr& base, const std::vector<Step>& steps, double handicap) {
    for (const Step& step : steps) {
      ideas_.push_back({base, {step}, handicap + random_.between(0, temperature_ / 4)});
    }
  }

  /// The best candidates whose decisions differ from the walk's, such as another algorithm's.
  Batch branches() const {
    const Names usual = keys_of(*current_);
    Batch found;
    for (const auto& [keys, candidate] : families_) {
      if (std::ranges::includes(usual, keys) || !candidate->is_timed()) continue;
      if (candidate->loss() < current_->loss() + kWidestBranch) found.push_back(candidate);
    }
    std::ranges::sort(found, {}, &Candidate::loss);
    found.resize(std::min(found.size(), kMostBranches));
    return found;
  }

  /// Adds the ideas of taking at once the two best known gains, and all of them.
  void combine_gains() {
    std::vector<Step> gains = choice_steps(*current_);
    const auto change = [this](const Step& step) {
      return beliefs_.known_change(step).value_or(0);
    };
    std::erase_if(gains, [&](const Step& step) { return change(step) > -kLeastGain; });
    std::ranges::sort(gains, {}, change);
    Names topics;
    std::vector<Step> combined;
    for (const Step& step : gains) {
      if (topics.insert(step.topic).second) combined.push_back(step);
    }
    if (combined.size() > 2) ideas_.push_back({current_, {combined[0], combined[1]}});
    if (combined.size() > 1) ideas_.push_back({current_, combined});
  }

  /// Plans more ideas than are needed, so that the cost model has a say. False if none is left.
  bool plan_shortlist(std::size_t count, const Stop& stop) {
    constexpr int kMostPasses = 6;
    for (int pass = 0; pass < kMostPasses && !stop(); ++pass) {
      std::vector<Idea*> shortlist = most_hopeful(2 * count, /*only_planned=*/false);
      if (shortlist.empty()) return false;
      std::erase_if(shortlist, [](const Idea* idea) { return idea->planned != nullptr; });
      // Many ideas are refused or change nothing, and others then take their places.
      if (plan_ideas(shortlist, stop) <= count / 2) break;
    }
    return true;
  }

  /// Returns how many came to nothing.
  std::size_t plan_ideas(const std::vector<Idea*>& ideas, const Stop& stop) {
    std::vector<Recipe> recipes;
    recipes.reserve(ideas.size());
    for (const Idea* idea : ideas) {
      recipes.push_back(recipe_for(idea->base, idea->steps));
    }
    const Batch planned = planner_.plan_all(recipes, stop);
    for (std::size_t index = 0; index < ideas.size(); ++index) {
      Idea& idea = *ideas[index];
      idea.planned = planned[index];
      idea.is_spent = !idea.planned || !planner_.is_new(*idea.planned);
      if (!idea.planned || idea.steps.size() > 1 || idea.steps[0].kind != Step::Kind::Choose) {
        continue;
      }
      if (const std::optional<double> loss = planner_.known_loss(*idea.planned)) {
        beliefs_.observe(idea.steps.front(), *loss - idea.base->loss());
      }
    }
    return std::ranges::count_if(ideas, &Idea::is_spent);
  }

  /// Each pick makes the others of its topic less attractive, so that a batch is varied.
  std::vector<Idea*> most_hopeful(std::size_t count, bool only_planned) {
    std::map<std::string, int> pending;
    std::vector<std::pair<double, Idea*>> open;
    for (Idea& idea : ideas_) {
      if (idea.planned && !planner_.is_new(*idea.planned)) idea.is_spent = true;
      if (!idea.is_spent && (idea.planned || !only_planned))
        open.emplace_back(hope(idea, 0), &idea);
    }
    std::vector<Idea*> picked;
    while (picked.size() < count && !open.empty()) {
      const auto best = std::ranges::min_element(open, {}, &std::pair<double, Idea*>::first);
      const std::string& topic = picked.emplace_back(best->second)->steps.front().topic;
      open.erase(best);
      const int now_pending = ++pending[topic];
      for (auto& [score, idea] : open) {
        if (idea->steps.front().topic == topic) score = hope(*idea, now_pending);
      }
    }
    return picked;
  }

  double hope(const Idea& idea, int pending) const {
    double sum = idea.handicap;
    for (const Step& step : idea.steps) {
      sum += beliefs_.hope(step, pending);
    }
    const Step& first = idea.steps.front();
    if (first.kind != Step::Kind::Choose) return sum + beliefs_.discount(forecast(idea));
    // A gain that was measured is a surer thing than a hope, and needs no forecast.
    if (beliefs_.known_change(first)) return sum < -kLeastGain ? 2 * sum : sum;
    // The expert's guess has already said part of what the model says.
    return sum + (0.5 * beliefs_.discount(forecast(idea)));
  }

  Planner& planner_;
  check::Random random_;
  Beliefs beliefs_;
  double temperature_ = kFirstTemperature;
  CandidatePtr current_;
  CandidatePtr best_;
  /// The fastest candidate with each set of decisions.
  std::map<Names, CandidatePtr> families_;
  /// The bases whose ideas have been listed. A branch has only some of its own.
  Batch opened_;
  CandidatePtr opened_as_walk_;
  std::list<Idea> ideas_;
  std::vector<Idea> proposed_;
};

}  // namespace

std::unique_ptr<Searcher> make_annealer(const Start& start) {
  return std::make_unique<Annealer>(start);
}

}  // namespace dojo::search
