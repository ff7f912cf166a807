// A file as it was written, before any name or type is looked at.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/ir/program.h"
#include "core/sparse/array.h"

namespace dojo::notation {

struct Node;
using NodePtr = std::shared_ptr<const Node>;
using Nodes = std::vector<NodePtr>;

/// `name in start..stop step step`. The parts that were left out are null.
struct Binder {
  std::string name;
  Location location;
  NodePtr start;
  NodePtr stop;
  NodePtr step;
};

enum class NodeKind : std::uint8_t {
  Literal,    ///< `literal`
  Reference,  ///< `name`, or `name[operands]`
  Call,       ///< `name(operands)`
  Operation,  ///< `op` on `operands`
  Reduction,  ///< `name[binders](operands[0])`
};

struct Node {
  NodeKind kind = NodeKind::Literal;
  Location location;
  std::string name;
  Nodes operands;
  std::vector<Binder> binders;
  Op op = Op::Add;
  std::optional<Expr> literal;
  /// The literal has a `j`.
  bool is_imaginary = false;
  /// The height of the tree, and the number of nodes in it.
  std::size_t depth = 1;
  std::size_t size = 1;
};

/// `name: type[shape]`.
struct Typed {
  std::string name;
  Location location;
  Type type = Type::I64;
  Nodes shape;
  /// From `blocks(rows, columns)` after the shape.
  std::optional<sparse::BlockShape> blocks;
  /// From `name[count]: ...`, which is a list of a model's tensors.
  NodePtr count;
};

struct Statement;
using Statements = std::vector<Statement>;

struct Declaration {
  Typed typed;
  NodePtr fill;
  std::string label;
  bool is_shared = false;
};

/// Also a call of a kernel, which alone may have no target or several.
struct Assignment {
  Nodes targets;
  /// The operation before the `=`.
  std::optional<Op> update;
  NodePtr value;
  std::vector<Binder> binders;
  std::string label;
  bool stream = false;
};

struct ForBlock {
  Binder binder;
  Marks marks;
  Statements body;
};

struct WhileBlock {
  NodePtr condition;
  /// Of the count of steps, if it has one.
  std::string name;
  Statements body;
};

struct BreakLine {};

struct IfBlock {
  NodePtr condition;
  Statements then_block;
  Statements else_block;
};

struct SizeDefinition {
  std::string name;
  Location location;
  NodePtr value;
};

struct PrefetchLine {
  NodePtr element;
};

struct RequireLine {
  NodePtr condition;
};

struct Statement {
  Location location;
  std::variant<Declaration, Assignment, ForBlock, WhileBlock, BreakLine, IfBlock, SizeDefinition,
               PrefetchLine, RequireLine, Raise>
      value;
};

struct ParameterSyntax {
  Typed typed;
  Role role = Role::Input;
  bool is_constant = false;
};

/// `play fuse h`, in a model.
struct MoveLine {
  Location location;
  std::vector<std::string> words;
};

/// Also a model's entry.
struct KernelSyntax {
  std::string name;
  Location location;
  /// Parameters, then results.
  std::vector<ParameterSyntax> parameters;
  /// The names on a `sizes` line.
  Nodes sizes;
  bool strict = false;
  Statements body;
  std::vector<MoveLine> moves;
  /// The `gradient` block that follows it, if any.
  std::shared_ptr<const KernelSyntax> rule;
};

struct ModelSyntax {
  std::string name;
  Location location;
  /// How many parameters, from the first on, the entries take from the model's own line.
  std::size_t shared = 0;
  std::vector<KernelSyntax> entries;
};

struct FileSyntax {
  std::vector<KernelSyntax> kernels;
  std::vector<ModelSyntax> models;
  bool ends_with_model = false;
};

bool is_bare_name(const Node& node);
/// Whether it holds a `break` of the loop around it.
bool may_break(const Statement& statement);
/// The bounds and step that were written.
Nodes parts_of(const Binder& binder);

/// Where a reference stands among the reductions of an expression.
struct Surroundings {
  std::vector<std::string> bound_names;
  bool is_in_range = false;

  bool binds(const std::string& name) const;
};

using ReferenceVisitor = std::function<void(const NodePtr&, const Surroundings&)>;
void for_each_reference(const Nodes& roots, const ReferenceVisitor& visit);
/// The first mention of each bare name that no reduction under `roots` binds.
Nodes free_names(const Nodes& roots);

}  // namespace dojo::notation
