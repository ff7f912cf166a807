// What the moves on whole array statements share.
#pragma once

#include "core/moves/turn.h"

namespace dojo {

/// Sizes, buffers and loops: the names that no index of a reduction may take.
Names declared_names(const Program& program);

/// Whether running the statement as plain loops could read an element that it has just written.
bool reads_own_writes(const Setting& setting, const Stmt& stmt);

/// Whether the statement's indices are the subscripts of its target, and cover that buffer.
bool writes_all_of(const Assign& statement, const Buffer& buffer);

/// The positions of a statement's ranges, in the order in which they walk its target. Those of a
/// window come after the ones that slide it.
std::vector<std::size_t> order_in_memory(const Assign& statement);

/// Statements with the same effect as `stmt`, of which none reads what it writes.
Block detached(Turn& turn, const Stmt& stmt, const Facts& facts);

/// A temporary that one statement defines, element by element, for the rest of its block.
class Definition {
 public:
  /// Refuses the turn unless its first argument names such a temporary, and what it is computed
  /// from is unchanged wherever it is read.
  explicit Definition(const Turn& turn);

  const Site& declaration() const { return declaration_; }
  const Site& site() const { return site_; }
  const Buffer& buffer() const { return declaration_.stmt().as<Declare>()->buffer; }
  const Assign& statement() const { return *site_.stmt().as<Assign>(); }

  /// The rest of the block, with each read replaced. `replace` is given the read, and the values
  /// that the statement's indices have for that element.
  Block with_reads(const std::function<Expr(const Expr&, const Substitution&)>& replace) const;

 private:
  Site declaration_;
  Site site_;
  Names scope_;
};

}  // namespace dojo
