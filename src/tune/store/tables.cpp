#include "tune/store/tables.h"

#include <fmt/format.h>

#include <cmath>
#include <sstream>

namespace dojo::store {
namespace {

constexpr std::size_t kMostFaultBytes = 1000;

constexpr std::string_view kSelectSpellings =
    "SELECT s.id, task, kernel, fixed, s.typical, processor, target, compiler, threads "
    "FROM spellings s JOIN tasks ON tasks.id = task ";

std::string sizes_text(const Sizes& sizes) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : sizes) {
    pairs.push_back(fmt::format("{} {}", name, value));
  }
  return fmt::format("{}", fmt::join(pairs, " "));
}

Sizes sizes_in(const std::string& text) {
  Sizes sizes;
  std::istringstream words(text);
  for (std::string name; words >> name;) {
    if (!(words >> sizes[name])) throw Damage("a size has no value");
  }
  return sizes;
}

std::vector<SpellingRow> spellings_in(Query rows) {
  std::vector<SpellingRow> spellings;
  while (rows.next()) {
    spellings.push_back({rows.integer(0),
                         rows.integer(1),
                         {rows.text(2), sizes_in(rows.text(3)), sizes_in(rows.text(4))},
                         {rows.text(5), rows.text(6), rows.text(7), rows.integer(8)}});
  }
  return spellings;
}

/// Neither SQLite nor JSON holds every double.
double storable(double seconds) { return std::isfinite(seconds) && seconds > 0 ? seconds : 0; }

}  // namespace

Id Tables::find_task(const Key& key) {
  const Platform& platform = key.platform;
  return connection_.number(
      "SELECT id FROM tasks WHERE program = ? AND typical = ? AND processor = ? AND target = ? "
      "AND compiler = ? AND threads = ?",
      key.program, key.typical, platform.processor, platform.target, platform.compiler,
      platform.threads);
}

SpellingRow Tables::enter(const Key& key, const Spelling& spelling) {
  const Platform& platform = key.platform;
  Id task = find_task(key);
  if (task == 0) {
    task = connection_.insert("INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, ?, ?)", key.program,
                              key.typical, platform.processor, platform.target, platform.compiler,
                              platform.threads);
  }
  const std::string fixed = sizes_text(spelling.fixed);
  const std::string typical = sizes_text(spelling.typical);
  Id id = connection_.number(
      "SELECT id FROM spellings WHERE task = ? AND kernel = ? AND fixed = ? AND typical = ?", task,
      spelling.kernel, fixed, typical);
  if (id == 0) {
    id = connection_.insert("INSERT INTO spellings VALUES (NULL, ?, ?, ?, ?, ?)", task, key.family,
                            spelling.kernel, fixed, typical);
  }
  return {id, task, spelling, platform};
}

void Tables::add(Id spelling, const Measurement& measurement) {
  insert(spelling, measurement, /*is_best=*/false);
}

void Tables::set_best(const SpellingRow& row, const Measurement& measurement) {
  connection_
      .query(
          "DELETE FROM measurements WHERE is_best = 1 AND spelling IN "
          "(SELECT id FROM spellings WHERE task = ?)",
          row.task)
      .next();
  insert(row.id, measurement, /*is_best=*/true);
}

void Tables::insert(Id spelling, const Measurement& measurement, bool is_best) {
  std::vector<std::string> moves;
  for (const Move& move : measurement.schedule) {
    moves.push_back(to_text(move));
  }
  std::vector<std::string> choices;
  for (const auto& [key, value] : measurement.choices) {
    choices.push_back(fmt::format("{}\t{}", key, value));
  }
  connection_.insert("INSERT INTO measurements VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     spelling, std::int64_t{is_best ? 1 : 0}, measurement.program,
                     fate_name(measurement.fate), storable(measurement.seconds),
                     storable(measurement.expert_seconds), storable(measurement.search_seconds),
                     measurement.fault.substr(0, kMostFaultBytes),
                     static_cast<std::int64_t>(std::min(measurement.extra_moves, moves.size())),
                     pack(moves), pack(choices));
}

