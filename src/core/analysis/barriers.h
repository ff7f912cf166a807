// Where the threads of a GPU's block must wait for each other. Any thread may run any part of a
// statement, so two statements need a barrier between them wherever they conflict.
#pragma once

#include <set>

#include "core/analysis/dependence.h"

namespace dojo {

/// Whether several threads see one copy of a buffer.
using IsCommon = std::function<bool(const std::string&)>;

/// The positions of the statements that must wait for all before them.
std::set<std::size_t> barriers_in(const Setting& setting, const Block& block,
                                  const IsCommon& is_common);

/// Whether an iteration must wait for the one before: they conflict, or use the memory of one
/// temporary in turn.
bool iterations_must_wait(const Setting& setting, const Loop& loop, const IsCommon& is_common);

/// Whether the body of a loop or condition may change what slower threads have yet to read of its
/// head.
bool body_must_wait(const Stmt& stmt, const IsCommon& is_common);

}  // namespace dojo
