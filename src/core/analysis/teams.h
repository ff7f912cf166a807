// What the threads of a GPU's block do together, and when they may.
//
// Outside any loop that is bound to threads, a whole block is one team. Such a loop shares its
// iterations among smaller teams, and the innermost one among single threads.
#pragma once

#include <optional>

#include "core/ir/traverse.h"

namespace dojo {

inline constexpr int kWarpThreads = 32;
inline constexpr int kMostBlockThreads = 1024;

bool has_bindings(const Block& block);
bool has_grid_loop(const Block& block);

/// The outermost loops, other than short ones, that a GPU would leave to a single thread.
std::vector<std::string> unbound_nests(const Block& block);

/// The most threads that the loops bound to them need at once.
std::int64_t threads_needed(const Block& block);

/// The shared arrays that are declared inside loops bound to threads. All iterations would fill
/// such an array alike, so the block has one copy, and all of its threads fill that together.
Names joint_arrays(const Block& block);

/// A perfect nest around one assignment to a joint array.
struct JointFill {
  std::vector<Loop> loops;
  Stmt assignment;
};
std::optional<JointFill> as_joint_fill(const Stmt& stmt, const Names& joint);

/// Throws a SourceError if threads that must meet might not all get there, if a joint array's
/// content would differ among threads, or if the host would have to read data to launch a grid.
void verify_teams(const Program& program);

}  // namespace dojo
