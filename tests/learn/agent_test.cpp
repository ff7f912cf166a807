#include "learn/agent.h"

#include <gmock/gmock.h>

namespace dojo::learn {
namespace {

/// From each place of the main road a side road leads to a small gain, and ends. The main road
/// itself gets slower at every step until its last.
class Valley : public Board {
 public:
  static constexpr Place kEnd = 4;
  static constexpr Place kCount = (2 * kEnd) + 1;

  Valley() {
    for (Place place = 0; place < kCount; ++place) {
      embeddings_.emplace_back(kCount)[place] = 1;
    }
  }

  Places neighbours(Place place) override {
    return place < kEnd ? Places{place + kEnd + 1, place + 1} : Places{};
  }
  const Embedding& embedding(Place place) const override { return embeddings_[place]; }
  std::optional<double> reward(Place place) const override {
    constexpr std::array<double, kCount> kRewards{1, 0.8, 0.6, 0.4, 3, 1.5, 1.2, 1, 0.8};
    return measured.contains(place) ? std::optional(kRewards[place]) : std::nullopt;
  }

  std::set<Place> measured{0};

 private:
  std::vector<Embedding> embeddings_;
};

TEST(Agent, LearnsTheBestPathThroughSlowerPlaces) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Valley valley;
    Agent agent(valley, seed);
    for (Places asked = agent.explore(2); !asked.empty(); asked = agent.explore(2)) {
      for (const Place place : asked) {
        EXPECT_TRUE(valley.measured.insert(place).second);
      }
    }
    agent.train(400);
    EXPECT_THAT(agent.best_path(), testing::ElementsAre(0, 1, 2, 3, 4)) << "seed " << seed;
  }
}

TEST(Network, FitsWhatNoStraightLineCan) {
  check::Random random(1);
  Network network(2, random);
  const std::vector<Embedding> corners{{-1, -1}, {-1, 1}, {1, -1}, {1, 1}};
  for (int step = 0; step < 500; ++step) {
    network.train(corners, {0, 1, 1, 0});
  }
  EXPECT_THAT(network.gains(corners),
              testing::Pointwise(testing::FloatNear(0.05F), {0.0F, 1.0F, 1.0F, 0.0F}));
}

}  // namespace
}  // namespace dojo::learn
