#include <limits>

#include "store/tasks.h"

namespace dojo {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

using Storing = StoreFixture;

TEST_F(Storing, ReadingCreatesNothing) {
  EXPECT_FALSE(store_.best(task_));
  EXPECT_THAT(store_.history(task_, 3), IsEmpty());
  EXPECT_THAT(store_.near(task_, 3), IsEmpty());
  EXPECT_TRUE(std::filesystem::is_empty(directory_.path()));
  EXPECT_THAT(store_.take_warnings(), IsEmpty());
}

TEST_F(Storing, KeepsEveryField) {
  Measurement given = tiled(4, 0.1);
  given.choices["shape c.i"] = "'); DROP TABLE lines; --";
  given.search_seconds = 7.5;
  store_.add(task_, given);
  store_.add(task_, {.fate = Fate::Hung,
                     .seconds = std::numeric_limits<double>::quiet_NaN(),
                     .search_seconds = 8,
                     .fault = "it never\nreturned"});

  const std::vector<Measurement> history = Store(file_).history(task_, 5);
  ASSERT_EQ(history.size(), 2);
  EXPECT_THAT(history[0], testing::FieldsAre(given.choices, given.schedule, 1, given.program,
                                             Fate::Timed, 0.1, 2, 7.5, ""));
  EXPECT_EQ(history[1].fate, Fate::Hung);
  EXPECT_EQ(history[1].fault, "it never\nreturned");
  EXPECT_FALSE(store_.best(task_));
}

TEST_F(Storing, TheLatestBestWinsAndIsNoPartOfTheHistory) {
  store_.set_best(task_, tiled(4, 1));
  store_.set_best(task_, tiled(8, 3));
  EXPECT_EQ(store_.best(task_).value().schedule, tiled(8).schedule);
  EXPECT_THAT(store_.history(task_), IsEmpty());
}

TEST_F(Storing, LeadersAreRankedAgainstTheExpert) {
  Measurement on_a_busy_machine = tiled(3, 5);
  on_a_busy_machine.expert_seconds = 20;
  Measurement wrong = tiled(5, 0.001);
  wrong.fate = Fate::Wrong;
  for (const Measurement& one : {tiled(2, 1.5), on_a_busy_machine, tiled(4, 1), wrong}) {
    store_.add(task_, one);
  }
  const auto has = [](const Schedule& wanted) { return Field(&Measurement::schedule, wanted); };
  EXPECT_THAT(store_.history(task_, 2),
              ElementsAre(has({}), has(tiled(3).schedule), has(tiled(4).schedule), has({})));
}

TEST_F(Storing, EachPartOfTheKeyCounts) {
  const Task task = task_for(kMatmul, {{"M", 8}}, {{"N", 16}});
  store_.set_best(task, tiled(4));
  std::vector<Task> others(9, task);
  others[0].fixed["M"] = 9;
  others[1].typical["N"] = 17;
  others[2].typical = {{"K", 16}};
  others[3].typical.clear();
  others[4].kernel.strict = true;
  others[5].processor = "Another";
  others[6].target.name = "avx512";
  others[7].compiler = "gcc 13.1.0";
  others[8].target.threads = 1;
  for (std::size_t i = 0; i < others.size(); ++i) {
    EXPECT_FALSE(store_.best(others[i])) << i;
  }
  EXPECT_TRUE(store_.best(task));
}

TEST_F(Storing, SizesAreKnownByPlaceAndNotByName) {
  store_.set_best(task_for(kMatmul, {{"M", 8}}, {{"N", 16}}), tiled(4));
  EXPECT_FALSE(store_.best(task_for(kRenamedMatmul, {{"M", 8}}, {{"N", 16}})));
  const auto best = store_.best(task_for(kRenamedMatmul, {{"N", 8}}, {{"K", 16}}));
  ASSERT_TRUE(best);
  EXPECT_EQ(best->schedule, moves({"open b", "split b.k 4"}));
  EXPECT_EQ(best->choices, (Choices{{"rows b.k", "4"}}));
}

TEST_F(Storing, AFixedSizeIsTheSameAsANumber) {
  store_.set_best(task_for(kMatmul, {{"K", 64}}), tiled(4));
  EXPECT_TRUE(
      store_.best(task_for("kernel f(a: f32[M, 64], b: f32[64, N]) -> c: f32[M, N]:\n"
                           "    c[i, j] = sum[k](a[i, k] * b[k, j])\n")));
}

TEST_F(Storing, TwoSpellingsShareOneHistoryAndOneBest) {
  const Task renamed = task_for(kRenamedMatmul);
  Measurement theirs = tiled(8, 0.5);
  theirs.schedule = moves({"open b", "split b.k 8"});
  store_.add(task_, tiled(4));
  store_.set_best(task_, tiled(4));
  store_.add(renamed, theirs);
  store_.set_best(renamed, theirs);
  const std::vector<Measurement> history = store_.history(task_, 2);
  ASSERT_EQ(history.size(), 2);
  EXPECT_EQ(history[1].schedule, tiled(8).schedule);
  EXPECT_EQ(store_.best(task_).value().schedule, tiled(8).schedule);
}

TEST_F(Storing, WhatCannotBeTranslatedIsLeftOut) {
  Measurement stale = tiled(2, 0.1);
  stale.schedule = moves({"split nowhere 2"});
  store_.add(task_, stale);
  store_.add(task_, tiled(4));
  store_.set_best(task_, stale);
  const Task renamed = task_for(kRenamedMatmul);
  EXPECT_THAT(store_.history(renamed, 1),
              ElementsAre(Field(&Measurement::schedule, moves({"open b", "split b.k 4"}))));
  EXPECT_FALSE(store_.best(renamed));
  EXPECT_THAT(store_.take_warnings(), ElementsAre(HasSubstr("there is no loop nowhere")));
}

TEST_F(Storing, NearTasksComeNearestFirstInOurNames) {
  for (const int rows : {8, 1024, 100, 64}) {
    store_.set_best(task_for(kMatmul, {{"M", rows}}), tiled(rows));
  }
  Task elsewhere = task_for(kMatmul, {{"M", 65}});
  elsewhere.processor = "Another";
  store_.set_best(elsewhere, tiled(65));
  EXPECT_THAT(store_.near(task_for(kRenamedMatmul, {{"N", 64}}), 2),
              ElementsAre(Choices{{"rows b.k", "100"}}, Choices{{"rows b.k", "8"}}));
}

}  // namespace
}  // namespace dojo
