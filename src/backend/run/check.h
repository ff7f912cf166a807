// Runs built code against the source program, since no proof covers the emitter or the compiler.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "backend/run/check/failure.h"
#include "backend/run/child.h"
#include "backend/run/library.h"
#include "core/interpreter/arguments.h"
#include "core/ir/program.h"

namespace dojo {

inline constexpr std::string_view kNoSuitableInputs =
    "no inputs were found that keep every subscript in bounds, raise nothing and end every loop";

struct CheckOptions {
  /// Values of open sizes to try, beside those that the check picks. Some may be missing.
  Sizes typical;
  std::uint64_t seed = 0;
  /// Scales the work that the reference may do, and with it the samples of large outputs.
  double effort = 1;
  /// A call counts as hung after this long, and longer if it has much to do.
  double patience_seconds = 60;
  /// Whether to try inputs whose magnitudes differ widely. Code that mixes the rounding errors of
  /// neighbouring results, as Winograd's identity does, promises nothing for the small ones there.
  bool tries_wide_inputs = true;
  /// The code runs about a hundred times slower than it should, so large calls are left out.
  bool is_emulated = false;
  /// The largest call that is made even so, if the sizes allow no smaller one.
  double most_emulated_accesses = 4e9;
  /// The most that one run of the plain program may take, in nanoseconds as they are counted.
  double most_plain_work = 4e9;
};

/// What a check that passed has shown.
struct CheckReport {
  /// Calls of the kernel, each on other sizes or inputs.
  std::int64_t calls = 0;
  /// Output elements of those calls, and how many of them were compared with the reference.
  std::int64_t elements = 0;
  std::int64_t compared = 0;
  /// Why some output could not be compared. Unless this is empty, the library is not checked.
  std::vector<std::string> caveats;
  /// A longer run might remove the caveat.
  bool wants_more_time = false;
  /// Those that no input took, by the numbers of backend/run/plain/printer.h.
  std::vector<int> idle_branches;
  /// How the programs differ that were checked in its place, as in `fewer steps`.
  std::vector<std::string> stand_ins;

  /// Takes in another report, with `prefix` before each of its caveats.
  void add(const CheckReport& other, const std::string& prefix = "");
  /// One line for the user, without the caveats.
  std::string summary() const;
};

/// The code under test, with the meanings that Library gives these names.
struct Candidate {
  std::function<int(const Arguments&, void* workspace)> call;
  /// These two may be left empty.
  std::function<std::size_t(const Sizes&)> workspace_bytes;
  std::function<std::string(int)> error_string;
};

/// `source` is the program as it was read, with the library's sizes fixed and no move played.
/// Throws a CheckFailure that names the element, both values, the tolerance and the sizes if the
/// library is wrong. They belong in a Child: see worker::CheckJob.
CheckReport check_library(const Program& source, const Library& library,
                          const CheckOptions& options, const Watch& watch);
CheckReport check_candidate(const Program& source, const Candidate& candidate,
                            const CheckOptions& options, const Watch& watch);

/// Random inputs that suit the program (valid indices, positive where a logarithm needs it), and
/// uninitialised results. `sizes` has a value for each of Program::all_sizes().
Arguments make_arguments(const Program& source, const Sizes& sizes, std::uint64_t seed = 0);

}  // namespace dojo
