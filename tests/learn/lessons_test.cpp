#include "tune/learn/lessons.h"

#include <gtest/gtest.h>

namespace dojo::learn {
namespace {

Measurement played(const std::vector<std::string>& moves, std::size_t extra, Choices choices = {}) {
  Measurement record{.choices = std::move(choices), .extra_moves = extra};
  std::ranges::transform(moves, std::back_inserter(record.schedule),
                         [](const std::string& move) { return parse_move(move); });
  return record;
}

TEST(Lessons, OneStepAddsDropsOrResizesAMove) {
  const Measurement from = played({"open", "vectorise y.j 8", "unroll y.j 2"}, 3);
  const auto leads_to = [&](const std::vector<std::string>& moves) {
    return is_one_step(from, played(moves, moves.size()));
  };
  EXPECT_TRUE(leads_to({"open", "vectorise y.j 8", "unroll y.j 2", "parallel y.i"}));
  EXPECT_TRUE(leads_to({"open", "unroll y.j 2"}));
  EXPECT_TRUE(leads_to({"open", "vectorise y.j 16", "unroll y.j 2"}));

  EXPECT_FALSE(leads_to({"open", "vectorise y.j 8", "unroll y.j 2"}));
  EXPECT_FALSE(leads_to({"open"}));
  EXPECT_FALSE(leads_to({"open", "vectorise y.i 8", "unroll y.j 2"}));
  EXPECT_FALSE(leads_to({"open", "vectorise y.j 16", "unroll y.j 4"}));
}

TEST(Lessons, OneStepChangesOneOfTheExpertsChoices) {
  const Measurement from = played({"open", "unroll y.j 2"}, 0, {{"copies", "2"}});
  EXPECT_TRUE(is_one_step(from, played({"open", "unroll y.j 4"}, 0, {{"copies", "4"}})));
  EXPECT_TRUE(is_one_step(from, played({"open"}, 0)));
  EXPECT_FALSE(is_one_step(from, played({"open"}, 0, {{"copies", "1"}, {"stream", "no"}})));
  EXPECT_FALSE(is_one_step(from, played({"open", "parallel y.i"}, 1)));
}

}  // namespace
}  // namespace dojo::learn
