#include "tune/store/store.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "frontend/notation/read.h"
#include "tune/store/database.h"
#include "tune/store/tables.h"
#include "tune/store/translate.h"

namespace dojo {
namespace store {

/// A measurement, and the words that it is in.
struct Spoken {
  SpellingRow row;
  Measurement measurement;
};

namespace {

Program kernel_of(const Spelling& spelling) { return read_program(spelling.kernel, "<store>"); }

Measurement in_names_of(const Task& task, const Spoken& spoken) {
  const Spelling& spelling = spoken.row.spelling;
  if (spelling == spelling_of(task)) return spoken.measurement;
  return translate(spoken.measurement, fix_sizes(kernel_of(spelling), spelling.fixed),
                   fix_sizes(task.kernel, task.fixed));
}

/// The task's kernel is given the other's sizes, at which the other's schedule replays.
Choices choices_in_names_of(const Task& task, const Spoken& relative) {
  const Spelling& spelling = relative.row.spelling;
  const Program kernel = kernel_of(spelling);
  const std::vector<std::string> theirs = kernel.all_sizes();
  const std::vector<std::string> ours = task.kernel.all_sizes();
  Sizes fixed;
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    if (spelling.fixed.contains(theirs[i])) fixed[ours.at(i)] = spelling.fixed.at(theirs[i]);
  }
  return translate(relative.measurement, fix_sizes(kernel, spelling.fixed),
                   fix_sizes(task.kernel, fixed))
      .choices;
}

std::optional<double> doublings(const Spelling& spelling, const std::string& size) {
  const Sizes& sizes = spelling.fixed.contains(size) ? spelling.fixed : spelling.typical;
  if (!sizes.contains(size)) return std::nullopt;
  return std::log2(std::max(static_cast<double>(sizes.at(size)), 1.0));
}

/// Counted in doublings of a size or of the threads.
double distance(const Task& task, const SpellingRow& other) {
  constexpr double kUnknownSize = 4;
  constexpr double kFixedAgainstOpen = 0.25;
  constexpr double kOtherCompiler = 0.5;
  const Spelling own{.fixed = task.fixed, .typical = task.typical};
  const std::vector<std::string> ours = task.kernel.all_sizes();
  const std::vector<std::string> theirs = kernel_of(other.spelling).all_sizes();
  double sum = std::abs(std::log2(task.target.threads) - std::log2(other.platform.threads));
  if (other.platform.compiler != task.compiler) sum += kOtherCompiler;
  for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    const std::optional<double> a = doublings(own, ours[i]);
    const std::optional<double> b = doublings(other.spelling, theirs[i]);
    if (a || b) sum += a && b ? std::abs(*a - *b) : kUnknownSize;
    if (own.fixed.contains(ours[i]) != other.spelling.fixed.contains(theirs[i])) {
      sum += kFixedAgainstOpen;
    }
  }
  return sum;
}

/// The bests of the kernel's other tasks on this processor and target.
std::vector<Spoken> relatives_of(const Key& key, Tables& tables) {
  const Id own_task = tables.find_task(key);
  std::vector<Spoken> relatives;
  for (const SpellingRow& row : tables.spellings_in_family(key.family)) {
    if (row.task == own_task || row.platform.processor != key.platform.processor ||
        row.platform.target != key.platform.target) {
      continue;
    }
    const std::optional<Entry> best = tables.best(row.task);
    if (best && best->spelling == row.id) relatives.push_back({row, best->measurement});
  }
  return relatives;
}

/// The positions of the entries that were timed, the fastest first.
std::multimap<double, std::size_t> ranking(const std::vector<Entry>& entries) {
  std::multimap<double, std::size_t> ranked;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Measurement& measurement = entries[i].measurement;
    if (measurement.fate == Fate::Timed) ranked.emplace(relative_time(measurement), i);
  }
  return ranked;
}

}  // namespace
}  // namespace store

using store::Entry;
using store::Intent;
using store::Spoken;
using store::Tables;

struct Store::State {
  explicit State(std::optional<std::filesystem::path> file) : database(std::move(file)) {}

  /// Tuning and building go on without a store, so trouble is only a warning.
  void attempt(Intent intent, const std::function<void(Tables&)>& work) {
    try {
      database.transact(intent, [&](store::Connection& connection) {
        Tables tables(connection);
        work(tables);
      });
    } catch (const Error& error) {
      database.warn(error.what());
    }
  }

