// What a worker can be asked to do, and what it finds. Each job is plain data.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backend/run/check.h"
#include "backend/run/child.h"
#include "backend/run/compile.h"
#include "backend/run/laps.h"

namespace dojo::worker {

/// A library that has been left with a worker.
struct Code {
  std::string file;
  Executor executor;
};

/// The packed calls that start with `name`.
struct Export {
  Code code;
  std::string name;
  Program program;
};

/// A kernel, and what does its work on constants, if it has any.
struct Staged {
  Export run;
  std::optional<Export> prepare;
};

/// What the exports of a compiled program start with.
inline constexpr const char* kExportPrefix = "kernel";

struct Compiled {
  /// Of the C.
  std::string hash;
  std::string binary;
  double seconds = 0;
};

/// Lowers, emits and compiles an opened program, any of which may take too long.
struct CompileJob {
  using Result = Compiled;
  Program program;
  Target target;
  Compiler compiler;
  double patience_seconds = 0;
  /// C with one of these hashes gets no binary.
  Names known;
  /// If there is any, it is compiled in place of the program's.
  std::string c;
};

struct CheckJob {
  using Result = CheckReport;
  /// As it was read, with the library's sizes fixed and no move played.
  Program source;
  Staged kernel;
  CheckOptions options;
};

struct Called {
  /// The arrays that the call wrote.
  std::map<std::string, Array> outputs;
  /// What the library says of its code, unless that is 0.
  std::string error;
};

struct CallJob {
  using Result = Called;
  Export entry;
  /// Passed after the entry's own arguments.
  std::string weights_file;
  Arguments arguments;
  /// If not, the library allocates its own.
  bool gives_workspace = false;
  double patience_seconds = 0;
};

/// Makes the inputs on which libraries are timed, with a sample of the right outputs. The worker
/// keeps the last that it made.
struct FixtureJob {
  /// The bytes of its arrays.
  using Result = std::size_t;
  Program source;
  Sizes sizes;
  std::uint64_t seed = 0;
  double reference_seconds = 0;
  bool operator==(const FixtureJob&) const = default;
};

/// What a CompileJob made of a program.
struct Entrant {
  Program program;
  std::string binary;
};

/// Times each entrant in turn with the first, for only as long as it may be the faster.
struct Duels {
  double leader_seconds = 0;
};

/// Times all in turn, for about `seconds` and at least `rounds`. When it is stopped, it first
/// finishes its round.
struct Race {
  double seconds = 0;
  std::size_t rounds = 0;
  /// An entrant that is alone, and whose first call takes longer, is not called again.
  double longest_call = INFINITY;
};

struct Showing {
  /// Wrong or OutOfMemory if it was turned away.
  Exit::Kind ending = Exit::Kind::Done;
  std::string fault;
  Laps laps;
  /// Of a duel.
  Laps leader_laps;
};

/// Checks entrants on a fixture, and times them. One that crashes or hangs ends the job, and is
/// the subject of its Exit.
struct TimeJob {
  /// One for each entrant.
  using Result = std::vector<Showing>;
  FixtureJob fixture;
  Executor executor;
  int threads = 1;
  /// The first is trusted to show which outputs are finite.
  std::vector<Entrant> entrants;
  std::variant<Duels, Race> contest;
  /// For a call and its check: of the first entrant, and of any other.
  double first_patience_seconds = 0;
  double patience_seconds = 0;
  /// Prepared constants are sent out of the caches between calls.
  bool has_cold_constants = false;
};

/// Ends the job in hand, if there is one.
struct StopJob {};

using Request = std::variant<CompileJob, CheckJob, CallJob, FixtureJob, TimeJob, StopJob>;

}  // namespace dojo::worker
