#include "tune/store/database.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>

#include <cerrno>
#include <thread>
#include <utility>

#include "support/files.h"
#include "tune/store/schema.h"

namespace dojo::store {
namespace {

namespace fs = std::filesystem;
using std::chrono::milliseconds;

constexpr milliseconds kPatience{20'000};
constexpr milliseconds kPatienceAfterFailure{100};

/// Held while a connection is open, and across fork(). A child thus never inherits SQLite's record
/// of locks that it does not hold.
std::mutex connection_mutex;
[[maybe_unused]] const int kForkHandlers =
    ::pthread_atfork([] { connection_mutex.lock(); }, [] { connection_mutex.unlock(); },
                     [] { connection_mutex.unlock(); });

/// SQLite's own locks keep the content whole. This one covers the file's name, so that of two
/// processes that find damage, the second does not set aside the first one's new store.
class DirectoryLock {
 public:
  DirectoryLock(const fs::path& directory, milliseconds patience)
      : descriptor_(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    // Any other error means that the file system has no such locks.
    while (::flock(descriptor_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      if (std::chrono::steady_clock::now() > deadline) fail("another process keeps it locked");
      std::this_thread::sleep_for(milliseconds(1));
    }
  }
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;
  ~DirectoryLock() { ::flock(descriptor_.number(), LOCK_UN); }

 private:
  Descriptor descriptor_;
};

void run_transaction(const fs::path& file, Intent intent, milliseconds patience,
                     const std::function<void(Connection&)>& work) {
  Connection connection(file, /*create=*/intent == Intent::Add, patience);
  const std::int64_t version = version_of(connection);
  if (version == 0 && intent != Intent::Add) return;
  if (version < current_version()) migrate(connection);
  connection.execute(intent == Intent::Read ? "BEGIN" : "BEGIN IMMEDIATE");
  work(connection);
  connection.execute("COMMIT");
}

/// A refused query counts as damage only if the file is then found to be unsound.
void run_and_diagnose(const fs::path& file, Intent intent, milliseconds patience,
                      const std::function<void(Connection&)>& work) {
  try {
    run_transaction(file, intent, patience, work);
  } catch (const RefusedQuery& refusal) {
    Connection connection(file, /*create=*/false, patience);
    if (is_sound(connection)) throw;
    throw Damage(refusal.what());
  }
}

/// Returns the file's new name.
fs::path set_aside(const fs::path& file, const Damage& damage) {
  std::error_code error;
  fs::path aside;
  for (int number = 1; aside.empty() || fs::exists(fs::symlink_status(aside, error)); ++number) {
    aside = fmt::format("{}.damaged-{}", file.string(), number);
  }
  fs::rename(file, aside, error);
  if (error) fail("it is damaged ({}), and cannot be renamed: {}", damage.what(), error.message());
  // A journal belongs with its file, if there is one.
  fs::rename(file.string() + "-journal", aside.string() + "-journal", error);
  return aside;
}

}  // namespace

bool Database::exists() const {
  std::error_code unreachable;
  return file_ && fs::exists(*file_, unreachable);
}

void Database::transact(Intent intent, const std::function<void(Connection&)>& work) {
  if (intent != Intent::Add && !exists()) return;
  if (!file_) fail("there is no store: none of DOJO_CACHE, XDG_CACHE_HOME and HOME is set");
  try {
    take_turn(*file_, intent, work);
    last_turn_failed_ = false;
  } catch (const Error& error) {
    last_turn_failed_ = true;
    fail("cannot use the store {}: {}", file_->string(), error.what());
  }
}

void Database::take_turn(const fs::path& file, Intent intent,
                         const std::function<void(Connection&)>& work) {
  const fs::path directory = fs::absolute(file).parent_path();
  if (intent == Intent::Add) make_directories(directory);
  const milliseconds patience = last_turn_failed_ ? kPatienceAfterFailure : kPatience;
  const std::lock_guard in_this_process(connection_mutex);
  const DirectoryLock among_processes(directory, patience);
  if (intent != Intent::Add && !exists()) return;
  try {
    run_and_diagnose(file, intent, patience, work);
  } catch (const Damage& damage) {
    has_found_damage_ = true;
    warn(fmt::format("the store {} was damaged ({}). It is kept as {}, and a new one begins",
                     file.string(), damage.what(), set_aside(file, damage).filename().string()));
    if (intent == Intent::Add) run_transaction(file, intent, patience, work);
  }
}

void Database::warn(const std::string& warning) {
  const std::lock_guard lock(warnings_mutex_);
  if (warned_.insert(warning).second) warnings_.push_back(warning);
}

std::vector<std::string> Database::take_warnings() {
  const std::lock_guard lock(warnings_mutex_);
  return std::exchange(warnings_, {});
}

}  // namespace dojo::store
