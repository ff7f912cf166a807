#include "tune/store/schema.h"

#include <algorithm>
#include <array>
#include <set>

#include "support/files.h"

namespace dojo::store {
namespace {

/// "Dojo" in ASCII.
constexpr std::int64_t kApplicationId = 0x446f6a6f;

void make_first_tables(Connection& connection) {
  connection.execute(R"(
CREATE TABLE tasks (
  id INTEGER PRIMARY KEY,
  program TEXT NOT NULL,   -- The fingerprint of the kernel, with its fixed sizes put in.
  typical TEXT NOT NULL,   -- For each open size in turn, its typical value or a dash.
  processor TEXT NOT NULL,
  target TEXT NOT NULL,
  compiler TEXT NOT NULL,
  threads INTEGER NOT NULL,
  UNIQUE (program, typical, processor, target, compiler, threads));

-- Each way in which a task has been written. Every fingerprint here or above follows from these.
CREATE TABLE spellings (
  id INTEGER PRIMARY KEY,
  task INTEGER NOT NULL REFERENCES tasks,
  family TEXT NOT NULL,    -- The fingerprint of the kernel, with no size fixed.
  kernel TEXT NOT NULL,
  fixed TEXT NOT NULL,     -- Names and values in turn, with spaces between.
  typical TEXT NOT NULL);
CREATE INDEX spellings_by_task ON spellings (task);
CREATE INDEX spellings_by_family ON spellings (family);

-- Moves, and choices with a tab before their value. The candidates of a search share most of them.
CREATE TABLE lines (id INTEGER PRIMARY KEY, line TEXT NOT NULL UNIQUE);

CREATE TABLE measurements (
  id INTEGER PRIMARY KEY,
  spelling INTEGER NOT NULL REFERENCES spellings,
  is_best INTEGER NOT NULL,  -- A task has at most one such row, which is no part of its history.
  program TEXT NOT NULL,
  fate TEXT NOT NULL,
  seconds REAL NOT NULL,
  expert_seconds REAL NOT NULL,
  search_seconds REAL NOT NULL,
  fault TEXT NOT NULL,
  extra_moves INTEGER NOT NULL,
  schedule TEXT NOT NULL,    -- Ids of lines, with spaces between.
  choices TEXT NOT NULL);
CREATE INDEX measurements_by_spelling ON measurements (spelling, is_best);
)");
}

/// Entry n takes a store from version n to n + 1. Add to the end, and never change one.
constexpr std::array kMigrations{make_first_tables};

std::set<std::string> columns_in(Connection& connection) {
  Query rows = connection.query(
      "SELECT tables.name || '.' || columns.name FROM sqlite_master AS tables, "
      "pragma_table_info(tables.name) AS columns WHERE tables.type = 'table'");
  std::set<std::string> columns;
  while (rows.next()) {
    columns.insert(rows.text(0));
  }
  return columns;
}

std::set<std::string> columns_of_version(std::int64_t version) {
  const TemporaryDirectory directory;
  Connection fresh(directory.path() / "store.sqlite", /*create=*/true, {});
  for (std::int64_t step = 0; step < version; ++step) {
    kMigrations.at(step)(fresh);
  }
  return columns_in(fresh);
}

}  // namespace

std::int64_t current_version() { return std::ssize(kMigrations); }

std::int64_t version_of(Connection& connection) {
  const std::int64_t application = connection.number("PRAGMA application_id");
  const std::int64_t version = connection.number("PRAGMA user_version");
  if (version > current_version()) {
    fail(
        "it is of version {}, and this Dojo reads up to version {}. It is left as it is: upgrade "
        "Dojo, or set DOJO_CACHE to another directory",
        version, current_version());
  }
  if (application == kApplicationId && version > 0) return version;
  if (connection.number("SELECT count(*) FROM sqlite_master") == 0) return 0;
  throw Damage("its tables are not Dojo's");
}

bool is_sound(Connection& connection) {
  Query verdict = connection.query("PRAGMA integrity_check(1)");
  if (!verdict.next() || verdict.text(0) != "ok") return false;
  return std::ranges::includes(columns_in(connection), columns_of_version(version_of(connection)));
}

void migrate(Connection& connection) {
  // The file then shrinks when it is cleared. This cannot be set within a transaction.
  connection.execute("PRAGMA auto_vacuum = FULL");
  connection.execute("BEGIN IMMEDIATE");
  for (std::int64_t version = version_of(connection); version < current_version(); ++version) {
    kMigrations.at(version)(connection);
  }
  connection.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT",
                                 kApplicationId, current_version()));
}

}  // namespace dojo::store
