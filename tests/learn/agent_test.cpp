#include "tune/learn/agent.h"

#include <gmock/gmock.h>

namespace dojo::learn {
namespace {

/// From each place of the main road a side road leads to a small gain, and ends. The main road
/// itself gets slower at every step until its last.
class Valley {
 public:
  static constexpr Place kEnd = 4;
  static constexpr Place kCount = (2 * kEnd) + 1;

  Valley() : states_(kCount) {
    for (Place place = 0; place < kCount; ++place) {
      states_[place].embedding.resize(kCount);
      states_[place].embedding[place] = 1;
    }
    measure(0);
  }

  Agent agent(std::uint64_t seed, const std::optional<Network>& prior = {}) {
    const auto survey = [this](Place place) {
      if (place < kEnd) states_[place].next = {place + kEnd + 1, place + 1};
    };
    return {states_, survey, seed, prior};
  }

  /// Returns the places in the order in which they were measured.
  Places play_out(Agent& agent) {
    Places measured;
    for (auto asked = agent.explore(1); !asked.empty(); asked = agent.explore(1)) {
      EXPECT_FALSE(states_[asked.front().to].reward);
      measure(measured.emplace_back(asked.front().to));
    }
    return measured;
  }

 private:
  void measure(Place place) {
    constexpr std::array<double, kCount> kRewards{1, 0.8, 0.6, 0.4, 3, 1.5, 1.2, 1, 0.8};
    states_[place].reward = kRewards[place];
  }

  StateGraph states_;
};

TEST(Agent, LearnsTheBestPathThroughSlowerPlaces) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Valley valley;
    Agent agent = valley.agent(seed);
    valley.play_out(agent);
    agent.values().train(400);
    EXPECT_THAT(agent.best_path(), testing::ElementsAre(0, 1, 2, 3, 4)) << "seed " << seed;
  }
}

TEST(Agent, ReachesTheEndSoonerWithWhatAnotherLearnt) {
  Valley first;
  Agent teacher = first.agent(0);
  first.play_out(teacher);
  teacher.values().train(400);
  const auto measurements_needed = [](const std::optional<Network>& prior) {
    std::ptrdiff_t total = 0;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      Valley valley;
      Agent agent = valley.agent(seed, prior);
      const Places measured = valley.play_out(agent);
      total += std::ranges::find(measured, Valley::kEnd) - measured.begin() + 1;
    }
    return total;
  };
  EXPECT_LT(measurements_needed(teacher.values().network()), 0.75 * measurements_needed({}));
}

TEST(Network, FitsWhatNoStraightLineCan) {
  check::Random random(1);
  Network network(2, random);
  const Array corners(Type::F32, {4, 2});
  std::ranges::copy(std::array<float, 8>{-1, -1, -1, 1, 1, -1, 1, 1},
                    reinterpret_cast<float*>(corners.data()));
  for (int step = 0; step < 500; ++step) {
    network.train(corners, {0, 1, 1, 0});
  }
  EXPECT_THAT(network.gains(corners),
              testing::Pointwise(testing::FloatNear(0.05F), {0.0F, 1.0F, 1.0F, 0.0F}));
}

}  // namespace
}  // namespace dojo::learn
