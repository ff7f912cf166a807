// Files and child processes.
#include <csignal>

#include "support/expect_error.h"
#include "support/files.h"
#include "support/process.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class Files : public testing::Test {
 protected:
  fs::path at(const char* name) const { return directory_.path() / name; }
  std::ptrdiff_t entries() const {
    return std::distance(fs::directory_iterator(directory_.path()), {});
  }

 private:
  TemporaryDirectory directory_;
};

TEST_F(Files, ReadsBackWhatWasWritten) {
  const std::string content = std::string(200'000, 'x') + '\0' + "end";
  write_file(at("a"), content);
  EXPECT_EQ(read_file(at("a")), content);
  EXPECT_EQ(read_file(at("a"), content.size()), content);
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, RefusesToReadPastTheLimit) {
  write_file(at("a"), "12345");
  EXPECT_THAT([&] { read_file(at("a"), 4); }, FailsWith("over the limit of 4 bytes"));
  EXPECT_THAT([] { read_file("/dev/zero", 100'000); }, FailsWith("over the limit"));
}

TEST_F(Files, ErrorsNameThePathAndTheCause) {
  EXPECT_THAT([&] { read_file(at("absent")); }, FailsWith("absent: No such file"));
  EXPECT_THAT([&] { read_file(at(".")); }, FailsWith("Is a directory"));
  EXPECT_THAT([&] { write_file(at("no/such"), ""); }, FailsWith("no/such: No such file"));
  EXPECT_THAT([] { write_file("/dev/full", "x"); }, FailsWith("/dev/full: No space left"));
}

TEST_F(Files, AFailureBeforeCommitChangesNothing) {
  write_file(at("a"), "old");
  fs::create_directory(at("b"));
  const auto write_both = [&] {
    StagedFiles files;
    files.add(at("a"), {"new"});
    files.add(at("b"), {"new"});
    files.commit();
  };
  EXPECT_THAT(write_both, FailsWith("Is a directory"));
  EXPECT_EQ(read_file(at("a")), "old");
  EXPECT_EQ(entries(), 2);
}

TEST_F(Files, ReplacingKeepsLinksAndPermissions) {
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  write_file(at("a"), "old");
  fs::permissions(at("a"), private_file);
  fs::create_symlink("a", at("link"));
  write_file(at("link"), "new");
  EXPECT_TRUE(fs::is_symlink(at("link")));
  EXPECT_EQ(read_file(at("a")), "new");
  EXPECT_EQ(fs::status(at("a")).permissions(), private_file);
}

TEST_F(Files, ATemporaryDirectoryGoesWithItsContent) {
  {
    const TemporaryDirectory inner(at("."));
    write_file(inner.path() / "a", "x");
    EXPECT_EQ(entries(), 1);
  }
  EXPECT_EQ(entries(), 0);
}

TEST(Process, PassesArgumentsAsTheyAre) {
  EXPECT_EQ(run_process({"printf", "%s|", "a b", "$HOME", "; *"}).output, "a b|$HOME|; *|");
}

TEST(Process, CapturesBothStreamsAndTheStatus) {
  const ProcessResult result =
      run_process({"sh", "-c", "head -c 300000 /dev/zero >&2; echo $GREETING; pwd; exit 3"},
                  {.environment = {"GREETING=hello"}, .directory = "/"});
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.output, "hello\n/\n");
  EXPECT_EQ(result.errors.size(), 300'000);
}

TEST(Process, ReportsASignal) {
  EXPECT_EQ(run_process({"sh", "-c", "kill -KILL $$"}).status, 128 + SIGKILL);
}

TEST(Process, StopsAtTheTimeLimit) {
  EXPECT_TRUE(run_process({"sleep", "1000"}, {.time_limit = 20ms}).timed_out);
  EXPECT_TRUE(
      run_process({"sh", "-c", "exec sleep 1000 >&- 2>&-"}, {.time_limit = 20ms}).timed_out);
}

TEST(Process, NamesAProgramThatIsMissing) {
  EXPECT_FALSE(find_program("no-such-program"));
  EXPECT_THAT([] { run_process({"no-such-program"}); }, FailsWith("cannot run no-such-program"));
}

}  // namespace
}  // namespace dojo
