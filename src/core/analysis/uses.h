#pragma once

#include <vector>

#include "core/analysis/facts.h"
#include "core/ir/traverse.h"

namespace dojo {

/// A condition that has the value `truth` wherever some access runs.
struct Guard {
  Expr condition;
  bool truth = true;
};

/// One read or write in the text of a block, with all that encloses it within that block.
struct Use {
  Access access;
  bool writes = false;
  /// Set for `+=` and its kin, which both read and write.
  std::optional<Reduction> accumulate;
  /// Loops, then an array statement's indices, then those of reductions.
  std::vector<Range> ranges;
  /// From `if` blocks, and from the lazy operands of `if`, `and` and `or`.
  std::vector<Guard> guards;
  /// The assignment, or the loop or condition in whose head the access stands.
  Stmt stmt;
};

/// In the order of the text, except that a statement's reads precede its write.
std::vector<Use> uses_in(const Block& block);
std::vector<Use> uses_of(const std::string& buffer, const Block& block);
std::vector<Use> uses_of_any(const Names& buffers, const Block& block);

bool has_checked_use(const std::vector<Use>& uses);

/// What is known where the use runs, given what is known where its block stands.
Facts facts_at(const Use& use, const Facts& outside);

/// Whether `value` can be computed wherever `facts` hold with no subscript out of bounds.
bool can_speculate(const Expr& value, const Facts& facts, const Buffers& buffers);

}  // namespace dojo
