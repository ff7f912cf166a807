// The game of moves, as the agent's board.
#include "learn/agent.h"
#include "learn/encoder.h"
#include "learn/searchers.h"
#include "search/steps.h"

namespace dojo::learn {
namespace {

constexpr std::size_t kMostEmbedded = 32;
/// Many moves are refused, so up to this many times as many are tried.
constexpr int kMostRounds = 4;
/// A program that takes this many times as long as the first, or fails, earns nothing.
constexpr double kHopeless = 3;

class AgentSearcher : public search::Searcher, private Board {
 public:
  AgentSearcher(const search::Start& start, std::unique_ptr<Encoder> encoder)
      : planner_(start.planner),
        root_(start.root),
        encoder_(std::move(encoder)),
        random_(start.seed) {}

  search::Batch propose(std::size_t count, double /*progress*/, const search::Stop& stop) override {
    stop_ = stop;
    search::Batch batch;
    try {
      if (!agent_) {
        add_places({root_});
        agent_.emplace(static_cast<Board&>(*this), random_.bits());
      }
      for (const Place place : agent_->explore(count)) {
        planner_.claim(*places_[place].candidate);
        batch.push_back(places_[place].candidate);
      }
    } catch (const Abandoned&) {
      return {};
    }
    return batch;
  }

  void learn(const search::Batch& /*tried*/, const search::CandidatePtr& /*leader*/) override {}

 private:
  struct Known {
    search::CandidatePtr candidate;
    Embedding embedding;
  };

  Places neighbours(Place place) override {
    const search::CandidatePtr base = places_[place].candidate;
    if (base->has_fault()) return {};
    std::map<std::string, std::vector<search::Step>> topics;
    for (const auto& steps : {search::choice_steps(*base), search::move_steps(*base)}) {
      for (const search::Step& step : steps) {
        topics[step.topic].push_back(step);
      }
    }
    std::map<std::string, search::CandidatePtr> found;
    for (int round = 0; round < kMostRounds && found.size() < kMostEmbedded; ++round) {
      std::vector<search::Recipe> recipes;
      while (!topics.empty() && found.size() + recipes.size() < kMostEmbedded) {
        recipes.push_back(search::recipe_for(base, {draw(topics)}));
      }
      for (const search::CandidatePtr& candidate : planner_.plan_all(recipes, stop_)) {
        if (candidate && candidate->record.program != base->record.program)
          found.emplace(candidate->record.program, candidate);
      }
    }
    if (stop_()) throw Abandoned();
    search::Batch candidates;
    for (const auto& [program, candidate] : found) {
      candidates.push_back(candidate);
    }
    return add_places(candidates);
  }

  /// A topic is drawn first, so that the kinds of move with many sites do not crowd out the rest.
  search::Step draw(std::map<std::string, std::vector<search::Step>>& topics) {
    const auto topic = std::next(topics.begin(), random_.below(std::ssize(topics)));
    std::vector<search::Step>& steps = topic->second;
    std::swap(steps[random_.below(std::ssize(steps))], steps.back());
    search::Step step = steps.back();
    steps.pop_back();
    if (steps.empty()) topics.erase(topic);
    return step;
  }

  /// Each program is embedded once.
  Places add_places(const search::Batch& candidates) {
    search::Batch fresh = candidates;
    std::erase_if(fresh, [&](const search::CandidatePtr& each) {
      return numbers_.contains(each->record.program);
    });
    const std::vector<Embedding> embeddings = encoder_->embed(fresh, stop_);
    for (std::size_t at = 0; at < fresh.size(); ++at) {
      numbers_[fresh[at]->record.program] = places_.size();
      places_.push_back({fresh[at], embeddings[at]});
    }
    Places places;
    for (const search::CandidatePtr& candidate : candidates) {
      places.push_back(numbers_.at(candidate->record.program));
    }
    return places;
  }

  const Embedding& embedding(Place place) const override { return places_[place].embedding; }

  /// The logarithm of its speed.
  std::optional<double> reward(Place place) const override {
    const search::Candidate& candidate = *places_[place].candidate;
    if (planner_.is_new(candidate)) return std::nullopt;
    const std::optional<double> loss = planner_.known_loss(candidate);
    if (!loss || candidate.has_fault()) return 0;
    return std::max(std::log(kHopeless) + root_loss_ - *loss, 0.0);
  }

  search::Planner& planner_;
  search::CandidatePtr root_;
  double root_loss_ = planner_.known_loss(*root_).value_or(0);
  std::unique_ptr<Encoder> encoder_;
  check::Random random_;
  search::Stop stop_;
  std::vector<Known> places_;
  std::map<std::string, Place> numbers_;
  std::optional<Agent> agent_;
};

}  // namespace

std::unique_ptr<search::Searcher> make_agent_searcher(const search::Start& start,
                                                      const std::optional<Endpoint>& endpoint) {
  return std::make_unique<AgentSearcher>(
      start, endpoint ? make_language_encoder(*endpoint) : make_structure_encoder(start.problem));
}

}  // namespace dojo::learn
