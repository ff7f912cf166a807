#include "frontend/onnx/import.h"

#include <algorithm>
#include <charconv>

#include "core/graph/data_sizes.h"
#include "core/ir/implicit.h"
#include "frontend/onnx/order.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/walker.h"
#include "support/text.h"

namespace dojo::onnx {
namespace {

/// Each discovery costs a new start, and a real model has a few.
constexpr int kMostDiscoveries = 200;

/// `512 - N` is not negative where `N <= 512`.
Expr as_comparison(const Index& margin) {
  Index taken = std::max<std::int64_t>(-margin.constant_term(), 0);
  for (const Term& term : margin.terms()) {
    if (term.coefficient < 0) taken = taken - Index(term);
  }
  return not_above(taken, margin + taken);
}

class Importer {
 public:
  Importer(File& file, const ImportOptions& options) : file_(file), options_(options) {
    for (const auto& [name, value] : options.sizes) {
      if (value < 0) fail("the size {} cannot be negative, and is {}", name, value);
      solved_[name] = value;
    }
    find_placeholders();
  }

  Import run() {
    for (int attempt = 0; attempt < kMostDiscoveries; ++attempt) {
      try {
        Graph graph = import_once();
        return {std::move(graph), solved_};
      } catch (const Discovery& discovery) {
        learn(discovery);
      } catch (const Settings& settings) {
        settings_.insert(settings.initializers.begin(), settings.initializers.end());
      }
    }
    fail("its open sizes are related in more than {} ways; fix some with --size", kMostDiscoveries);
  }

 private:
  /// Callers pass any array for an input that their branch ignores, as they do for the cache in a
  /// merged decoder's first step. So its sizes are its own until a branch reads it.
  void find_placeholders() {
    const proto::Graph& main = file_.model().graph;
    for (const proto::ValueInfo& input : main.inputs) {
      if (input.data_type == number_of_type(Type::Bool) && !options_.constants.contains(input.name))
        placeholders_.merge(inputs_of_one_branch(main, input.name));
    }
    for (const proto::ValueInfo& input : main.inputs) {
      if (!input.shape || placeholders_.contains(input.name)) continue;
      for (const proto::Dimension& dimension : *input.shape) {
        common_sizes_.insert(dimension.name);
      }
    }
  }

  Index size_of_input(Graph& graph, const std::string& input, const std::string& name) {
    Index size = size_named(graph, name);
    if (!placeholders_.contains(input) || !common_sizes_.contains(name) || size.as_constant())
      return size;
    const std::string own = name + (placeholders_.at(input) ? "_if_true" : "_if_false");
    Index in_branch = size_named(graph, own);
    if (in_branch.as_variable()) sizes_in_branches_[*in_branch.as_variable()] = size;
    return in_branch;
  }

  void learn(const Discovery& discovery) {
    if (discovery.size.empty()) {
      margins_.push_back(discovery.value);
      return;
    }
    for (auto& [name, value] : solved_) {
      value = substitute(value, {{discovery.size, discovery.value}});
    }
    solved_[discovery.size] = discovery.value;
  }

  Graph import_once() {
    const proto::Graph& main = file_.model().graph;
    Graph graph;
    graph.strict = options_.strict;
    graph.run_compiled = options_.run_compiled;
    graph.has_slopes = options_.has_slopes;
    for (const char* size : {kMaxExtent, kRandomSeed}) {
      if (options_.sizes.contains(size)) graph.implicit_sizes[size] = options_.sizes.at(size);
    }
    Walker::Scope scope;
    add_inputs(graph, scope);
    for (const Index& margin : margins_) {
      graph.require(as_comparison(substitute(margin, solved_)));
    }
    const std::vector<Buffer> outputs =
        Walker(graph, file_, sizes_in_branches_).walk_model(std::move(scope));
    for (std::size_t position = 0; position < outputs.size(); ++position) {
      graph.outputs.push_back({main.outputs[position].name, outputs[position].name});
    }
    add_shape_outputs(graph);
    if (options_.open_weights) drop_unread_weights(graph);
    return graph;
  }

  static void drop_unread_weights(Graph& graph) {
    const Readers readers = readers_in(graph);
    std::erase_if(graph.inputs, [&](const Port& input) {
      const bool is_optional = !graph.node(input.tensor).as<Given>()->initializer.empty();
      return is_optional && !readers.contains(input.tensor);
    });
  }

  void add_inputs(Graph& graph, Walker::Scope& scope) {
    const proto::Graph& main = file_.model().graph;
    check_option_names(main);
    Names initialised;
    for (const proto::Tensor& tensor : main.initializers) {
      initialised.insert(tensor.name);
    }
    for (const proto::ValueInfo& input : main.inputs) {
      const bool is_constant = options_.constants.contains(input.name);
      if (initialised.contains(input.name) && !is_constant) continue;
      try {
        graph.start_layer(input.name);
        const Buffer tensor = is_constant ? add_constant(graph, input) : add_input(graph, input);
        if (!scope.values.emplace(input.name, tensor).second) fail("it is listed twice");
      } catch (const Error& error) {
        fail("input {}: {}", in_quotes(input.name), error.what());
      }
    }
    if (options_.open_weights) add_weights(graph, scope);
    for (const auto& [name, value] : options_.sizes) {
      if (std::ranges::count(named_, name) > 0 || options_.later_sizes.contains(name)) continue;
      if (graph.implicit_sizes.contains(name)) continue;
      fail("the model has no size {}; {}", name,
           named_.empty() ? "it has no open sizes" : "its sizes are " + listed(named_));
    }
  }

