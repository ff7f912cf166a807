#include "apps/sampling/stop.h"

#include <random>

#include "sampling/fixtures.h"

namespace dojo::sampling {
namespace {

TEST(StopStrings, HoldsBackOnlyWhatCouldBeginOne) {
  StopStrings stops({"END", "\n\n"});
  EXPECT_EQ(stops.add("an E"), "an ");
  EXPECT_EQ(stops.add("N"), "");
  EXPECT_EQ(stops.add("T\n"), "ENT");
  EXPECT_FALSE(stops.has_stopped());
  EXPECT_EQ(stops.finish(), "\n");
}

TEST(StopStrings, ShowsNothingFromTheStopOn) {
  StopStrings stops({"END"});
  EXPECT_EQ(stops.add("EENDs"), "E");
  EXPECT_TRUE(stops.has_stopped());
  EXPECT_EQ(stops.add("more"), "");
  EXPECT_EQ(stops.finish(), "");
}

TEST(StopStrings, RefusesAnEmptyOne) {
  EXPECT_THAT([] { StopStrings({"a", ""}); }, fails_with("must not be empty"));
}

std::string before_first_stop(const std::string& text, const std::vector<std::string>& stops) {
  for (std::size_t end = 1; end <= text.size(); ++end) {
    for (std::size_t start = 0; start < end; ++start) {
      if (std::ranges::count(stops, text.substr(start, end - start)) > 0)
        return text.substr(0, start);
    }
  }
  return text;
}

TEST(StopStrings, DoesNotDependOnHowTheTextIsCut) {
  std::mt19937 random;
  const auto random_text = [&](std::size_t length) {
    std::string text(length, ' ');
    std::ranges::generate(text, [&] { return "ab"[random() % 2]; });
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::vector strings{random_text(3 + random() % 5), random_text(3 + random() % 5)};
    StopStrings stops(strings);
    std::string text;
    std::string shown;
    while (text.size() < 30) {
      const std::string piece = random_text(random() % 6);
      text += piece;
      shown += stops.add(piece);
    }
    ASSERT_EQ(shown + stops.finish(), before_first_stop(text, strings));
  }
}

}  // namespace
}  // namespace dojo::sampling
