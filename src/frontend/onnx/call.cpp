#include "frontend/onnx/call.h"

#include <algorithm>

#include "core/graph/constants.h"
#include "core/graph/data_sizes.h"
#include "core/graph/simplify.h"
#include "core/ir/print.h"
#include "frontend/onnx/sizes.h"
#include "support/text.h"

namespace dojo::onnx {
namespace {

constexpr std::int64_t kLongestList = 4096;
/// What may be spent to learn a shape, in elements.
constexpr double kMostWorkForAShape = 250'000;

template <class T>
T only_value(const std::vector<T>& values, const std::string& name, const char* kind) {
  if (values.size() != 1) fail("its attribute {} must be one {}", name, kind);
  return values.front();
}

bool reads_a_tensor(const Expr& value) { return !buffers_read(value).empty(); }

[[noreturn]] void fail_for_unknown(const Graph& graph, const Buffer& value,
                                   const std::string& input) {
  Settings settings;
  for (const std::string& name : graph.needed_by({value.name})) {
    const auto* given = graph.node(name).as<graph::Given>();
    if (given && !given->initializer.empty()) settings.initializers.insert(given->initializer);
  }
  if (!settings.initializers.empty()) throw std::move(settings);
  const auto is_given = [&](const std::string& name) {
    return graph.node(name).as<graph::Given>() != nullptr;
  };
  if (!graph.sizes().empty() && std::ranges::none_of(graph.needed_by({value.name}), is_given)) {
    fail(
        "its input {} depends on open sizes in a way that Dojo cannot follow; fix those with "
        "--size or --shape",
        in_quotes(input));
  }
  fail(
      "its input {} sets a shape or an axis, so it must be a constant or computed from shapes; "
      "if it is an input of the model, give it with --const",
      in_quotes(input));
}

}  // namespace

const Buffer& Call::input(std::size_t position) const {
  if (!has(position)) fail("its input number {} is missing", position);
  return *inputs_[position];
}

const Buffer& Call::input(std::size_t position, std::size_t rank) const {
  const Buffer& found = input(position);
  if (found.shape.size() == rank) return found;
  fail("its input {} has shape {}, but must have {} dimensions", in_quotes(node_.inputs[position]),
       shape_text(found.shape), rank);
}

std::vector<Buffer> Call::inputs() const {
  std::vector<Buffer> all{input(0)};
  while (all.size() < input_count()) {
    all.push_back(input(all.size()));
  }
  return all;
}

Expr Call::scalar(std::size_t position) const {
  const Buffer& found = input(position);
  if (product_of(found.shape) != 1) {
    fail("its input {} has shape {}, but must have one element", in_quotes(node_.inputs[position]),
         shape_text(found.shape));
  }
  return read(found, Indices(found.shape.size()));
}

std::vector<Expr> Call::known_elements(std::size_t position) const {
  const Buffer& found = input(position);
  const std::optional<std::int64_t> count = product_of(found.shape).as_constant();
  if (count == 0) return {};
  if (!count || *count > kLongestList)
    fail_for_unknown(graph, input(position), node_.inputs[position]);
  if (graph.node(found.name).is_constant) {
    double work = 0;
    for (const std::string& needed : graph.needed_by({found.name})) {
      work += work_of(graph.node(needed));
    }
    if (work > kMostWorkForAShape)
      fail("its input {} takes too long to compute", in_quotes(node_.inputs[position]));
    materialise(graph, found.name);
  }
  return elements_of(graph, found);
}

Indices Call::sizes_in(std::size_t position) const {
  Indices sizes;
  for (const Expr& element : known_elements(position)) {
    if (reads_a_tensor(element)) fail_for_unknown(graph, input(position), node_.inputs[position]);
    const std::optional<Index> size = as_size(element);
    if (!size) {
      fail("its input {} holds {}, which is not arithmetic on sizes; fix those with --size",
           in_quotes(node_.inputs[position]), to_text(element));
    }
    sizes.push_back(*size);
  }
  return sizes;
}

bool Call::is_data(std::size_t position) const {
  // A gradient has its weights as inputs, and must learn which of them set shapes.
  if (!has(position) || graph.has_slopes) return false;
  return std::ranges::any_of(known_elements(position), reads_a_tensor);
}

std::vector<Expr> Call::values_in(std::size_t position) const {
  std::vector<Expr> values;
  for (const Expr& element : known_elements(position)) {
    values.push_back(cast(Type::I64, element));
  }
  return values;
}

Indices Call::extents_in(std::size_t position) const {
  // Room is set aside for max_extent along each.
  constexpr int kMostFromData = 2;
  if (!is_data(position)) return sizes_in(position);
  const std::vector<Expr> values = values_in(position);
  if (std::ranges::count_if(values, reads_a_tensor) > kMostFromData) return sizes_in(position);
  Indices extents;
  for (const Expr& value : values) {
    const std::optional<Index> known = reads_a_tensor(value) ? std::nullopt : as_size(value);
    if (!known) require_of_data(graph, at_most(0, value), "an extent is negative");
    extents.push_back(known ? *known : find_unbounded_size(graph, value));
  }
  return extents;
}

Index Call::size_in(std::size_t position) const {
  scalar(position);
  return sizes_in(position).front();
}

Numbers Call::integers_in(std::size_t position) const {
  const Indices sizes = sizes_in(position);
  if (const auto numbers = fixed_shape(sizes)) return *numbers;
  fail("its input {} is {}, but may not depend on open sizes; fix those with --size",
       in_quotes(node_.inputs[position]), shape_text(sizes));
}

std::int64_t Call::integer_in(std::size_t position) const {
  scalar(position);
  return integers_in(position).front();
}

std::vector<double> Call::reals_in(std::size_t position) const {
  std::vector<double> values;
  for (const Expr& element : known_elements(position)) {
    if (!element.as<Constant>()) fail_for_unknown(graph, input(position), node_.inputs[position]);
    values.push_back(cast(Type::F64, element).as<Constant>()->real);
  }
  return values;
}

const proto::Attribute* Call::attribute(const std::string& name, bool is_required) {
  consulted_.insert(name);
  const auto found = attributes_.find(name);
  if (found != attributes_.end()) return found->second;
  if (is_required) fail("its attribute {} is missing", name);
  return nullptr;
}

std::int64_t Call::integer(const std::string& name, std::optional<std::int64_t> absent) {
  const proto::Attribute* found = attribute(name, !absent);
  return found ? only_value(found->integers, name, "integer") : *absent;
}

double Call::real(const std::string& name, std::optional<double> absent) {
  const proto::Attribute* found = attribute(name, !absent);
  return found ? only_value(found->reals, name, "float") : *absent;
}

std::string Call::text(const std::string& name, const std::optional<std::string>& absent) {
  const proto::Attribute* found = attribute(name, !absent);
  return found ? only_value(found->texts, name, "string") : *absent;
}

std::string Call::choice(const std::string& name, const std::vector<std::string>& known) {
  std::string chosen = text(name, known.front());
  if (std::ranges::count(known, chosen) > 0) return chosen;
  fail("its {} is {}, and only {} are supported", name, in_quotes(chosen), listed(known));
}

Numbers Call::integers(const std::string& name, const std::optional<Numbers>& absent) {
  const proto::Attribute* found = attribute(name, !absent);
  return found ? found->integers : *absent;
}

std::vector<double> Call::reals(const std::string& name) {
  const proto::Attribute* found = attribute(name, false);
  return found ? found->reals : std::vector<double>{};
}

std::vector<std::string> Call::texts(const std::string& name) {
  const proto::Attribute* found = attribute(name, false);
  return found ? found->texts : std::vector<std::string>{};
}

Array Call::tensor(const std::string& name) {
  const proto::Attribute* found = attribute(name, true);
  if (!found->tensor) fail("its attribute {} must be a tensor", name);
  return file_.elements(*found->tensor);
}

Subgraph Call::subgraph(const std::string& name) {
  const proto::Attribute* found = attribute(name, true);
  if (!found->graph) fail("its attribute {} must be a graph", name);
  return open_subgraph(*found->graph);
}

std::optional<Numbers> Call::integers_from(const std::string& name, std::size_t position) {
  if (has_attribute(name)) return integers(name);
  return has(position) ? std::optional(integers_in(position)) : std::nullopt;
}

void Call::give(std::size_t position, const Buffer& output) {
  outputs_.resize(std::max(outputs_.size(), position + 1));
  outputs_[position] = output;
}

std::vector<Buffer> Call::apply(const std::function<void(Call&)>& other, Values inputs) {
  Call inner(graph, file_, node_, std::move(inputs), attributes_, opset);
  other(inner);
  consulted_.merge(inner.consulted_);
  std::vector<Buffer> outputs;
  for (const std::optional<Buffer>& output : inner.outputs_) {
    if (output) outputs.push_back(*output);
  }
  return outputs;
}

Values Call::finish() {
  for (const auto& [name, value] : attributes_) {
    if (!consulted_.contains(name)) fail("its attribute {} is not supported", in_quotes(name));
  }
  outputs_.resize(output_count());
  for (std::size_t position = 0; position < outputs_.size(); ++position) {
    if (wants(position) && !outputs_[position])
      fail("its output number {} is not supported", position);
  }
  return outputs_;
}

}  // namespace dojo::onnx
