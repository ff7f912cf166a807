// What tuning has measured, in one SQLite file that any number of processes may share.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/moves/move.h"
#include "core/target/target.h"
#include "tune/expert/choices.h"
#include "tune/store/machine.h"

namespace dojo {

/// What is tuned. Two tasks are the same if they differ only in the names in the kernel.
struct Task {
  /// With no size fixed.
  Program kernel;
  Sizes fixed;
  Sizes typical;
  Target target;
  /// The C compiler's name and version, and any arguments that come with it.
  std::string compiler;
  std::string processor = processor_model();
};

enum class Fate : std::uint8_t { Timed, Wrong, Crashed, Hung, OutOfMemory, NotCompiled };

/// One candidate. Its moves apply to the kernel with the task's sizes fixed.
struct Measurement {
  Choices choices;
  Schedule schedule;
  /// How many moves at the end of the schedule are the search's, after the expert's.
  std::size_t extra_moves = 0;
  /// The fingerprint of the optimised program.
  std::string program;
  Fate fate = Fate::Timed;
  /// Of one call, and of one call of the expert's code at about the same moment.
  double seconds = 0;
  double expert_seconds = 0;
  /// How long the task had been searched by then, over all runs.
  double search_seconds = 0;
  /// What went wrong, unless it was timed.
  std::string fault;
};

/// All names that go in or come out are those of the task in hand, whatever they were when stored.
/// Nothing stays open between calls, so a Store may be shared by threads and outlive a fork.
class Store {
 public:
  /// Opens the store in the cache directory. A damaged one is set aside. Where there can be none,
  /// it warns and remembers nothing. Only a write creates the file.
  Store();
  explicit Store(const std::filesystem::path& file);
  ~Store();

  /// Each write is whole and lasting when it returns.
  void add(const Task& task, const Measurement& measurement);
  /// Makes this the schedule that builds use. The latest call wins, so a tuner first races best().
  void set_best(const Task& task, const Measurement& measurement);

  /// What one task has to record.
  struct Update {
    const Task* task = nullptr;
    std::vector<Measurement> added;
    std::optional<Measurement> best;
  };
  /// All in one write, which costs little more than one measurement's.
  void apply(const std::vector<Update>& updates);

  /// Whether there is a file at all. This opens nothing.
  bool exists() const;
  std::optional<Measurement> best(const Task& task);
  /// In the order of search. Schedules and choices may be left out, except of the `leaders` with
  /// the least time against the expert's.
  std::vector<Measurement> history(const Task& task, std::size_t leaders = 0);
  /// The best choices of the same kernel at other sizes or threads, or with another compiler, the
  /// nearest first.
  std::vector<Choices> near(const Task& task, std::size_t most);

  /// What the user should know, each once.
  std::vector<std::string> take_warnings();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dojo
