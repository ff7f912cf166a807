#include "core/target/target.h"

#include <gmock/gmock.h>
#include <sched.h>
#include <unistd.h>

#include <fstream>

#include "core/target/host.h"
#include "dojo/error.h"
#include "support/cores.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

TEST(Target, EveryNameDescribesAMachine) {
  for (const char* name : {"host", "x86-64", "avx2", "avx512", "portable"}) {
    const Target target = target_named(name);
    EXPECT_EQ(target.name, name);
    EXPECT_EQ(target.threads, usable_cores());
    EXPECT_GE(target.vector_bytes, 16);
    EXPECT_LT(target.l1_bytes, target.l2_bytes);
  }
}

TEST(Target, HostAndPortableRunHere) {
  EXPECT_TRUE(runs_on_host(target_named("host")));
  EXPECT_TRUE(runs_on_host(target_named("portable")));
}

TEST(Target, AnUnknownNameListsTheKnownOnes) {
  EXPECT_THAT([] { target_named("avx3"); },
              testing::ThrowsMessage<Error>(testing::ContainsRegex("'avx3'.*avx2")));
}

TEST(UsableCores, FollowsTheAffinity) {
  cpu_set_t before;
  ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(usable_cores(), 1);
  sched_setaffinity(0, sizeof before, &before);
}

class CoreQuota : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root_); }

  void write(const fs::path& file, const std::string& text) const {
    fs::create_directories((root_ / file).parent_path());
    std::ofstream(root_ / file) << text;
  }

  std::optional<int> quota() const { return core_quota(root_ / "membership", root_); }

 private:
  fs::path root_ = fs::path(testing::TempDir()) / ("dojo-groups-" + std::to_string(getpid()));
};

TEST_F(CoreQuota, IsAbsentWithoutALimit) {
  EXPECT_EQ(quota(), std::nullopt);
  write("membership", "0::/\n");
  write("cpu.max", "max 100000\n");
  EXPECT_EQ(quota(), std::nullopt);
}

TEST_F(CoreQuota, IsTheTightestAmongAncestorsRoundedUp) {
  write("membership", "0::/outer/inner\n");
  write("outer/cpu.max", "250000 100000\n");
  write("outer/inner/cpu.max", "800000 100000\n");
  EXPECT_EQ(quota(), 3);
}

TEST_F(CoreQuota, ReadsTheFirstVersionOfControlGroups) {
  write("membership", "5:memory:/job\n4:cpu,cpuacct:/job\n");
  write("cpu,cpuacct/job/cpu.cfs_quota_us", "200000\n");
  write("cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(quota(), 2);
}

}  // namespace
}  // namespace dojo
