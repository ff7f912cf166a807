// A whole model as tensors that are each defined once, from earlier ones.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "core/graph/terms.h"
#include "core/interpreter/arguments.h"
#include "core/ir/execution_plan.h"
#include "support/array.h"

namespace dojo::graph {

using RunCompiled = void (*)(const Program&, const Arguments&);

/// An argument of the model.
struct Given {
  /// Unless this is empty, it stands for the initializer of that name.
  std::string initializer;
};

struct Stored {
  Array data;
  /// Its numbers stay out of the code, so that layers that differ only in them share a kernel.
  bool is_opaque = false;
};

/// Each element, in terms of axis(0), axis(1) and so on.
struct Formula {
  Expr value;
};

/// The elements of another tensor, which is not a view, in the same order and another shape.
struct View {
  std::string base;
};

/// Statements that write the tensor, for what no formula can say.
struct Procedure {
  Block body;
  /// Unless this is empty, the tensor starts as a copy of that one.
  std::string start;
  /// It writes only elements that no reader of `start` looks at.
  bool appends = false;
};

struct Control;

/// One call of a kernel that stays whole, because it has several outputs or no formula says it.
struct Invocation {
  /// Its sizes are all parameters, and `sizes` has the graph's for each.
  Program kernel;
  std::vector<std::string> sizes;
  /// For each of its other parameters: the tensor that it is given, and the one that it leaves.
  /// An input leaves none, and a result is given none.
  std::vector<std::string> given;
  std::vector<std::string> left;
  /// If this is set, it runs in place of a kernel.
  std::shared_ptr<const Control> control;
};

/// One of the tensors that such a call leaves.
struct Invoked {
  std::shared_ptr<const Invocation> invocation;
};

struct Node {
  Buffer buffer;
  std::variant<Given, Stored, Formula, View, Procedure, Invoked> definition;
  /// The layer that it came from.
  std::string layer;
  /// It depends on no argument and no size.
  bool is_constant = false;
  std::size_t serial = 0;
  /// What the model's author calls it, if anything.
  std::string label;

  template <class T>
  const T* as() const {
    return std::get_if<T>(&definition);
  }
};

/// The tensors that hold a matrix which was given in its stored form.
struct StoredMatrix {
  std::string values;
  /// Empty unless it is in groups.
  std::string scales;
  std::string offsets;
  std::int64_t group = 0;
  bool is_transposed = false;
  bool may_round_operand = false;
  /// Not 0 once its products are of integers: a matrix unit takes this many terms at once.
  std::int64_t unit_terms = 0;
};

/// An input or output, by the name that the user knows.
struct Port {
  std::string name;
  std::string tensor;
  /// For an input that is updated in place: the tensor that it must end up holding.
  std::string outcome;
};

/// A tensor of `i64` whose values the steps after it depend on.
struct Findings {
  std::string tensor;
  std::vector<Finding> meanings;
};

/// The names of tensors and indices start with `%`, and those of sizes do not.
Index axis(std::size_t number);
std::vector<Range> axes_of(const Indices& shape);
/// The formula that picks among the elements by position.
Expr table_of(const std::vector<Expr>& elements, const Indices& shape);
/// A formula's value at some subscripts, rounded as its tensor would store it.
Expr value_at(const Node& node, const Indices& subscripts);
/// The tensors that a node is defined from.
Names sources_of(const Node& node);

using ElementRule = std::function<Expr(const Indices&)>;

class Graph {
 public:
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// The sizes that say how many entries a call adds to a cache.
  Names appended_sizes;
  /// No float operation may be reordered or replaced.
  bool strict = false;
  /// It will be differentiated, so the slopes at its kinks matter.
  bool has_slopes = false;
  /// Without this, nothing is computed at build time, as there are no weights to keep it in.
  bool folds_constants = true;
  /// Tensors that are to stay in memory, whatever reads them.
  Names kept;
  /// Products whose operands the model itself allows to be rounded to bf16.
  Names roundable;
  /// By the tensor that stands for each.
  std::map<std::string, StoredMatrix> matrices;
  /// Inputs and outputs whose axes lie in another order than the model sees them in. What is
  /// computed from them does well to follow that.
  Names turned;
  /// Without this, large constants are interpreted too.
  RunCompiled run_compiled = nullptr;
  /// What the tensors that are defined from now on belong to.
  std::string layer;
  /// In the order in which they must be computed. See data_sizes.h.
  std::vector<Findings> findings;
  /// It is a branch or a loop's body, so what it requires need not hold of every call.
  bool is_inner = false;
  /// Inside loops: a scalar that differs from one trip to the next.
  std::optional<Buffer> trip;
  /// The values that the user has fixed, of the sizes in core/ir/implicit.h.
  Sizes implicit_sizes;

