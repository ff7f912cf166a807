#include "apps/sampling/sampler.h"

#include <cmath>
#include <set>

#include "sampling/fixtures.h"

namespace dojo::sampling {
namespace {

constexpr float kEndless = std::numeric_limits<float>::infinity();

std::vector<Token> draws(const Settings& settings, const std::vector<float>& logits, int count) {
  Sampler sampler(settings);
  std::vector<Token> tokens(count);
  std::ranges::generate(tokens, [&] { return sampler.choose(logits); });
  return tokens;
}

std::set<Token> ever_drawn(const Settings& settings, const std::vector<float>& logits) {
  const std::vector<Token> tokens = draws(settings, logits, 300);
  return {tokens.begin(), tokens.end()};
}

TEST(Sampler, GreedyTakesTheFirstOfEquals) {
  std::vector<float> logits(101, -3);
  logits[100] = -2;
  EXPECT_EQ(Sampler({}).choose(logits), 100);
  logits[70] = logits[41] = -2;
  EXPECT_EQ(Sampler({}).choose(logits), 41);
}

TEST(Sampler, ASeedGivesTheSameTokensEverywhere) {
  // With equal logits, they are the top bits of what std::mt19937_64 must give.
  std::mt19937_64 engine(7);
  for (const Token token : draws({.temperature = 1, .seed = 7}, std::vector<float>(256), 50)) {
    EXPECT_EQ(token, static_cast<Token>(engine() >> 56));
  }
}

TEST(Sampler, TopPStopsAsSoonAsItIsFilled) {
  EXPECT_EQ(ever_drawn({.temperature = 1, .top_p = 0.5}, {1, 1, 1, 1}), (std::set{0, 1}));
  EXPECT_EQ(ever_drawn({.temperature = 1, .top_p = 0.51}, {1, 1, 1, 1}), (std::set{0, 1, 2}));
}

TEST(Sampler, TakesExtremeLogitsAndTemperatures) {
  EXPECT_EQ(ever_drawn({.temperature = 1}, {0, kEndless, 3e38F, kEndless}), (std::set{1, 3}));
  EXPECT_EQ(ever_drawn({.temperature = 1}, {-3e38F, 3e38F}), (std::set{1}));
  EXPECT_EQ(ever_drawn({.temperature = 1e-300}, {1, 1.0001F, 0}), (std::set{1}));
  EXPECT_EQ(ever_drawn({.temperature = 1e300}, {-kEndless, 5, -90}), (std::set{1, 2}));
  EXPECT_EQ(ever_drawn({.temperature = 1, .top_k = 3}, {-kEndless, 5, -kEndless}), (std::set{1}));
}

TEST(Sampler, RefusesBadSettingsAndLogits) {
  EXPECT_THAT([] { Sampler({.temperature = -1}); }, fails_with("temperature"));
  EXPECT_THAT([] { Sampler({.temperature = NAN}); }, fails_with("temperature"));
  EXPECT_THAT([] { Sampler({.top_p = 1.5}); }, fails_with("top_p"));
  EXPECT_THAT([] { Sampler({.top_p = NAN}); }, fails_with("top_p"));
  EXPECT_THAT([] { Sampler({.top_k = -1}); }, fails_with("top_k"));
  EXPECT_THAT([] { draws({}, {1, 9, NAN}, 1); }, fails_with("token 2 is NaN"));
  EXPECT_THAT([] { draws({}, {}, 1); }, fails_with("no token"));
  EXPECT_THAT([] { draws({}, {-kEndless}, 1); }, fails_with("no token"));
}

TEST(Sampler, FollowsAConstraintWhateverTheLogits) {
  for (const double temperature : {0.0, 1.0}) {
    Sampler sampler({.temperature = temperature, .top_p = 0.1, .top_k = 1});
    Constraint constraint = constraint_after(R"({"const": true})", "t");
    std::vector<float> logits(400, -kEndless);
    logits['x'] = logits[399] = kEndless;
    for (const Token expected : std::vector<Token>{'r', 'u', 'e', kEndToken}) {
      EXPECT_EQ(sampler.choose(logits, &constraint), expected);
    }
    logits.resize(100);
    EXPECT_THAT([&] { sampler.choose(logits, &constraint); }, fails_with("100 logits"));
  }
}

}  // namespace
}  // namespace dojo::sampling
