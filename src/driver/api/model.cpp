#include "dojo/model.h"

#include <algorithm>

#include "core/model/gradient.h"
#include "driver/api/model_source.h"
#include "driver/api/outline.h"
#include "driver/build/read_model.h"
#include "driver/build/show.h"
#include "driver/call/callable.h"
#include "driver/tune/tune.h"
#include "frontend/notation/read.h"
#include "support/text.h"

namespace dojo {

struct Model::State : graph::BoundModel {
  /// What is differentiated in its place, if it came from ONNX.
  std::optional<graph::BoundModel> for_gradient;
};

namespace {

graph::BoundModel bound_model(const Source& source, const SourceOptions& options) {
  graph::BoundModel model = read_definition(source, options);
  if (!source.is_onnx()) model.weights = weights_in(options);
  return model;
}

/// Returns whether the model has such an input.
bool bind_weight(graph::BoundModel& model, const std::string& name, const Tensor& tensor) {
  bool is_input = false;
  for (ModelEntry& entry : model.definition.entries) {
    for (Parameter& parameter : entry.interface.parameters) {
      if (parameter.buffer.name == name && parameter.role == Role::Input)
        is_input = parameter.is_constant = true;
    }
  }
  if (!is_input) return false;
  model.weights[name] = view_of(tensor);
  model.stored.erase(name);
  return true;
}

void bind_stored(graph::BoundModel& model, const std::string& name, const StoredWeight& weight) {
  model.stored[name] = weight;
  model.weights.erase(name);
}

const Buffer& weight_named(const ModelDefinition& model, const std::string& name) {
  for (const ModelEntry& entry : model.entries) {
    const Parameter* parameter = entry.interface.parameter(name);
    if (parameter != nullptr && parameter->is_constant) return parameter->buffer;
  }
  fail("{} has no weight {}", model.name, in_quotes(name));
}

Names weights_of(const ModelDefinition& model) {
  Names names;
  for (const ModelEntry& entry : model.entries) {
    for (const Parameter& parameter : entry.interface.parameters) {
      if (parameter.is_constant) names.insert(parameter.buffer.name);
    }
  }
  return names;
}

}  // namespace

Model::Model(State state) : state_(std::make_shared<const State>(std::move(state))) {}

Model Model::from_file(const std::filesystem::path& path, const Options& options) {
  const Source source = read_source(path);
  State state{bound_model(source, source_options(options))};
  if (source.is_onnx())
    state.for_gradient = read_definition_for_gradient(source, source_options(options));
  return Model(std::move(state));
}

Model Model::from_text(std::string_view text, const Options& options) {
  return Model(State{bound_model({std::string(text)}, source_options(options))});
}

std::string Model::text() const { return to_text(state_->definition); }

Outline Model::outline() const {
  return outline_of(state_->definition, state_->definition.entries.back());
}

std::vector<std::string> Model::entries() const {
  std::vector<std::string> names;
  for (const ModelEntry& entry : state_->definition.entries) {
    names.push_back(entry.interface.name);
  }
  return names;
}

std::vector<std::string> Model::weights() const {
  const Names names = weights_of(state_->definition);
  return {names.begin(), names.end()};
}

Model Model::bind(const std::string& name, const Tensor& tensor) const {
  State state = *state_;
  if (!bind_weight(state, name, tensor))
    fail("{} has no weight or input {}", state.definition.name, in_quotes(name));
  if (state.for_gradient) bind_weight(*state.for_gradient, name, tensor);
  return Model(std::move(state));
}

Model Model::bind(const std::map<std::string, StoredWeight>& weights) const {
  State state = *state_;
  for (const auto& [name, weight] : weights) {
    graph::require_suitable(weight, weight_named(state.definition, name));
    bind_stored(state, name, weight);
    if (state.for_gradient) bind_stored(*state.for_gradient, name, weight);
  }
  return Model(std::move(state));
}

Model Model::with_moves() const {
  State state = *state_;
  state.definition = with_expert_moves(state.definition);
  return Model(std::move(state));
}

Model Model::gradient(const std::vector<std::string>& wrt, bool returns_value,
                      const std::string& entry, const GradientHints& hints) const {
  const auto [model, weights, stored] = state_->for_gradient.value_or(*state_);
  const std::vector<std::string> names = entries();
  const auto named = entry.empty() ? names.end() - 1 : std::ranges::find(names, entry);
  if (named == names.end())
    fail("{} has no entry {}; it has {}", model.name, in_quotes(entry), listed(names));
  if (wrt.empty()) fail("name the parameters of {} to differentiate with respect to", model.name);
  grad::Hints known{.has_finite_products = hints.has_finite_products};
  if (!hints.rules.empty()) known.rules = read_module(hints.rules, "<rules>").kernels;
  const ModelEntry& chosen = model.entries[named - names.begin()];
  State state{{grad::differentiate(model, chosen, wrt, returns_value, known), weights, stored}};
  const Names kept = weights_of(state.definition);
  const auto is_gone = [&](const auto& weight) { return !kept.contains(weight.first); };
  std::erase_if(state.weights, is_gone);
  std::erase_if(state.stored, is_gone);
  return Model(std::move(state));
}

Kernel Model::compile(const Options& options) const {
  const auto [source, bound] = ModelSource::of(*this, options);
  return Kernel(
      std::make_shared<const Callable>(tune_and_build(source, bound, search_options(options))));
}

Buildable ModelSource::of(const Model& model, const Options& options) {
  BuildOptions bound = build_options(options);
  bound.stored_weights = model.state_->stored;
  for (const auto& [name, weight] : model.state_->weights) {
    bound.constants.emplace(name, Tensor(weight.type(), weight.data(), weight.shape()));
  }
  return {{model.text(), "<model>"}, bound};
}

}  // namespace dojo
