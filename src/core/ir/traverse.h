// Walking and rebuilding expressions and statements.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/ir/program.h"

namespace dojo {

using ExprVisitor = std::function<void(const Expr&)>;
using ExprMap = std::function<Expr(const Expr&)>;
using IndexMap = std::function<Index(const Index&)>;
using AccessMap = std::function<Access(const Access&)>;

/// Visits one node's own operands and indices.
void for_each_child(const Expr& expr, const ExprVisitor& on_expr,
                    const std::function<void(const Index&)>& on_index);
/// Visits the whole expressions and indices of a statement and of those inside it.
void for_each_part(const Stmt& stmt, const ExprVisitor& on_expr,
                   const std::function<void(const Index&)>& on_index);
/// Visits an expression and all within it, outer first, those in subscripts and bounds too.
void for_each_expr(const Expr& expr, const ExprVisitor& visit);
void for_each_expr(const Index& index, const ExprVisitor& visit);
/// The same for every expression of a statement and of the statements inside it.
void for_each_expr(const Stmt& stmt, const ExprVisitor& visit);
bool any_expr(const Expr& expr, const std::function<bool(const Expr&)>& test);

/// Visits every statement, outer first.
void for_each_stmt(const Block& block, const std::function<void(const Stmt&)>& visit);
bool any_stmt(const Block& block, const std::function<bool(const Stmt&)>& test);

bool has_reduction(const Expr& expr);
/// Whether the block has an array statement or a reduction that has not been opened into loops.
bool holds_array_code(const Block& block);

void append(Block& block, const Block& more);

/// Rebuilds one node from its mapped operands and indices.
Expr map_children(const Expr& expr, const ExprMap& on_expr, const IndexMap& on_index);
/// Rebuilds an index from the mapped values that it reads.
Index map_data(const Index& index, const ExprMap& on_data);
/// Rebuilds a statement, and those inside it, from their mapped whole expressions and indices.
Stmt map_parts(const Stmt& stmt, const ExprMap& on_expr, const IndexMap& on_index);
/// Rebuilds a loop or condition from its mapped blocks; returns any other statement as it is.
Stmt map_blocks(const Stmt& stmt, const std::function<Block(const Block&)>& on_block);

/// Maps every expression, inner first, those in subscripts and bounds too.
Expr rewrite(const Expr& expr, const ExprMap& replace);
Index rewrite(const Index& index, const ExprMap& replace);
Block rewrite(const Block& block, const ExprMap& replace);
/// Replaces every statement, inner first, by any number of statements.
Block rewrite_stmts(const Block& block, const std::function<Block(const Stmt&)>& replace);
/// Maps every load, store and prefetch of one buffer.
Block rewrite_accesses(const Block& block, const std::string& buffer, const AccessMap& replace);

/// Replaces free variables. A reduction's index is renamed if it would capture one; a block's
/// loops and array statements must not bind a name in `values`.
Expr substitute(const Expr& expr, const Substitution& values);
Block substitute(const Block& block, const Substitution& values);
Range substitute(const Range& range, const Substitution& values);
Access substitute(const Access& access, const Substitution& values);

Names variables_of(const Expr& expr);
bool depends_on(const Expr& expr, const std::string& variable);
bool depends_on(const Stmt& stmt, const std::string& variable);
bool depends_on(const Range& range, const std::string& variable);
bool depends_on(const Access& access, const std::string& variable);
Names buffers_read(const Expr& expr);
Names buffers_read(const Range& range);
Names buffers_read(const Index& index);
/// Accumulating into a buffer reads it.
Names buffers_read(const Block& block);
Names buffers_written(const Block& block);
/// These two ask the same, far sooner.
bool reads_buffer(const Stmt& stmt, const std::string& buffer);
bool writes_any(const Stmt& stmt, const Names& buffers);
Names buffers_declared(const Block& block);
/// Read, written or prefetched.
Names buffers_mentioned(const Block& block);

/// Every name that the program declares, of whatever kind.
Names names_of(const Program& program);
Names names_of(const std::vector<Range>& ranges);
/// Adds to `taken` and returns the first of `wanted`, `wanted_2`, ... that it lacks.
std::string claim_name(const std::string& wanted, Names& taken);
bool intersects(const Names& a, const Names& b);

/// Parameters, results and temporaries by name.
using Buffers = std::map<std::string, Buffer>;
Buffers buffers_of(const Program& program);

}  // namespace dojo
