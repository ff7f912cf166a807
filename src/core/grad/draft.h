// The names and buffers of a gradient that is being written, and small parts that all of it uses.
#pragma once

#include <optional>

#include "core/analysis/dependence.h"
#include "core/moves/build.h"

namespace dojo::grad {

/// A temporary with an element for each point of some ranges, and the element of the present one.
struct Table {
  Buffer buffer;
  Access element;
};

class Draft {
 public:
  explicit Draft(const Program& program);

  Setting setting(const Facts& facts) const { return {program_, facts}; }
  std::string fresh(const std::string& wanted) { return claim_name(wanted, names_); }
  /// A buffer with a name of its own.
  Buffer add(const std::string& wanted, Type type, std::vector<Index> shape);
  void add(const Buffer& buffer);
  const Buffer& buffer(const std::string& name) const { return buffers_.at(name); }
  Expr read(const Access& access) const { return load(access, buffer(access.buffer).type); }

  /// Nothing if the sizes set no limit to some range. `facts` hold outside the ranges.
  std::optional<Table> table(const std::string& wanted, Type type, const std::vector<Range>& ranges,
                             const Facts& facts);

  /// Ranges over all of a shape, whose indices hide no other name.
  std::vector<Range> ranges_over(const std::vector<Index>& shape);
  Stmt zero_fill(const Buffer& buffer);
  /// Copies all of `shape`. Each access gives the subscripts that come before those.
  Stmt copy(Access from, Access to, const std::vector<Index>& shape);

 private:
  Program program_;
  Names names_;
  Buffers buffers_;
  Names declared_;
  std::vector<std::string> indices_;
};

Stmt statement(std::vector<Range> ranges, Access target, Expr value,
               std::optional<Reduction> accumulate = std::nullopt);
Expr zero(Type type);
/// The value where the guard holds, and 0 elsewhere.
Expr guarded(const Guard& guard, const Expr& value);
/// Whether the statement's target is each element of the buffer, once.
bool covers(const Assign& statement, const Buffer& buffer);
/// Its declaration too.
Block with_temporary_renamed(const Block& block, const std::string& from, const std::string& to);

}  // namespace dojo::grad
