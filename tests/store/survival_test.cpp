// Killed writers, crowds, damage, and files that must not be touched.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "store/tasks.h"
#include "tune/store/sqlite.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

pid_t start_child(const std::function<int()>& work) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(work());
  return child;
}

int status_of(pid_t child) {
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

class Survival : public StoreFixture {
 protected:
  void run_sql(const std::string& sql) { store::Connection(file_, true, {}).execute(sql); }
  fs::path aside(int number) const { return fmt::format("{}.damaged-{}", file_.string(), number); }

  /// The damaged file must be kept as it was, and a new store must work.
  void expect_recovery(int number) {
    const std::string damaged = read_file(file_);
    EXPECT_THAT(store_.history(task_, 100),
                testing::Each(testing::Field(&Measurement::schedule, IsEmpty())));
    EXPECT_THAT(store_.take_warnings(), ElementsAre(HasSubstr(aside(number).filename())));
    EXPECT_EQ(read_file(aside(number)), damaged);
    store_.add(task_, tiled(4));
    EXPECT_THAT(store_.history(task_), SizeIs(1));
  }
};

TEST_F(Survival, AKilledWriterLosesNothingThatItWrote) {
  std::size_t written = 0;
  for (int round = 0; round < 20; ++round) {
    std::array<int, 2> receipts{};
    ASSERT_EQ(::pipe(receipts.data()), 0);
    const pid_t writer = start_child([&] {
      do {
        store_.add(task_, tiled(round + 2));
      } while (::write(receipts[1], "+", 1) == 1);
      return 1;
    });
    ::close(receipts[1]);
    char receipt = 0;
    // The first rounds kill it as it makes the tables.
    if (round > 5) written += ::read(receipts[0], &receipt, 1);
    std::this_thread::sleep_for(std::chrono::microseconds(round * 370));
    ::kill(writer, SIGKILL);
    status_of(writer);
    while (::read(receipts[0], &receipt, 1) == 1)
      ++written;
    ::close(receipts[0]);

    const std::vector<Measurement> history = store_.history(task_, 1000);
    ASSERT_GE(history.size(), written);
    ASSERT_LE(history.size(), written + 1);
    written = history.size();
    EXPECT_THAT(history, testing::Each(testing::Field(&Measurement::schedule, SizeIs(2))));
  }
  EXPECT_THAT(store_.take_warnings(), IsEmpty());
}

TEST_F(Survival, ProcessesThatFindDamageAtOnceSetItAsideOnce) {
  write_file(file_, std::string(5000, 'x'));
  std::vector<pid_t> writers(6);
  for (pid_t& writer : writers) {
    writer = start_child([&] {
      for (int size = 2; size < 12; ++size)
        store_.add(task_, tiled(size));
      return static_cast<int>(store_.take_warnings().size());
    });
  }
  int warnings = 0;
  for (const pid_t writer : writers)
    warnings += status_of(writer);
  EXPECT_EQ(warnings, 1);
  EXPECT_THAT(store_.history(task_), SizeIs(60));
  EXPECT_EQ(read_file(aside(1)), std::string(5000, 'x'));
  EXPECT_FALSE(fs::exists(aside(2)));
}

TEST_F(Survival, AChildForkedWhileThreadsWriteCanWriteToo) {
  const auto write_some = [&] {
    for (int size = 2; size < 22; ++size)
      store_.add(task_, tiled(size));
  };
  std::thread first(write_some);
  std::thread second(write_some);
  for (int child = 0; child < 10; ++child) {
    EXPECT_EQ(status_of(start_child([&] {
                Store own(file_);
                own.add(task_, tiled(2));
                return static_cast<int>(own.take_warnings().size());
              })),
              0);
  }
  first.join();
  second.join();
  EXPECT_THAT(store_.history(task_), SizeIs(50));
}

TEST_F(Survival, EachKindOfDamageIsSetAsideUnderANewName) {
  int number = 0;
  store_.add(task_, tiled(4));
  fs::resize_file(file_, fs::file_size(file_) / 2);
  expect_recovery(++number);

  std::string bytes = read_file(file_);
  std::fill(bytes.begin() + 8192, bytes.end(), '\xff');
  write_file(file_, bytes);
  expect_recovery(++number);

  for (const char* sql :
       {"DROP TABLE spellings", "ALTER TABLE measurements DROP COLUMN fault", "DELETE FROM lines",
        "PRAGMA application_id = 1", "UPDATE measurements SET fate = 'lost'"}) {
    SCOPED_TRACE(sql);
    run_sql(sql);
    expect_recovery(++number);
  }
}

TEST_F(Survival, TheWriteThatMeetsDamageIsKept) {
  store_.add(task_, tiled(2));
  run_sql("DROP TABLE measurements");
  store_.set_best(task_, tiled(4));
  EXPECT_EQ(store_.best(task_).value().schedule, tiled(4).schedule);
  EXPECT_THAT(store_.take_warnings(), ElementsAre(HasSubstr("was damaged")));
}

TEST_F(Survival, ARefusedQueryOfASoundStoreIsNoDamage) {
  store_.set_best(task_, tiled(4));
  for (const char* refusal : {"RAISE(ABORT, 'a constraint')", "no_such_function()"}) {
    run_sql(fmt::format("CREATE TRIGGER refuse BEFORE INSERT ON measurements BEGIN SELECT {}; END",
                        refusal));
    store_.add(task_, tiled(2));
    EXPECT_THAT(store_.take_warnings(), ElementsAre(HasSubstr("cannot use the store")));
    run_sql("DROP TRIGGER refuse");
    EXPECT_EQ(store_.best(task_).value().schedule, tiled(4).schedule);
  }
  EXPECT_FALSE(fs::exists(aside(1)));
}

TEST_F(Survival, ALaterVersionIsLeftAlone) {
  store_.set_best(task_, tiled(4));
  run_sql("DROP TABLE lines; PRAGMA user_version = 99");
  const std::string before = read_file(file_);
  store_.add(task_, tiled(2));
  EXPECT_FALSE(store_.best(task_));
  EXPECT_THAT(store_.take_warnings(), ElementsAre(HasSubstr("it is of version 99")));
  EXPECT_EQ(read_file(file_), before);
  EXPECT_FALSE(fs::exists(aside(1)));
}

TEST_F(Survival, AReadOnlyStoreIsReadAndWarnsOnceOfWrites) {
  store_.set_best(task_, tiled(4));
  fs::permissions(file_, fs::perms(0444));
  fs::permissions(directory_.path(), fs::perms(0555));
  const int status = status_of(start_child([&] {
    constexpr uid_t kNobody = 65534;  // Permissions do not bind root.
    if (::geteuid() == 0 && ::setuid(kNobody) != 0) return 2;
    store_.set_best(task_, tiled(8));
    store_.add(task_, tiled(8));
    const bool is_kept = store_.best(task_).value().schedule == tiled(4).schedule;
    return is_kept && store_.take_warnings().size() == 1 ? 0 : 1;
  }));
  fs::permissions(directory_.path(), fs::perms(0755));
  if (status == 2) GTEST_SKIP() << "cannot give up root";
  EXPECT_EQ(status, 0);
  EXPECT_FALSE(fs::exists(aside(1)));
}

TEST_F(Survival, ADirectoryThatCannotBeMadeOnlyWarns) {
  write_file(file_, "");
  Store nowhere(file_ / "cache" / "store.sqlite");
  nowhere.add(task_, tiled(4));
  EXPECT_THAT(nowhere.history(task_), IsEmpty());
  EXPECT_THAT(nowhere.take_warnings(), ElementsAre(HasSubstr("cannot make the directory")));
}

}  // namespace
}  // namespace dojo