  void add_weights(Graph& graph, Walker::Scope& scope) {
    for (const proto::Tensor& tensor : file_.model().graph.initializers) {
      const Array data = file_.elements(tensor);
      const bool is_open =
          data.count() > kMostElementsOfASetting || options_.open_weights->contains(tensor.name);
      const bool may_be_open = options_.open_weights->empty() && is_float(data.type()) &&
                               !settings_.contains(tensor.name);
      if ((!is_open && !may_be_open) || scope.values.contains(tensor.name)) continue;
      const Buffer given = graph.add_given(data.type(), {data.shape().begin(), data.shape().end()});
      if (!is_open) graph.node(given.name).definition = Given{tensor.name};
      graph.inputs.push_back({tensor.name, given.name});
      scope.values[tensor.name] = given;
    }
  }

  void check_option_names(const proto::Graph& main) const {
    std::vector<std::string> inputs;
    for (const proto::ValueInfo& input : main.inputs) {
      inputs.push_back(input.name);
    }
    const auto check = [&](const std::string& name) {
      if (std::ranges::count(inputs, name) > 0) return;
      inputs.resize(std::min<std::size_t>(inputs.size(), 8));
      std::ranges::transform(inputs, inputs.begin(), in_quotes);
      fail("the model has no input {}; its first inputs are {}", in_quotes(name), listed(inputs));
    };
    for (const auto& [name, shape] : options_.shapes) {
      check(name);
    }
    for (const auto& [name, array] : options_.constants) {
      check(name);
    }
  }

  static Type type_of(const proto::ValueInfo& input) {
    if (input.data_type == 0) fail("only plain tensors are supported");
    return type_numbered(input.data_type);
  }

  Buffer add_constant(Graph& graph, const proto::ValueInfo& input) const {
    const Array data = options_.constants.at(input.name).repacked(type_of(input));
    if (data.type() != type_of(input)) {
      fail("it is {}, but its constant is {}", type_name(type_of(input)), type_name(data.type()));
    }
    require_fit(input, {data.shape().begin(), data.shape().end()});
    return graph.add_stored(data, is_float(data.type()) && data.count() > kMostElementsOfASetting);
  }

  static void require_fit(const proto::ValueInfo& input, const Indices& shape) {
    if (!input.shape) return;
    if (input.shape->size() != shape.size()) {
      fail("it has {} dimensions, but is given the shape {}", input.shape->size(),
           shape_text(shape));
    }
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
      const std::optional<std::int64_t> declared = (*input.shape)[dimension].value;
      if (!declared || !shape[dimension].as_constant() || shape[dimension] == *declared) continue;
      fail("its dimension {} is fixed at {}, but it is given the shape {}", dimension, *declared,
           shape_text(shape));
    }
  }

  Buffer add_input(Graph& graph, const proto::ValueInfo& input) {
    const Type type = type_of(input);
    Indices shape;
    if (const auto given = options_.shapes.find(input.name); given != options_.shapes.end()) {
      for (const std::string& word : given->second) {
        shape.push_back(dimension_of(graph, word));
      }
      require_fit(input, shape);
    } else if (input.shape) {
      for (const proto::Dimension& dimension : *input.shape) {
        const bool is_named = !dimension.name.empty() && dimension.name != "?";
        const std::string name =
            is_named ? dimension.name : fmt::format("{}_{}", input.name, shape.size());
        shape.push_back(dimension.value ? Index(*dimension.value)
                                        : size_of_input(graph, input.name, name));
      }
    } else {
      fail("the file gives it no shape; give one with --shape");
    }
    const Buffer tensor = graph.add_given(type, shape);
    graph.inputs.push_back({input.name, tensor.name});
    return tensor;
  }

  Index dimension_of(Graph& graph, const std::string& word) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (end == word.data() && !word.empty()) return size_named(graph, word);
    if (error != std::errc() || end != word.data() + word.size() || number < 0) {
      fail("the dimension {} is neither a count nor a name", in_quotes(word));
    }
    return number;
  }

  Index size_named(Graph& graph, const std::string& written) {
    // The graph's own names start with %.
    const std::string name = written.starts_with('%') ? '_' + written : written;
    if (std::ranges::count(named_, name) == 0) named_.push_back(name);
    Index value = substitute(Index::variable(name), solved_);
    for (const std::string& size : variables_of(value)) {
      graph.add_size(size);
    }
    return value;
  }

  File& file_;
  const ImportOptions& options_;
  Substitution solved_;
  /// What is never negative.
  Indices margins_;
  /// The initializers that must be constant.
  Names settings_;
  std::vector<std::string> named_;
  /// The inputs that only one branch reads, and the sizes that the other inputs name.
  std::map<std::string, bool> placeholders_;
  Names common_sizes_;
  Substitution sizes_in_branches_;
};

}  // namespace

Import import_model(File& file, const ImportOptions& options) {
  return Importer(file, options).run();
}

}  // namespace dojo::onnx