  /// With its schedule and choices, unless it has gone or cannot be translated.
  std::optional<Measurement> whole(const Task& task, Entry entry) {
    std::optional<Spoken> spoken;
    attempt(Intent::Read, [&](Tables& tables) {
      if (tables.complete(entry)) spoken = {tables.spelling(entry.spelling), entry.measurement};
    });
    if (!spoken) return std::nullopt;
    try {
      return store::in_names_of(task, *spoken);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  store::Database database;
};

Store::Store() : state_(std::make_unique<State>(store_file())) {}
Store::Store(const std::filesystem::path& file) : state_(std::make_unique<State>(file)) {}
Store::~Store() = default;

void Store::add(const Task& task, const Measurement& measurement) {
  apply({{.task = &task, .added = {measurement}}});
}

void Store::set_best(const Task& task, const Measurement& measurement) {
  apply({{.task = &task, .best = measurement}});
}

void Store::apply(const std::vector<Update>& updates) {
  std::vector<std::pair<store::Key, store::Spelling>> names;
  for (const Update& update : updates) {
    names.emplace_back(store::key_of(*update.task), store::spelling_of(*update.task));
  }
  state_->attempt(Intent::Add, [&](Tables& tables) {
    for (std::size_t number = 0; number < updates.size(); ++number) {
      const store::SpellingRow row = tables.enter(names[number].first, names[number].second);
      for (const Measurement& measurement : updates[number].added) {
        tables.add(row.id, measurement);
      }
      if (updates[number].best) tables.set_best(row, *updates[number].best);
    }
  });
}

bool Store::exists() const { return state_->database.exists(); }

std::optional<Measurement> Store::best(const Task& task) {
  const store::Key key = store::key_of(task);
  std::optional<Spoken> spoken;
  state_->attempt(Intent::Read, [&](Tables& tables) {
    if (const std::optional<Entry> entry = tables.best(tables.find_task(key))) {
      spoken = {tables.spelling(entry->spelling), entry->measurement};
    }
  });
  if (!spoken) return std::nullopt;
  try {
    return store::in_names_of(task, *spoken);
  } catch (const Error& error) {
    state_->database.warn(fmt::format("the tuned schedule of {} does not replay: {}",
                                      task.kernel.name, error.what()));
    return std::nullopt;
  }
}

std::vector<Measurement> Store::history(const Task& task, std::size_t leaders) {
  const store::Key key = store::key_of(task);
  std::vector<Entry> entries;
  state_->attempt(Intent::Read,
                  [&](Tables& tables) { entries = tables.history(tables.find_task(key)); });
  // A leader with no schedule would mislead, so it is left out and the next takes its place.
  std::set<std::size_t> lost;
  for (const auto& [time, position] : store::ranking(entries)) {
    if (leaders == 0) break;
    if (std::optional<Measurement> whole = state_->whole(task, entries[position])) {
      entries[position].measurement = std::move(*whole);
      --leaders;
    } else {
      lost.insert(position);
    }
  }
  std::vector<Measurement> measurements;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!lost.contains(i)) measurements.push_back(std::move(entries[i].measurement));
  }
  return measurements;
}

std::vector<Choices> Store::near(const Task& task, std::size_t most) {
  const store::Key key = store::key_of(task);
  std::vector<Spoken> relatives;
  state_->attempt(Intent::Read,
                  [&](Tables& tables) { relatives = store::relatives_of(key, tables); });
  // Choices are only hints, so a relative that no longer reads or replays is passed over.
  std::multimap<double, const Spoken*> by_distance;
  for (const Spoken& relative : relatives) {
    try {
      by_distance.emplace(store::distance(task, relative.row), &relative);
    } catch (const Error&) {
      continue;
    }
  }
  std::vector<Choices> nearest;
  for (const auto& [distance, relative] : by_distance) {
    if (nearest.size() == most) break;
    try {
      Choices choices = store::choices_in_names_of(task, *relative);
      if (std::ranges::count(nearest, choices) == 0) nearest.push_back(std::move(choices));
    } catch (const Error&) {
      continue;
    }
  }
  return nearest;
}

std::vector<std::string> Store::take_warnings() { return state_->database.take_warnings(); }

}  // namespace dojo
