#include "frontend/aten/import.h"

#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

/// The numbers of a larger weight stay out of the code.
constexpr std::int64_t kMostElementsInCode = 16;

const Operators& all_operators() {
  static const Operators kOperators = [] {
    Operators operators;
#define DOJO_ADD_FAMILY(family) add_##family(operators);
    DOJO_EACH_ATEN_FAMILY(DOJO_ADD_FAMILY)
#undef DOJO_ADD_FAMILY
    return operators;
  }();
  return kOperators;
}

class Importer {
 public:
  Importer(const std::string& text, Graph& graph)
      : document_(parse_json(text, "a PyTorch graph")), graph_(graph) {
    for (const auto& [name, least] : document_.at("sizes").items()) {
      const Index size = graph.add_size(name);
      graph.require(not_above(least.get<std::int64_t>(), size));
    }
  }

  const Json& nodes() const { return document_.at("nodes"); }

  void add_inputs(const Weights& weights) {
    for (const Json& input : document_.at("inputs")) {
      const auto name = input.at("name").get<std::string>();
      graph_.start_layer(name);
      if (const auto weight = weights.find(name); weight != weights.end()) {
        const Array& data = weight->second;
        tensors_[name] =
            graph_.add_stored(data, is_float(data.type()) && data.count() > kMostElementsInCode);
      } else {
        add_given(input);
        graph_.inputs.push_back({name, tensors_.at(name).name});
        if (input.value("is_turned", false)) graph_.turned.insert(tensors_.at(name).name);
      }
    }
  }

  void add_node(const Json& node) {
    const auto rule = all_operators().find(node.at("operator").get<std::string>());
    if (rule == all_operators().end()) fail("Dojo has no such operator");
    graph_.start_layer(node.at("name").get<std::string>());
    Call call(graph_, node, tensors_);
    rule->second(call);
    call.finish();
  }

  /// Its results are taken to come from elsewhere.
  void skip_node(const Json& node) {
    for (const Json& result : node.at("results")) {
      if (!result.is_null()) add_given(result);
    }
  }

  void add_outputs() {
    for (const Json& output : document_.at("outputs")) {
      const auto name = output.get<std::string>();
      graph_.outputs.push_back({name, graph_.rounded(tensors_.at(name)).name});
    }
  }

 private:
  void add_given(const Json& description) {
    const Buffer declared = declared_tensor(description);
    tensors_[declared.name] = graph_.add_given(declared.type, declared.shape);
  }

  Json document_;
  Graph& graph_;
  Tensors tensors_;
};

}  // namespace

void import_graph(const std::string& text, const Weights& weights, Graph& graph) {
  Importer importer(text, graph);
  importer.add_inputs(weights);
  for (const Json& node : importer.nodes()) {
    try {
      importer.add_node(node);
    } catch (const Error& error) {
      fail("{}: {}", node.at("name").get<std::string>(), error.what());
    }
  }
  importer.add_outputs();
}

std::map<std::string, std::string> refusals_in(const std::string& text) {
  Graph graph;
  Importer importer(text, graph);
  importer.add_inputs({});
  std::map<std::string, std::string> refusals;
  for (const Json& node : importer.nodes()) {
    try {
      importer.add_node(node);
    } catch (const std::exception& error) {
      refusals[node.at("name").get<std::string>()] = error.what();
      importer.skip_node(node);
    }
  }
  return refusals;
}

std::vector<std::string> operator_names() {
  std::vector<std::string> names;
  for (const auto& [name, rule] : all_operators()) {
    names.push_back(name);
  }
  return names;
}

}  // namespace dojo::aten
