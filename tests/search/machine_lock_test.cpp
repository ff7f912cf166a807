#include "tune/search/machine_lock.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/file.h>

#include "support/files.h"

namespace dojo::search {
namespace {

TEST(MachineLock, WaitsOnlyForThisHost) {
  const TemporaryDirectory directory;
  const std::filesystem::path file = directory.path() / "tuning.lock";
  const auto waits_for = [&](const std::filesystem::path& held) {
    const Descriptor other(::open(held.c_str(), O_RDWR | O_CREAT, 0666));
    EXPECT_EQ(::flock(other.number(), LOCK_EX), 0);
    bool has_waited = false;
    const MachineLock lock(file, MachineUse::Time, 1e9, [&] { return has_waited = true; });
    return has_waited;
  };
  EXPECT_FALSE(waits_for(file));
  EXPECT_FALSE(waits_for(directory.path() / "tuning-another-host.lock"));
  EXPECT_TRUE(waits_for(lock_of_this_host(file)));
}

}  // namespace
}  // namespace dojo::search