  Index add_size(const std::string& name);
  /// The open ones.
  const std::vector<std::string>& sizes() const { return sizes_; }
  /// One of those in core/ir/implicit.h.
  Index implicit_size(const std::string& name);
  /// Something must then find it.
  Index add_found_size(const Index& bound);
  const std::vector<FoundSize>& found_sizes() const { return found_sizes_; }
  /// A condition on sizes, which each call tests. Fails if it can never hold.
  void require(const Expr& condition);
  /// The same for a choice among cases, which would slow every proof if it were among the facts.
  void require_one_of(const std::vector<Expr>& cases);
  const std::vector<Expr>& requirements() const { return requirements_; }
  const Facts& facts() const { return facts_; }

  Buffer add_given(Type type, const Indices& shape);
  Buffer add_stored(const Array& data, bool is_opaque = false);
  /// Simplifies the formula, and gives an earlier tensor if that has the same one. What is computed
  /// for an f16 or bf16 tensor is kept as f32: the buffer given has `type`, but its node has not.
  Buffer define(Type type, const Indices& shape, const ElementRule& rule);
  /// The tensor, really stored in its own type.
  Buffer rounded(const Buffer& tensor);
  /// `write` makes the statements, given the new tensor. Narrow floats are as for define().
  Buffer add_procedure(Type type, const Indices& shape,
                       const std::function<Procedure(const Buffer&)>& write);
  /// The caller sees to it that the numbers of elements agree.
  Buffer reshape(const Buffer& tensor, const Indices& shape);
  /// A new tensor with the same elements, which is never taken for another.
  Buffer copy_of(const Buffer& tensor);

  /// A graph for a branch or a loop's body, with this one's sizes and no tensors.
  Graph inner() const;
  /// Takes in a tensor of the graph around this one, under the same name. Constants and shapes
  /// come with their definitions, and anything else becomes an input.
  void borrow(const Graph& outer, const std::string& tensor);
  /// Makes later names differ from an inner graph's, and takes over the open sizes that it added.
  void continue_after(const Graph& inner);

  /// Ranges from 0, with indices that no others have until start_layer().
  std::vector<Range> new_ranges(const Indices& extents);
  std::string new_name();
  void start_layer(const std::string& name);

  const Node& node(const std::string& name) const { return nodes_.at(name); }
  Node& node(const std::string& name) { return nodes_.at(name); }
  /// Null for a procedure's own temporaries.
  const Node* find(const std::string& name) const;
  /// The tensor that holds the elements: itself, or the base of a view.
  const std::string& storage_of(const std::string& name) const;
  /// Gives a tensor another formula, simplified.
  void redefine(const std::string& name, const Expr& value);
  /// The tensors that the findings, outputs and outcomes need, each after its sources.
  std::vector<std::string> live_tensors() const;
  /// The same for some roots. The sources of a stored tensor are not needed.
  std::vector<std::string> needed_by(const std::vector<std::string>& roots) const;

 private:
  Node& add(Type type, const Indices& shape);
  Buffer add_formula(Type type, const Indices& shape, const Expr& value);
  Indices checked_shape(Type type, const Indices& shape);
  void note_constancy(Node& node) const;
  void evaluate_if_small(Node& node);

  std::map<std::string, Node> nodes_;
  std::map<std::tuple<Type, Indices, Expr>, std::string> formulas_;
  std::vector<std::string> sizes_;
  std::vector<FoundSize> found_sizes_;
  std::vector<Expr> requirements_;
  Facts facts_;
  std::size_t names_ = 0;
  std::size_t ranges_ = 0;
};

/// A graph that runs inside another.
struct Body {
  Graph graph;
  /// The outer graph's tensor for each of its inputs, and then for each of its outputs.
  std::vector<std::string> tensors;
};

/// A choice between two bodies, of which the first runs if `flag` holds 1; or one body, which runs
/// for as long as it does.
struct Control {
  std::vector<Body> bodies;
  /// A tensor of one `i64`, and the found size that takes its value.
  std::string flag;
  std::string size;

  bool is_loop() const { return bodies.size() == 1; }
};

/// For each live tensor, those that are defined from it.
using Readers = std::map<std::string, Names>;
Readers readers_in(const Graph& graph);
/// The tensors that must exist in memory as they are: outputs, outcomes, findings, those that are
/// kept, and what views, procedures and whole kernels read.
Names pinned_tensors(const Graph& graph);

/// Nothing if a dimension is open.
std::optional<std::vector<std::int64_t>> fixed_shape(const Indices& shape);

}  // namespace dojo::graph
