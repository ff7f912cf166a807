#include "support/staged_directory.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "support/files.h"

namespace dojo {
namespace {

void stage_pair(const std::filesystem::path& destination, const std::string& content) {
  StagedDirectory staged(destination);
  write_file(staged.path() / "first", content);
  write_file(staged.path() / "second", content);
  staged.commit({"first", "second"});
}

[[noreturn]] void stage_pairs_forever(const std::filesystem::path& destination) {
  for (int version = 0;; ++version) {
    stage_pair(destination, std::to_string(version));
  }
}

TEST(StagedDirectory, IsWholeWheneverItsWriterIsKilled) {
  const TemporaryDirectory parent;
  const std::filesystem::path destination = parent.path() / "out";
  stage_pair(destination, "old");
  write_file(destination / "mine", "mine");
  for (int round = 0; round < 40; ++round) {
    const pid_t child = ::fork();
    ASSERT_GE(child, 0);
    if (child == 0) stage_pairs_forever(destination);
    std::this_thread::sleep_for(std::chrono::microseconds(370 * round));
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
    ASSERT_EQ(read_file(destination / "first"), read_file(destination / "second"));
    ASSERT_EQ(read_file(destination / "mine"), "mine");
  }
  stage_pair(destination, "last");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(parent.path()), {}), 1);
}

}  // namespace
}  // namespace dojo
