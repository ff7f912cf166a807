#include "driver/build/cache_limit.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/build/cache.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/scoped_variable.h"

namespace dojo {
namespace {

/// There is room for ten entries, each of which takes one block.
class CacheLimit : public testing::Test {
 protected:
  static constexpr std::int64_t kLimit = 40960;

  void store_numbered(int number) const {
    EXPECT_FALSE(section_of(number).store({std::to_string(number)}, {"value"}));
  }
  bool holds(int number) const {
    return section_of(number).load({std::to_string(number)}).has_value();
  }
  static Cache section_of(int number) { return Cache(number % 2 == 0 ? "even" : "odd"); }

  void let_an_hour_pass() const {
    for (const auto& file : std::filesystem::recursive_directory_iterator(root())) {
      std::filesystem::last_write_time(file, file.last_write_time() - std::chrono::hours(1));
    }
  }
  const std::filesystem::path& root() const { return directory_.path(); }

 private:
  TemporaryDirectory directory_;
  ScopedVariable place_{"DOJO_CACHE", directory_.path()};
  ScopedVariable limit_{"DOJO_CACHE_LIMIT", std::to_string(kLimit)};
};

TEST_F(CacheLimit, TheLeastRecentlyUsedOfAnySectionGoFirst) {
  for (int number = 0; number < 10; ++number) {
    store_numbered(number);
    let_an_hour_pass();
  }
  ASSERT_TRUE(holds(0));
  store_numbered(10);
  for (int number = 0; number <= 10; ++number) {
    EXPECT_EQ(holds(number), number != 1 && number != 2) << number;
  }
}

TEST_F(CacheLimit, HoldsWithManyProcesses) {
  constexpr int kProcesses = 6;
  for (int process = 0; process < kProcesses; ++process) {
    if (::fork() != 0) continue;
    for (int number = 0; number < 50; ++number) {
      store_numbered((50 * process) + number);
    }
    ::_exit(HasFailure() ? 1 : 0);
  }
  for (int status = 0; ::wait(&status) > 0;) {
    EXPECT_EQ(status, 0);
  }
  EXPECT_LE(survey_cache(root()).held.bytes, kLimit);
}

TEST_F(CacheLimit, AnEntryOverTheLimitPushesNothingOut) {
  store_numbered(0);
  EXPECT_THAT(Cache("even").store({"large"}, {std::string(kLimit, 'x')}),
              testing::Optional(testing::HasSubstr("too large for $DOJO_CACHE_LIMIT")));
  EXPECT_TRUE(holds(0));
}

TEST_F(CacheLimit, OnlyEntriesAndWhatKilledWritersLeftAreRemoved) {
  store_numbered(0);
  const std::filesystem::path foreign = root() / "even" / content_hash("another program's");
  const std::filesystem::path staged = root() / "even" / ".dojo-1-0.tmp";
  write_file(foreign, "not an entry");
  write_file(staged, kStartOfCacheEntry);
  EXPECT_EQ(prune_cache(root(), 0).removed.entries, 1);
  EXPECT_TRUE(std::filesystem::exists(staged));
  for (int hour = 0; hour < 25; ++hour) {
    let_an_hour_pass();
  }
  prune_cache(root(), 0);
  EXPECT_FALSE(std::filesystem::exists(staged));
  EXPECT_EQ(read_file(foreign), "not an entry");
}

}  // namespace
}  // namespace dojo
