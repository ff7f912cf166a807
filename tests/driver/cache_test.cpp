#include "driver/build/cache.h"

#include <gmock/gmock.h>

#include "support/files.h"
#include "support/scoped_variable.h"

namespace dojo {
namespace {

class CacheTest : public testing::Test {
 protected:
  TemporaryDirectory directory;
  ScopedVariable variable{"DOJO_CACHE", directory.path()};
  Cache cache{"section"};
  Record value{"", std::string("1\n\0two", 6), "3"};
};

TEST_F(CacheTest, FindsAValueOnlyUnderItsKey) {
  ASSERT_FALSE(cache.store({"ab", "c"}, value));
  EXPECT_EQ(cache.load({"ab", "c"}), value);
  EXPECT_FALSE(cache.load({"a", "bc"}));
  EXPECT_FALSE(Cache("other").load({"ab", "c"}));
}

TEST_F(CacheTest, AnyDamageMakesAnEntryAbsent) {
  ASSERT_FALSE(cache.store({"key"}, value));
  const auto file = std::filesystem::directory_iterator(directory.path() / "section")->path();
  const std::string whole = read_file(file);
  for (std::size_t position = 0; position < whole.size(); ++position) {
    std::string flipped = whole;
    flipped[position] ^= 1;
    for (const std::string& damaged : {flipped, whole.substr(0, position)}) {
      std::filesystem::remove(file);
      write_file(file, damaged);
      EXPECT_FALSE(cache.load({"key"}));
    }
  }
  ASSERT_FALSE(cache.store({"key"}, value));
  EXPECT_EQ(cache.load({"key"}), value);
}

TEST_F(CacheTest, AnUnwritableDirectoryIsOnlyAWarning) {
  write_file(directory.path() / "section", "a file where the directory should be");
  EXPECT_THAT(cache.store({"key"}, value), testing::Optional(testing::HasSubstr("section")));
  EXPECT_FALSE(cache.load({"key"}));
}

}  // namespace
}  // namespace dojo
