// One node, as the code that imports its operator sees it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/graph/graph.h"
#include "frontend/onnx/file.h"

namespace dojo::onnx {

using namespace graph;  // NOLINT(*-using-namespace): operators are written in its terms.

using Numbers = std::vector<std::int64_t>;
using Attributes = std::map<std::string, const proto::Attribute*>;

/// A node's inputs or outputs. An optional one may be absent.
using Values = std::vector<std::optional<Buffer>>;

/// Imports a node's subgraph into a graph from Graph::inner(), and returns its outputs.
using Subgraph =
    std::function<std::vector<Buffer>(Graph& inner, const std::vector<Buffer>& inputs)>;

/// Whatever is missing or of the wrong kind is an Error.
class Call {
 public:
  Call(Graph& graph, File& file, const proto::Node& node, Values inputs, Attributes attributes,
       std::int64_t opset)
      : graph(graph),
        opset(opset),
        file_(file),
        node_(node),
        inputs_(std::move(inputs)),
        attributes_(std::move(attributes)) {}

  Graph& graph;
  const std::int64_t opset;
  std::function<Subgraph(const proto::Graph&)> open_subgraph;

  std::size_t input_count() const { return inputs_.size(); }
  bool has(std::size_t position) const { return position < inputs_.size() && inputs_[position]; }
  const Buffer& input(std::size_t position) const;
  /// The same, for one that must have `rank` dimensions.
  const Buffer& input(std::size_t position, std::size_t rank) const;
  std::vector<Buffer> inputs() const;
  /// The one element of an input.
  Expr scalar(std::size_t position) const;

  // The elements of an input that sets a shape, and so must be known when the model is built.
  Indices sizes_in(std::size_t position) const;
  Index size_in(std::size_t position) const;
  Numbers integers_in(std::size_t position) const;
  std::int64_t integer_in(std::size_t position) const;
  std::vector<double> reals_in(std::size_t position) const;
  /// Whether the values of such an input are known only when the model runs.
  bool is_data(std::size_t position) const;
  /// The elements of such an input, as `i64`.
  std::vector<Expr> values_in(std::size_t position) const;
  /// As sizes_in(), but one or two may be found in the data.
  Indices extents_in(std::size_t position) const;

  // Attributes. Without a default, one is required.
  bool has_attribute(const std::string& name) const { return attributes_.contains(name); }
  std::int64_t integer(const std::string& name, std::optional<std::int64_t> absent = {});
  bool flag(const std::string& name, bool absent = false) {
    return integer(name, absent ? 1 : 0) != 0;
  }
  double real(const std::string& name, std::optional<double> absent = {});
  std::string text(const std::string& name, const std::optional<std::string>& absent = {});
  /// A text that must be one of `known`, and is the first by default.
  std::string choice(const std::string& name, const std::vector<std::string>& known);
  Numbers integers(const std::string& name, const std::optional<Numbers>& absent = {});
  std::vector<double> reals(const std::string& name);
  std::vector<std::string> texts(const std::string& name);
  Array tensor(const std::string& name);
  /// It must be asked for before Graph::inner() is.
  Subgraph subgraph(const std::string& name);
  /// What early opsets give as an attribute and later ones as an input; nothing if neither does.
  std::optional<Numbers> integers_from(const std::string& name, std::size_t position);
  /// Says that an attribute makes no difference to the result.
  void ignore(const std::string& name) { consulted_.insert(name); }

  std::size_t output_count() const { return node_.outputs.size(); }
  bool wants(std::size_t position) const {
    return position < output_count() && !node_.outputs[position].empty();
  }
  void give(const Buffer& output) { give(outputs_.size(), output); }
  void give(std::size_t position, const Buffer& output);
  /// Defines the next output.
  void give(Type type, const Indices& shape, const ElementRule& rule) {
    give(graph.define(type, shape, rule));
  }

  /// The outputs of another operator, with these inputs and this node's attributes.
  std::vector<Buffer> apply(const std::function<void(Call&)>& other, Values inputs);

  /// Fails if an attribute was never consulted, since it may change the meaning, or if an output
  /// was not given.
  Values finish();

 private:
  const proto::Attribute* attribute(const std::string& name, bool is_required);
  std::vector<Expr> known_elements(std::size_t position) const;

  File& file_;
  const proto::Node& node_;
  Values inputs_;
  Attributes attributes_;
  Names consulted_;
  Values outputs_;
};

}  // namespace dojo::onnx
