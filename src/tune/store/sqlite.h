// A thin layer over SQLite's C interface. Values reach a query only as bound parameters.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "support/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace dojo::store {

/// The file's content is at fault. Any other Error is about access to it.
class Damage : public Error {
 public:
  using Error::Error;
};

/// A missing table or a wrong index may cause this, but so may a fault in Dojo or in SQLite.
class RefusedQuery : public Error {
 public:
  using Error::Error;
};

class Query {
 public:
  Query(sqlite3* connection, std::string_view sql);

  /// Starts again, with these values for the question marks.
  template <class... Values>
  Query& with(const Values&... values) {
    reset();
    [[maybe_unused]] int position = 0;
    (bind(++position, values), ...);
    return *this;
  }
  /// Steps to the next row, if there is one.
  bool next();

  std::int64_t integer(int column) const;
  double real(int column) const;
  std::string text(int column) const;

 private:
  void reset();
  void bind(int position, std::int64_t value);
  void bind(int position, double value);
  void bind(int position, std::string_view value);

  sqlite3* connection_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

/// Closing it rolls back whatever was not committed.
class Connection {
 public:
  /// Falls back on reading where the file cannot be written.
  Connection(const std::filesystem::path& file, bool create, std::chrono::milliseconds patience);

  /// Runs any number of statements that take no values.
  void execute(const std::string& sql);

  template <class... Values>
  Query query(std::string_view sql, const Values&... values) {
    Query prepared(handle_.get(), sql);
    prepared.with(values...);
    return prepared;
  }

  /// The first column of the first row, or 0 if there is no row.
  template <class... Values>
  std::int64_t number(std::string_view sql, const Values&... values) {
    Query rows = query(sql, values...);
    return rows.next() ? rows.integer(0) : 0;
  }

  /// Returns the new row's id.
  template <class... Values>
  std::int64_t insert(std::string_view sql, const Values&... values) {
    query(sql, values...).next();
    return last_id();
  }

 private:
  std::int64_t last_id() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace dojo::store
