// The game of moves, as the agent's graph of states.
#include "tune/learn/agent.h"
#include "tune/learn/reward.h"
#include "tune/learn/sampler.h"
#include "tune/learn/searchers.h"

namespace dojo::learn {
namespace {

constexpr std::size_t kMostEmbedded = 32;
/// Many moves are refused, so others are drawn in their stead, up to this many times.
constexpr int kMostRounds = 3;
/// A place with this many moves that have not been measured is surveyed no further.
constexpr std::size_t kMostWaiting = 256;

class AgentSearcher : public search::Searcher {
 public:
  AgentSearcher(const search::Start& start, std::unique_ptr<Encoder> encoder,
                std::optional<Policy> policy)
      : planner_(start.planner),
        root_(start.root),
        encoder_(std::move(encoder)),
        policy_(std::move(policy)),
        random_(start.seed),
        sampler_(random_.bits()) {}

  search::Batch propose(std::size_t count, double /*progress*/, const search::Stop& stop) override {
    stop_ = stop;
    try {
      if (!agent_) begin();
      asked_ = agent_->explore(count);
    } catch (const Abandoned&) {
      return {};
    }
    search::Batch batch;
    for (const Transition& move : asked_) {
      planner_.claim(*batch.emplace_back(candidates_[move.to]));
    }
    return batch;
  }

  void learn(const search::Batch& /*tried*/, const search::CandidatePtr& /*leader*/) override {
    for (Place place = 0; place < states_.size(); ++place) {
      states_[place].reward = reward_of(*candidates_[place]);
    }
    for (const Transition& move : std::exchange(asked_, {})) {
      sampler_.hear_of_gain(steps_.at(move), *states_[move.to].reward - *states_[move.from].reward);
    }
  }

 private:
  void begin() {
    add_places({root_});
    std::optional<Network> prior;
    if (policy_) prior = policy_->network_for(states_.front().embedding);
    agent_.emplace(states_, [this](Place place) { survey(place); }, random_.bits(), prior);
  }

  void survey(Place place) {
    const search::CandidatePtr base = candidates_[place];
    const auto is_waiting = [&](Place next) { return !states_[next].reward; };
    const std::size_t waiting = std::ranges::count_if(states_[place].next, is_waiting);
    if (base->has_fault() || waiting >= kMostWaiting) return;
    search::Batch found;
    std::vector<search::Step> steps;
    for (int round = 0; round < kMostRounds; ++round) {
      plan_more(base, found, steps);
    }
    if (stop_()) throw Abandoned();
    add_places(found);

    std::vector<Transition> moves;
    for (std::size_t at = 0; at < found.size(); ++at) {
      const Transition move{place, places_.at(found[at]->record.program)};
      if (!steps_.emplace(move, steps[at]).second) continue;
      states_[place].next.push_back(move.to);
      moves.push_back(move);
    }
    rate(moves);
  }

  void plan_more(const search::CandidatePtr& base, search::Batch& found,
                 std::vector<search::Step>& steps) {
    if (found.size() == kMostEmbedded) return;
    const std::vector<search::Step> drawn = sampler_.draw(*base, kMostEmbedded - found.size());
    std::vector<search::Recipe> recipes;
    recipes.reserve(drawn.size());
    for (const search::Step& step : drawn) {
      recipes.push_back(search::recipe_for(base, {step}));
    }
    const search::Batch planned = planner_.plan_all(recipes, stop_);
    for (std::size_t at = 0; at < drawn.size(); ++at) {
      if (planned[at] && !is_old_ground(*planned[at])) {
        found.push_back(planned[at]);
        steps.push_back(drawn[at]);
      } else {
        sampler_.hear_of_appeal(drawn[at], false);
      }
    }
  }

  /// With a way back, a wasted move would be worth nearly as much as a good one.
  bool is_old_ground(const search::Candidate& candidate) const {
    const auto place = places_.find(candidate.record.program);
    return place != places_.end() && states_[place->second].reward;
  }

  void rate(const std::vector<Transition>& moves) {
    if (moves.empty()) return;
    const std::vector<float> gains = agent_->values().gains(moves);
    std::vector<float> ranked = gains;
    std::ranges::sort(ranked, std::greater());
    const float bar = ranked[ranked.size() / 4];
    for (std::size_t at = 0; at < moves.size(); ++at) {
      sampler_.hear_of_appeal(steps_.at(moves[at]), gains[at] > bar);
    }
  }

  /// Each program is embedded once.
  void add_places(const search::Batch& candidates) {
    search::Batch fresh = candidates;
    std::erase_if(fresh, [&](const search::CandidatePtr& each) {
      return places_.contains(each->record.program);
    });
    const std::vector<Embedding> embeddings = encoder_->embed(fresh, stop_);
    for (std::size_t at = 0; at < fresh.size(); ++at) {
      if (!places_.emplace(fresh[at]->record.program, states_.size()).second) continue;
      states_.push_back({embeddings[at], reward_of(*fresh[at])});
      candidates_.push_back(fresh[at]);
    }
  }

  std::optional<double> reward_of(const search::Candidate& candidate) const {
    if (planner_.is_new(candidate)) return std::nullopt;
    const std::optional<double> loss = planner_.known_loss(candidate);
    return loss && !candidate.has_fault() ? reward_for(*loss) : 0;
  }

  search::Planner& planner_;
  search::CandidatePtr root_;
  std::unique_ptr<Encoder> encoder_;
  std::optional<Policy> policy_;
  check::Random random_;
  Sampler sampler_;
  search::Stop stop_;
  StateGraph states_;
  /// The candidate at each place, and the place of each fingerprint.
  search::Batch candidates_;
  std::map<std::string, Place> places_;
  std::map<Transition, search::Step> steps_;
  std::vector<Transition> asked_;
  std::optional<Agent> agent_;
};

}  // namespace

std::unique_ptr<search::Searcher> make_agent_searcher(const search::Start& start,
                                                      const std::optional<Endpoint>& endpoint,
                                                      const std::optional<Policy>& policy) {
  return std::make_unique<AgentSearcher>(start, make_encoder(start.problem, endpoint), policy);
}

}  // namespace dojo::learn
