// Every query of the store, for use within one transaction.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tune/store/records.h"
#include "tune/store/sqlite.h"

namespace dojo::store {

/// Of a row. No row has 0.
using Id = std::int64_t;

struct Entry {
  Id id = 0;
  Id spelling = 0;
  Measurement measurement;
};

struct SpellingRow {
  Id id = 0;
  Id task = 0;
  Spelling spelling;
  Platform platform;
};

class Tables {
 public:
  explicit Tables(Connection& connection) : connection_(connection) {}

  /// 0 if there is none.
  Id find_task(const Key& key);
  /// Adds the task and its spelling, unless they are there.
  SpellingRow enter(const Key& key, const Spelling& spelling);
  void add(Id spelling, const Measurement& measurement);
  void set_best(const SpellingRow& row, const Measurement& measurement);
  void clear();

  SpellingRow spelling(Id id);
  /// Grouped by task, in the order of their coming.
  std::vector<SpellingRow> all_spellings();
  std::vector<SpellingRow> spellings_in_family(const std::string& family);

  std::optional<Entry> best(Id task);
  /// With no schedules or choices.
  std::vector<Entry> history(Id task);
  /// Reads the entry's schedule and choices, if it is still there.
  bool complete(Entry& entry);

 private:
  void insert(Id spelling, const Measurement& measurement, bool is_best);
  std::vector<Entry> entries(Id task, bool is_best);
  std::string pack(const std::vector<std::string>& lines);
  std::vector<std::string> unpack(const std::string& ids);

  Connection& connection_;
  std::map<std::string, Id> line_ids_;
  std::map<Id, std::string> lines_;
};

}  // namespace dojo::store
