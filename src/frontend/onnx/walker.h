// Imports the nodes of a graph, and those of the functions and branches that they call.
#pragma once

#include "frontend/onnx/call.h"
#include "frontend/onnx/rounding.h"

namespace dojo::onnx {

class Walker {
 public:
  /// What names mean in one graph or in one call of a function.
  struct Scope {
    /// Null for an optional input that a function's caller left out.
    std::map<std::string, std::optional<Buffer>> values;
    std::map<std::string, const proto::Tensor*> initializers;
    /// The outputs of nodes that could not be imported.
    Names failed;
    /// Of a branch: the scope that it stands in.
    Scope* outer = nullptr;
    Attributes function_attributes;
    proto::Opsets opsets;
    /// Goes before the names of its nodes.
    std::string prefix;
    int depth = 0;
  };

  /// `sizes_in_branches` has what some sizes must be in a branch that reads a tensor with them.
  Walker(Graph& graph, File& file, Substitution sizes_in_branches)
      : graph_(&graph), file_(file), sizes_in_branches_(std::move(sizes_in_branches)) {}

  /// `scope` holds the model's inputs. Goes on past a node that fails, so as to name them all.
  std::vector<Buffer> walk_model(Scope scope);

 private:
  /// Thrown where a value is needed whose node has failed and been reported.
  struct Unavailable {};

  Values walk(const proto::Graph& body, Scope& scope);
  void visit(const proto::Node& node, const Rounding& rounding, Scope& scope);
  Values import_node(const proto::Node& node, Scope& scope);
  Values call_function(const proto::Function& function, const proto::Node& node, Scope& scope);
  std::optional<Values> take_known_branch(Call& call, const proto::Node& node, Scope& scope);
  Subgraph open_subgraph(const proto::Graph& body, Scope& scope);
  Buffer borrowed(Graph& inner, Buffer tensor) const;
  std::vector<Buffer> walk_inner(Graph& inner, const proto::Graph& body, Scope scope);
  const proto::Function* function_for(const proto::Node& node) const;
  Values inputs_of(const proto::Node& node, Scope& scope);
  std::optional<Buffer> value_named(const std::string& name, Scope& scope);
  void report(const std::string& problem, const std::string& node);
  [[noreturn]] void fail_with_problems() const;

  /// The one that is being added to.
  Graph* graph_;
  File& file_;
  Substitution sizes_in_branches_;
  std::size_t visits_ = 0;
  /// Each problem with the nodes that have it, in the order found.
  std::vector<std::pair<std::string, std::vector<std::string>>> problems_;
};

}  // namespace dojo::onnx
