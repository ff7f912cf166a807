#include "driver/build/read_model.h"

#include <algorithm>
#include <cctype>

#include "backend/emit/names.h"
#include "core/graph/data_sizes.h"
#include "core/graph/in_place.h"
#include "core/graph/plan.h"
#include "driver/build/host_code.h"
#include "driver/build/pipeline.h"
#include "frontend/aten/import.h"
#include "frontend/onnx/import.h"
#include "support/text.h"

namespace dojo {
namespace {

std::string default_name(const Source& source) {
  std::string name = source.path.stem();
  std::ranges::replace_if(name, [](char letter) { return !is_identifier_character(letter); }, '_');
  const bool starts_well =
      !name.empty() && std::isalpha(static_cast<unsigned char>(name.front())) != 0;
  return starts_well ? name : name.empty() ? "model" : "model_" + name;
}

std::string under_file(const std::string& file, std::string_view message) {
  std::string lines;
  while (!message.empty()) {
    const std::size_t end = std::min(message.find('\n'), message.size());
    lines +=
        fmt::format("{}{}: error: {}", lines.empty() ? "" : "\n", file, message.substr(0, end));
    message.remove_prefix(std::min(end + 1, message.size()));
  }
  return lines;
}

void require_matching(const Buffer& buffer, const Tensor& tensor) {
  const bool has_type = tensor.type() == buffer.type || tensor.type() == unpacked_type(buffer.type);
  if (has_type && graph::fixed_shape(buffer.shape) == tensor.shape()) return;
  fail("{} must be {}{}, but its constant is {}{}{}", buffer.name, type_name(buffer.type),
       graph::shape_text(buffer.shape), type_name(tensor.type()), bracketed(tensor.shape()),
       graph::fixed_shape(buffer.shape) ? "" : "; fix its sizes with --size");
}

void require_known_constants(const ModelDefinition& model, const SourceOptions& options) {
  for (const auto& [name, tensor] : options.constants) {
    const auto takes_it = [&name = name](const ModelEntry& entry) {
      return entry.interface.parameter(name) != nullptr;
    };
    if (std::ranges::none_of(model.entries, takes_it))
      fail("{} cannot be constant: it is not an input of {}", in_quotes(name), model.name);
  }
}

GraphEntry read_aten(const Source& source, const SourceOptions& options) {
  GraphEntry entry{.typical = options.typical};
  entry.graph.strict = options.strict;
  entry.graph.run_compiled = run_compiled;
  aten::import_graph(source.text, weights_in(options), entry.graph);
  entry.interface = graph::interface_of(entry.graph, name_of_import(source));
  return entry;
}

}  // namespace

Array view_of(const Tensor& tensor) {
  auto* const data = static_cast<std::byte*>(const_cast<void*>(tensor.data()));
  return Array(tensor.type(), tensor.shape(), {std::shared_ptr<std::byte>(), data}).parts();
}

void bind_constants(Program& program, const SourceOptions& options, Sizes& sizes) {
  for (Parameter& parameter : program.parameters) {
    const auto constant = options.constants.find(parameter.buffer.name);
    if (constant == options.constants.end()) continue;
    if (parameter.role != Role::Input)
      fail("{} cannot be constant: it is not an input of {}", in_quotes(constant->first),
           program.name);
    parameter.is_constant = true;
    const std::vector<Index>& shape = parameter.buffer.shape;
    const std::vector<std::int64_t>& given = constant->second.shape();
    for (std::size_t dimension = 0; dimension < std::min(shape.size(), given.size()); ++dimension) {
      if (const std::string* size = shape[dimension].as_variable())
        sizes.emplace(*size, given[dimension]);
    }
  }
}

void require_constants(const Program& program, const SourceOptions& options) {
  for (const Parameter& parameter : program.parameters) {
    if (!parameter.is_constant || options.stored_weights.contains(parameter.buffer.name)) continue;
    if (!options.constants.contains(parameter.buffer.name))
      fail_for_lack_of_constant(parameter.buffer.name);
    require_matching(parameter.buffer, options.constants.at(parameter.buffer.name));
  }
}

graph::Weights weights_in(const SourceOptions& options) {
  graph::Weights weights;
  for (const auto& [name, tensor] : options.constants) {
    weights[name] = view_of(tensor);
  }
  return weights;
}

std::string name_of_import(const Source& source) {
  return emit::model_name_like(default_name(source));
}

GraphEntry read_onnx(const Source& source, const SourceOptions& options,
                     const std::optional<OnnxSlopes>& slopes) {
  if (!options.kernel.empty()) fail("a model has no kernels to choose from");
  onnx::ImportOptions importing{options.sizes, options.shapes, weights_in(options), options.strict};
  importing.has_slopes = slopes.has_value();
  if (slopes) importing.open_weights = slopes->open_weights;
  importing.run_compiled = run_compiled;
  if (!options.inout.empty()) importing.later_sizes = {graph::kCapacity};
  onnx::File file(source.bytes(), source.path.parent_path());
  onnx::Import imported = onnx::import_model(file, importing);
  std::optional<std::int64_t> capacity;
  if (options.sizes.contains(graph::kCapacity)) capacity = options.sizes.at(graph::kCapacity);
  for (const auto& [input, output] : options.inout) {
    graph::require_static(imported.graph, "take --inout");
    graph::update_in_place(imported.graph, input, output, capacity);
  }

  GraphEntry entry{.graph = std::move(imported.graph), .typical = options.typical};
  entry.interface = graph::interface_of(entry.graph, name_of_import(source));
  require_typical_sizes_open(options);
  std::erase_if(entry.typical,
                [&](const auto& size) { return imported.solved_sizes.contains(size.first); });
  check_size_names("the model", entry.graph.sizes(), entry.typical);
  return entry;
}

ChosenModel read_written_model(const Source& source, const SourceOptions& options) {
  if (!options.shapes.empty() || !options.inout.empty())
    fail("--shape and --inout are for ONNX models; a model in the notation declares both itself");
  ChosenModel chosen =
      read_model(source.text, source.file, options.kernel, options.sizes, options.is_for_gradient);
  ModelDefinition& model = chosen.definition;
  check_size_names(model.name, sizes_of(model), options.sizes);
  check_size_names(model.name, sizes_of(model), options.typical);
  require_typical_sizes_open(options);
  require_known_constants(model, options);
  Sizes sizes = options.sizes;
  for (ModelEntry& entry : model.entries) {
    bind_constants(entry.interface, options, sizes);
    entry.interface.strict = entry.interface.strict || options.strict;
  }
  in_source(source, [&] { model = fix_sizes(model, sizes); });
  return chosen;
}

bool needs_handle(const ModelDefinition& model) {
  return model.entries.size() > 1 ||
         std::ranges::any_of(model.entries.front().interface.parameters, &Parameter::is_constant);
}

GraphEntry entry_graph(const ModelDefinition& model, const ModelEntry& entry,
                       const SourceOptions& options, bool has_handle) {
  graph::Graph empty;
  empty.folds_constants = has_handle;
  empty.run_compiled = run_compiled;
  auto [graph, interface] =
      graph::graph_of(model, entry, weights_in(options), std::move(empty), options.stored_weights);
  Sizes typical = options.typical;
  const std::vector<std::string> sizes = interface.all_sizes();
  std::erase_if(typical,
                [&](const auto& size) { return std::ranges::count(sizes, size.first) == 0; });
  return {std::move(graph), std::move(interface), entry.moves, std::move(typical)};
}

ModelGraphs read_graphs(const Source& source, const SourceOptions& options) {
  ModelGraphs graphs;
  if (!source.is_notation()) {
    in_source(source, [&] {
      graphs.entries.push_back(source.is_onnx() ? read_onnx(source, options)
                                                : read_aten(source, options));
    });
    graphs.name = graphs.entries.front().interface.name;
    graphs.is_compared_by_caller = !source.is_onnx();
    return graphs;
  }
  const ChosenModel chosen = read_written_model(source, options);
  const ModelDefinition& model = chosen.definition;
  graphs = {.name = model.name, .chosen = chosen.entry, .has_handle = needs_handle(model)};
  for (const ModelEntry& entry : model.entries) {
    require_constants(entry.interface, options);
    in_source(source, [&] {
      graphs.entries.push_back(entry_graph(model, entry, options, graphs.has_handle));
    });
  }
  return graphs;
}

void in_source(const Source& source, const std::function<void()>& step) {
  try {
    step();
  } catch (const SourceError& error) {
    if (!source.is_notation() || error.location.line == 0)
      throw Error(under_file(source.file, error.what()));
    throw located(error, source);
  } catch (const Error& error) {
    throw Error(under_file(source.file, error.what()));
  }
}

}  // namespace dojo