void Tables::clear() {
  connection_.execute(
      "DELETE FROM measurements; DELETE FROM lines; DELETE FROM spellings; DELETE FROM tasks");
}

SpellingRow Tables::spelling(Id id) {
  const std::vector<SpellingRow> rows =
      spellings_in(connection_.query(std::string(kSelectSpellings) + "WHERE s.id = ?", id));
  if (rows.empty()) throw Damage("a kernel is missing");
  return rows.front();
}

std::vector<SpellingRow> Tables::all_spellings() {
  return spellings_in(connection_.query(std::string(kSelectSpellings) + "ORDER BY task, s.id"));
}

std::vector<SpellingRow> Tables::spellings_in_family(const std::string& family) {
  return spellings_in(
      connection_.query(std::string(kSelectSpellings) + "WHERE family = ? ORDER BY s.id", family));
}

std::optional<Entry> Tables::best(Id task) {
  std::vector<Entry> found = entries(task, /*is_best=*/true);
  if (found.empty() || !complete(found.front())) return std::nullopt;
  return found.front();
}

std::vector<Entry> Tables::history(Id task) { return entries(task, /*is_best=*/false); }

std::vector<Entry> Tables::entries(Id task, bool is_best) {
  Query rows = connection_.query(
      "SELECT m.id, spelling, extra_moves, program, fate, seconds, expert_seconds, search_seconds, "
      "fault FROM spellings s JOIN measurements m ON spelling = s.id "
      "WHERE task = ? AND is_best = ? ORDER BY search_seconds, m.id",
      task, std::int64_t{is_best ? 1 : 0});
  std::vector<Entry> found;
  while (rows.next()) {
    const std::optional<Fate> fate = fate_named(rows.text(4));
    if (!fate) throw Damage("a measurement cannot be read");
    found.push_back({rows.integer(0),
                     rows.integer(1),
                     {.extra_moves = static_cast<std::size_t>(rows.integer(2)),
                      .program = rows.text(3),
                      .fate = *fate,
                      .seconds = rows.real(5),
                      .expert_seconds = rows.real(6),
                      .search_seconds = rows.real(7),
                      .fault = rows.text(8)}});
  }
  return found;
}

bool Tables::complete(Entry& entry) {
  Measurement& measurement = entry.measurement;
  // If the store has been cleared since the entry was read, its id may be another's.
  Query row = connection_.query(
      "SELECT schedule, choices FROM measurements WHERE id = ? AND spelling = ? AND program = ?",
      entry.id, entry.spelling, measurement.program);
  if (!row.next()) return false;
  for (const std::string& line : unpack(row.text(0))) {
    measurement.schedule.push_back(parse_move(line));
  }
  for (const std::string& line : unpack(row.text(1))) {
    const std::size_t tab = line.find('\t');
    if (tab == std::string::npos) throw Damage("a choice has no value");
    measurement.choices[line.substr(0, tab)] = line.substr(tab + 1);
  }
  if (measurement.extra_moves > measurement.schedule.size()) throw Damage("moves are missing");
  return true;
}

std::string Tables::pack(const std::vector<std::string>& lines) {
  Query find = connection_.query("SELECT id FROM lines WHERE line = ?");
  std::vector<Id> ids;
  for (const std::string& line : lines) {
    Id& id = line_ids_[line];
    if (id == 0 && find.with(line).next()) id = find.integer(0);
    if (id == 0) id = connection_.insert("INSERT INTO lines VALUES (NULL, ?)", line);
    ids.push_back(id);
  }
  return fmt::format("{}", fmt::join(ids, " "));
}

std::vector<std::string> Tables::unpack(const std::string& ids) {
  Query find = connection_.query("SELECT line FROM lines WHERE id = ?");
  std::vector<std::string> lines;
  std::istringstream words(ids);
  for (Id id = 0; words >> id;) {
    std::string& line = lines_[id];
    if (line.empty() && find.with(id).next()) line = find.text(0);
    if (line.empty()) throw Damage("a move or choice is missing");
    lines.push_back(line);
  }
  if (!words.eof()) throw Damage("a schedule cannot be read");
  return lines;
}

}  // namespace dojo::store
