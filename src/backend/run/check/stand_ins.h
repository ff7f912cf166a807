// Programs that are easier to check than the source, and have the same statements. Built with the
// same moves, they show faults that the library's own outputs cannot.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ir/program.h"

namespace dojo::check {

/// Which trips of which loops a shorter program keeps.
struct Cut {
  std::int64_t steps = 0;
  /// Also cut the recurrences inside one that is cut.
  bool is_deep = false;
  /// Keep the trips that touch the last elements, in place of the first.
  bool keeps_the_end = false;
  /// Also cut loops whose trips are independent. That saves time, but makes nothing less sensitive.
  bool takes_any_loop = false;
};

/// Shortens each loop whose trips depend on one another. What the other trips would have written
/// is filled first, and nothing is raised. Nothing if that changes no statement.
std::optional<Program> with_fewer_steps(const Program& program, const Cut& cut);

/// Decides comparisons of floats so that the branches run. `branches` are numbered as in
/// backend/run/plain/printer.h. Nothing if that changes no condition.
std::optional<Program> with_branches_forced(const Program& program,
                                            const std::vector<int>& branches);

}  // namespace dojo::check
