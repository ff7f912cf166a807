#include "frontend/onnx/walker.h"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

#include "frontend/onnx/import.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/order.h"
#include "support/text.h"

namespace dojo::onnx {
namespace {

/// With functions written out. A few that call each other twice could otherwise make billions.
constexpr std::size_t kMostNodes = 200'000;
constexpr int kDeepestCall = 64;
constexpr std::size_t kMostNodesNamed = 5;
constexpr std::size_t kMostProblems = 100;

std::string kind_of(const proto::Node& node) {
  return node.domain.empty() ? node.op_type : node.domain + '.' + node.op_type;
}

Attributes attributes_of(const proto::Node& node, const Walker::Scope& scope) {
  Attributes attributes;
  for (const proto::Attribute& attribute : node.attributes) {
    if (attribute.reference.empty()) {
      attributes[attribute.name] = &attribute;
    } else if (scope.function_attributes.contains(attribute.reference)) {
      attributes[attribute.name] = scope.function_attributes.at(attribute.reference);
    }
  }
  return attributes;
}

std::int64_t opset_in(const Walker::Scope& scope) {
  const auto found = scope.opsets.find("");
  if (found == scope.opsets.end()) fail("the model names no opset for the default domain");
  if (found->second < kOldestOpset || found->second > kNewestOpset) {
    fail("opset {} is not supported, only {} to {}; onnx.version_converter can convert the model",
         found->second, kOldestOpset, kNewestOpset);
  }
  return found->second;
}

Walker::Scope scope_inside(const Walker::Scope& scope) {
  return {.function_attributes = scope.function_attributes,
          .opsets = scope.opsets,
          .prefix = scope.prefix,
          .depth = scope.depth + 1};
}

std::vector<Buffer> named_outputs(const Values& values) {
  std::vector<Buffer> outputs;
  for (const std::optional<Buffer>& output : values) {
    if (!output) fail("an output of the graph has no name");
    outputs.push_back(*output);
  }
  return outputs;
}

}  // namespace

std::vector<Buffer> Walker::walk_model(Scope scope) {
  scope.opsets = file_.model().opsets;
  if (scope.opsets.contains("")) opset_in(scope);
  std::vector<Buffer> outputs;
  try {
    outputs = named_outputs(walk(file_.model().graph, scope));
  } catch (const Unavailable&) {
    fail_with_problems();
  }
  if (!problems_.empty()) fail_with_problems();
  return outputs;
}

Values Walker::walk(const proto::Graph& body, Scope& scope) {
  if (scope.depth > kDeepestCall) fail("functions are nested more than {} deep", kDeepestCall);
  if (body.has_sparse_initializers) fail("sparse initializers are not supported");
  for (const proto::Tensor& tensor : body.initializers) {
    scope.initializers[tensor.name] = &tensor;
  }
  const Rounding rounding(body, scope.depth == 0);
  for (const proto::Node* node : needed_nodes(body)) {
    if (++visits_ > kMostNodes || problems_.size() >= kMostProblems) {
      if (visits_ == kMostNodes + 1)
        report(fmt::format("the model has over {} nodes", kMostNodes), name_of(*node));
      throw Unavailable();
    }
    visit(*node, rounding, scope);
  }
  Values outputs;
  for (const proto::ValueInfo& output : body.outputs) {
    outputs.push_back(value_named(output.name, scope));
  }
  return outputs;
}

void Walker::visit(const proto::Node& node, const Rounding& rounding, Scope& scope) {
  const std::string kind = kind_of(node);
  const auto give_up = [&](const std::string& problem) {
    if (!problem.empty()) report(printable(kind) + problem, scope.prefix + name_of(node));
    scope.failed.insert(node.outputs.begin(), node.outputs.end());
  };
  const bool is_known = all_operators().contains(kind);
  if (!is_known && !function_for(node)) return give_up(" is not supported");
  try {
    const Values outputs = import_node(node, scope);
    if (outputs.size() < node.outputs.size()) fail("it has more outputs than its body gives");
    for (std::size_t position = 0; position < node.outputs.size(); ++position) {
      std::optional<Buffer> value = outputs[position];
      if (value) value = rounding.apply(*graph_, node, position, *value);
      scope.values[node.outputs[position]] = value;
    }
  } catch (const Unavailable&) {
    give_up("");
  } catch (const Error& error) {
    give_up(fmt::format(": {}", error.what()));
  } catch (const std::out_of_range&) {
    // Operators take dimensions and the entries of lists with at().
    give_up(": an input has too few dimensions, or a list too few entries");
  }
}

Values Walker::import_node(const proto::Node& node, Scope& scope) {
  if (const proto::Function* function = function_for(node))
    return call_function(*function, node, scope);
  Call call(*graph_, file_, node, inputs_of(node, scope), attributes_of(node, scope),
            opset_in(scope));
  if (const std::optional<Values> outputs = take_known_branch(call, node, scope)) return *outputs;
  call.open_subgraph = [&](const proto::Graph& body) { return open_subgraph(body, scope); };
  graph_->start_layer(scope.prefix + name_of(node));
  all_operators().at(kind_of(node))(call);
  return call.finish();
}

const proto::Function* Walker::function_for(const proto::Node& node) const {
  for (const proto::Function& function : file_.model().functions) {
    if (function.name == node.op_type && function.domain == node.domain &&
        function.overload == node.overload) {
      return &function;
    }
  }
  return nullptr;
}

Values Walker::call_function(const proto::Function& function, const proto::Node& node,
                             Scope& scope) {
  Scope inner{.function_attributes = attributes_of(node, scope),
              .opsets = function.opsets,
              .prefix = scope.prefix + name_of(node) + '/',
              .depth = scope.depth + 1};
  inner.opsets.insert(scope.opsets.begin(), scope.opsets.end());
  for (const proto::Attribute& attribute : function.defaults) {
    inner.function_attributes.emplace(attribute.name, &attribute);
  }
  for (std::size_t position = 0; position < function.body.inputs.size(); ++position) {
    const std::string& name = function.body.inputs[position].name;
    try {
      const std::string given = position < node.inputs.size() ? node.inputs[position] : "";
      inner.values[name] = value_named(given, scope);
    } catch (const Unavailable&) {
      inner.failed.insert(name);
    }
  }
  return walk(function.body, inner);
}

std::optional<Values> Walker::take_known_branch(Call& call, const proto::Node& node, Scope& scope) {
  if (node.op_type != "If") return std::nullopt;
  bool holds = false;
  try {
    holds = call.integer_in(0) != 0;
  } catch (const Error&) {
    return std::nullopt;
  }
  const Attributes attributes = attributes_of(node, scope);
  const auto branch = attributes.find(holds ? "then_branch" : "else_branch");
  if (branch == attributes.end() || !branch->second->graph) fail("a branch is missing");
  Scope inner = scope_inside(scope);
  inner.outer = &scope;
  return walk(*branch->second->graph, inner);
}

Subgraph Walker::open_subgraph(const proto::Graph& body, Scope& scope) {
  Scope around = scope_inside(scope);
  for (const std::string& name : outer_values_of(body)) {
    around.values[name] = value_named(name, scope);
  }
  return [this, &body, around](Graph& inner, const std::vector<Buffer>& inputs) {
    if (inputs.size() != body.inputs.size())
      fail("its body has {} inputs, and must have {}", body.inputs.size(), inputs.size());
    Scope own = around;
    for (auto& [name, value] : own.values) {
      if (value) value = borrowed(inner, *value);
    }
    for (std::size_t position = 0; position < inputs.size(); ++position) {
      own.values[body.inputs[position].name] = inputs[position];
    }
    return walk_inner(inner, body, std::move(own));
  };
}

Buffer Walker::borrowed(Graph& inner, Buffer tensor) const {
  inner.borrow(*graph_, tensor.name);
  for (Index& extent : tensor.shape) {
    const Index wanted = substitute(extent, sizes_in_branches_);
    if (wanted != extent) inner.require(same(std::exchange(extent, wanted), wanted));
  }
  inner.node(tensor.name).buffer.shape = tensor.shape;
  return tensor;
}

std::vector<Buffer> Walker::walk_inner(Graph& inner, const proto::Graph& body, Scope scope) {
  const auto go_back = [this](Graph* outer) { graph_ = outer; };
  const std::unique_ptr<Graph, decltype(go_back)> outer(std::exchange(graph_, &inner), go_back);
  return named_outputs(walk(body, scope));
}

Values Walker::inputs_of(const proto::Node& node, Scope& scope) {
  Values inputs;
  for (const std::string& name : node.inputs) {
    inputs.push_back(value_named(name, scope));
  }
  return inputs;
}

std::optional<Buffer> Walker::value_named(const std::string& name, Scope& scope) {
  if (name.empty()) return std::nullopt;
  if (scope.failed.contains(name)) throw Unavailable();
  if (const auto known = scope.values.find(name); known != scope.values.end()) return known->second;
  if (const auto stored = scope.initializers.find(name); stored != scope.initializers.end()) {
    // Were a weight's numbers folded into the code, each checkpoint would need code of its own.
    const Array data = file_.elements(*stored->second);
    const Buffer tensor =
        graph_->add_stored(data, is_float(data.type()) && data.count() > kMostElementsOfASetting);
    graph_->node(tensor.name).label = name;
    return scope.values[name] = tensor;
  }
  if (scope.outer == nullptr) fail("nothing defines the value {}", in_quotes(name));
  return value_named(name, *scope.outer);
}

void Walker::report(const std::string& problem, const std::string& node) {
  const auto same_problem = [&](const auto& entry) { return entry.first == problem; };
  const auto known = std::ranges::find_if(problems_, same_problem);
  if (known == problems_.end()) {
    problems_.push_back({problem, {node}});
  } else {
    known->second.push_back(node);
  }
}

void Walker::fail_with_problems() const {
  std::string lines;
  for (const auto& [problem, nodes] : problems_) {
    std::vector<std::string> names;
    for (std::size_t position = 0; position < std::min(nodes.size(), kMostNodesNamed); ++position) {
      names.push_back(in_quotes(nodes[position]));
    }
    if (nodes.size() > names.size())
      names.push_back(fmt::format("{} more", nodes.size() - names.size()));
    lines += fmt::format("{}{} ({} {})", lines.empty() ? "" : "\n", problem,
                         nodes.size() == 1 ? "node" : "nodes", listed(names));
  }
  throw Error(lines);
}

}  // namespace dojo::onnx
