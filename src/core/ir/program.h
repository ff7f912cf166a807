#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/ir/expr.h"
#include "support/memo.h"

namespace dojo {

/// A dense row-major array, or a scalar if the shape is empty.
struct Buffer {
  std::string name;
  Type type = Type::F32;
  std::vector<Index> shape;
  /// Of a temporary inside a loop that is bound to a GPU's threads: they all use one copy.
  bool is_shared = false;
  bool operator==(const Buffer&) const = default;
};

struct StmtNode;

/// An immutable statement. Comparisons are structural and ignore locations.
class Stmt {
 public:
  template <class T>
  static Stmt make(T value, Location location = {});
  /// Null unless the statement is a T.
  template <class T>
  const T* as() const;
  Location location() const;
  const StmtNode& node() const { return *node_; }
  bool operator==(const Stmt& other) const;

 private:
  explicit Stmt(std::shared_ptr<const StmtNode> node) : node_(std::move(node)) {}
  std::shared_ptr<const StmtNode> node_;
};

using Block = std::vector<Stmt>;

/// A temporary, unwritten at first, that lives until its block ends.
struct Declare {
  Buffer buffer;
  bool operator==(const Declare&) const = default;
};

/// With ranges, an array statement: it reads everything, bounds and subscripts too, before it
/// writes anything, and then writes in the ranges' order. Without, it assigns one element.
struct Assign {
  std::string name;
  std::vector<Range> ranges;
  Access target;
  /// Sum, Product, Max or Min: joins the value with the element instead of replacing it.
  std::optional<Reduction> accumulate;
  /// Has the compute type of the target's elements; the store narrows it.
  Expr value;
  /// Written past the caches, where the target can do so.
  bool stream = false;
  bool operator==(const Assign&) const = default;
};

/// What a GPU shares a loop's iterations among: blocks, a block's threads, or a warp's lanes.
enum class GpuLevel : std::uint8_t { None, Grid, Block, Warp };

/// How a loop is to be run. Marks never change what it computes, except that vector loops,
/// and those bound to threads, reorder the reductions that they carry.
struct Marks {
  /// Iterations are shared among threads.
  bool parallel = false;
  /// This many iterations run in step, in the lanes of as many registers as that takes.
  int vector = 1;
  /// This many iterations run in step, statement by statement (unroll and jam).
  int interleave = 1;
  /// The body is repeated this many times, in order, between two tests of the bound.
  int unroll = 1;
  GpuLevel level = GpuLevel::None;
  /// Of a Block or Warp loop, among how many. Each then takes `interleave` runs of `vector`.
  int threads = 1;
  /// The matrix unit, if any, of which one instruction does all the iterations.
  std::string unit;

  bool binds_threads() const { return level == GpuLevel::Block || level == GpuLevel::Warp; }
  bool operator==(const Marks&) const = default;
};

/// The range's name is both the loop's name and its index.
struct Loop {
  Range range;
  Marks marks;
  Block body;
  bool operator==(const Loop&) const = default;
};

struct If {
  Expr condition;
  Block then_block;
  Block else_block;
  bool operator==(const If&) const = default;
};

/// A hint that an element will soon be read. It may be out of bounds, and reads no data.
struct Prefetch {
  Access access;
  bool operator==(const Prefetch&) const = default;
};

/// Ends the call with an error. No move takes a statement from one side of it to the other.
struct Raise {
  std::string message;
  bool operator==(const Raise&) const = default;
};

/// What lies within a statement's own expressions, and not in the statements inside it.
struct Mentions {
  Names buffers_read;
  Names reduced_indices;
};

struct StmtNode {
  std::variant<Declare, Assign, Loop, If, Prefetch, Raise> value;
  Location location;
  /// Every move asks this of the whole program, most of which it shares with the last one.
  Memo<Mentions> mentions;
};

template <class T>
Stmt Stmt::make(T value, Location location) {
  return Stmt(std::make_shared<const StmtNode>(StmtNode{std::move(value), location}));
}

template <class T>
const T* Stmt::as() const {
  return std::get_if<T>(&node_->value);
}

inline Location Stmt::location() const { return node_->location; }

enum class Role : std::uint8_t { Input, InOut, Result, Size };

/// A Size parameter is a scalar I64 whose name is an Index variable, not a buffer.
struct Parameter {
  Buffer buffer;
  Role role = Role::Input;
  Location location;
  /// Of an Input: its value is given when the kernel is built.
  bool is_constant = false;
  /// The buffer's last axis is 2, and holds the parts of what the caller sees as one element.
  bool is_complex = false;

  /// As the user declares and passes it.
  Buffer declared() const;
  /// It is a size, or a scalar that is only read. All else passes through a pointer.
  bool passes_by_value() const {
    return role == Role::Size || (role == Role::Input && buffer.shape.empty());
  }

  bool operator==(const Parameter& other) const {
    return buffer == other.buffer && role == other.role && is_constant == other.is_constant &&
           is_complex == other.is_complex;
  }
};

/// An inlined call of a kernel that has a gradient of its own. The callee works on temporaries that
/// nothing else writes.
struct RuledCall {
  /// The assignments between which the callee's statements stand.
  std::string after;
  std::string before;
  /// Gives the slopes from the seeds, and declares both.
  Block rule;
  /// For each of the callee's inputs and results that has one, its slope or seed in the rule.
  std::map<std::string, std::string> slopes;
  std::map<std::string, std::string> seeds;

  RuledCall substituted(const Substitution& values) const;
};

/// One kernel, at any point between its source and its last register tile.
///
/// Buffers, sizes and loops share one namespace, in which every name is declared once; the index
/// of an array statement or reduction hides none of those in scope. Assignments have their own.
struct Program {
  std::string name;
  /// Parameters, then results.
  std::vector<Parameter> parameters;
  /// The open sizes that are not parameters, in order of first appearance.
  std::vector<std::string> sizes;
  /// Bool expressions of sizes, tested before anything is written. Beyond these, no size and no
  /// dimension of a parameter is negative.
  std::vector<Expr> requirements;
  /// No float operation may be reordered, contracted or replaced.
  bool strict = false;
  Block body;
  /// Where the locations point. Comparisons ignore it.
  std::string file;
  /// They hold only for the program as it was read. Comparisons and printing ignore them.
  std::vector<RuledCall> ruled_calls;

  bool operator==(const Program& other) const;
  /// Null if there is no such parameter or result.
  const Parameter* parameter(const std::string& parameter_name) const;
  /// Size parameters, then the other open sizes.
  std::vector<std::string> all_sizes() const;
};

/// The kernels of one file, with calls between them inlined. The last is the default.
struct Module {
  std::vector<Program> kernels;
};

/// Gives sizes their values for good. Fails on an unknown or negative size, a negative dimension
/// or a broken requirement.
Program fix_sizes(const Program& program, const Sizes& values);

/// The value of a requirement, if all of its sizes have one.
std::optional<bool> holds(const Expr& requirement, const Sizes& values);

}  // namespace dojo
