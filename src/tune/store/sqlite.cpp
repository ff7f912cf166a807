#include "tune/store/sqlite.h"

#include <sqlite3.h>

namespace dojo::store {
namespace {

void require_success(int status, sqlite3* connection) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const std::string message = sqlite3_errmsg(connection);
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) throw Damage(message);
  if (status == SQLITE_ERROR || status == SQLITE_CONSTRAINT) throw RefusedQuery(message);
  throw Error(message);
}

}  // namespace

Query::Query(sqlite3* connection, std::string_view sql)
    : connection_(connection), statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  const int status =
      sqlite3_prepare_v2(connection, sql.data(), static_cast<int>(sql.size()), &statement, nullptr);
  statement_.reset(statement);
  require_success(status, connection_);
}

bool Query::next() {
  const int status = sqlite3_step(statement_.get());
  require_success(status, connection_);
  return status == SQLITE_ROW;
}

std::int64_t Query::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

double Query::real(int column) const { return sqlite3_column_double(statement_.get(), column); }

std::string Query::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  if (!bytes) return "";
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Query::reset() { sqlite3_reset(statement_.get()); }

void Query::bind(int position, std::int64_t value) {
  require_success(sqlite3_bind_int64(statement_.get(), position, value), connection_);
}

void Query::bind(int position, double value) {
  require_success(sqlite3_bind_double(statement_.get(), position, value), connection_);
}

void Query::bind(int position, std::string_view value) {
  require_success(sqlite3_bind_text64(statement_.get(), position, value.empty() ? "" : value.data(),
                                      value.size(), SQLITE_TRANSIENT, SQLITE_UTF8),
                  connection_);
}

Connection::Connection(const std::filesystem::path& file, bool create,
                       std::chrono::milliseconds patience)
    : handle_(nullptr, sqlite3_close) {
  // A relative path that starts with `file:` would be read as a URI.
  const std::filesystem::path path = std::filesystem::absolute(file);
  sqlite3* handle = nullptr;
  const int flags = SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0);
  const int status = sqlite3_open_v2(path.c_str(), &handle, flags, nullptr);
  handle_.reset(handle);
  require_success(status, handle);
  sqlite3_busy_timeout(handle, static_cast<int>(patience.count()));
}

void Connection::execute(const std::string& sql) {
  require_success(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr),
                  handle_.get());
}

std::int64_t Connection::last_id() const { return sqlite3_last_insert_rowid(handle_.get()); }

}  // namespace dojo::store
