#include "driver/build/model_source.h"

#include <algorithm>
#include <cstring>

#include "backend/emit/names.h"
#include "core/graph/in_place.h"
#include "core/graph/plan.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "core/sparse/model.h"
#include "driver/build/constants.h"
#include "driver/build/pipeline.h"
#include "frontend/notation/read.h"
#include "frontend/onnx/import.h"
#include "support/text.h"

namespace dojo {
namespace {

/// The file's name, as far as C can take it.
std::string default_name(const Source& source) {
  std::string name = source.path.stem();
  std::ranges::replace_if(name, [](char letter) { return !is_identifier_character(letter); }, '_');
  const bool starts_well =
      !name.empty() && std::isalpha(static_cast<unsigned char>(name.front())) != 0;
  return starts_well ? name : name.empty() ? "model" : "model_" + name;
}

/// Puts the file's name before each line of what goes wrong.
template <class Step>
auto in_file(const Source& source, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    std::string lines;
    for (std::string_view rest = error.what(); !rest.empty();) {
      const std::size_t end = std::min(rest.find('\n'), rest.size());
      lines += fmt::format("{}{}: error: {}", lines.empty() ? "" : "\n", source.file,
                           rest.substr(0, end));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    throw Error(lines);
  }
}

struct ReadGraph {
  graph::Graph graph;
  Sizes typical;
};

ReadGraph read_graph(const Source& source, const Options& options,
                     const std::optional<Names>& open_weights = {}) {
  if (!options.kernel.empty()) fail("a model has no kernels to choose from");
  onnx::ImportOptions importing{options.sizes, options.shapes, {}, options.strict};
  importing.open_weights = open_weights;
  importing.run_compiled = run_compiled;
  for (const auto& [name, tensor] : options.constants) {
    importing.constants[name] = copy_of(tensor);
  }
  if (!options.inout.empty()) importing.later_sizes = {graph::kCapacity};
  onnx::File file(source.text, source.path.parent_path());
  onnx::Import imported = onnx::import_model(file, importing);
  std::optional<std::int64_t> capacity;
  if (options.sizes.contains(graph::kCapacity)) capacity = options.sizes.at(graph::kCapacity);
  for (const auto& [input, output] : options.inout) {
    graph::update_in_place(imported.graph, input, output, capacity);
  }

  ReadGraph read{std::move(imported.graph)};
  require_typical_sizes_open(options);
  read.typical = options.typical;
  std::erase_if(read.typical,
                [&](const auto& size) { return imported.solved_sizes.contains(size.first); });
  check_size_names("the model", read.graph.sizes(), read.typical);
  return read;
}

bool is_batch(const Program& interface, const std::string& size) {
  return std::ranges::any_of(interface.parameters, [&](const Parameter& parameter) {
    return parameter.buffer.shape.size() > 1 &&
           parameter.buffer.shape.front() == Index::variable(size);
  });
}

/// Gives each size that has no typical value the first guess that the requirements allow so far.
Sizes completed(const Program& interface, Sizes typical) {
  fix_sizes(interface, typical);
  for (const std::string& size : interface.all_sizes()) {
    if (typical.contains(size)) continue;
    std::vector<std::int64_t> guesses{128, 64, 32, 16, 8, 4, 2, 1, 256, 512, 1024, 4096, 65'536};
    if (is_batch(interface, size)) guesses.insert(guesses.begin(), 1);
    const auto suits = [&](std::int64_t guess) {
      typical[size] = guess;
      return std::ranges::none_of(interface.requirements,
                                  [&](const Expr& need) { return holds(need, typical) == false; });
    };
    const auto guess = std::ranges::find_if(guesses, suits);
    typical[size] = guess == guesses.end() ? guesses.front() : *guess;
  }
  return typical;
}

/// Fixes the sizes that the shapes of the constants tell.
Sizes with_sizes_of_constants(const Program& kernel, const Options& options) {
  Sizes sizes = options.sizes;
  for (const auto& [name, tensor] : options.constants) {
    const Parameter* parameter = kernel.parameter(name);
    if (parameter == nullptr || parameter->role != Role::Input) {
      fail("{} cannot be constant: it is not an input of {}", in_quotes(name), kernel.name);
    }
    const std::vector<Index>& shape = parameter->buffer.shape;
    for (std::size_t dimension = 0; dimension < std::min(shape.size(), tensor.shape().size());
         ++dimension) {
      if (const std::string* size = shape[dimension].as_variable())
        sizes.emplace(*size, tensor.shape()[dimension]);
    }
  }
  return sizes;
}

void require_matching(const Buffer& buffer, const Tensor& tensor) {
  if (tensor.type() == buffer.type && graph::fixed_shape(buffer.shape) == tensor.shape()) return;
  fail("{} must be {}{}, but its constant is {}{}{}", buffer.name, type_name(buffer.type),
       graph::shape_text(buffer.shape), type_name(tensor.type()), bracketed(tensor.shape()),
       graph::fixed_shape(buffer.shape) ? "" : "; fix its sizes with --size");
}

/// A model of one step.
ExecutionPlan model_of_kernel(const Source& source, const Options& options) {
  if (!options.shapes.empty() || !options.inout.empty()) {
    fail("--shape and --inout are for ONNX models; a kernel declares both itself");
  }
  const Module module = read_module(source.text, source.file);
  const Program& written = choose_kernel(module, options.kernel);
  Options fixing = options;
  fixing.sizes = with_sizes_of_constants(written, options);
  Program kernel = specialise(written, fixing, source);

  ExecutionPlan model{kernel};
  model.interface.body.clear();
  model.interface.parameters.clear();
  Step step{0, {}, kernel.all_sizes(), kernel.name};
  std::size_t arguments = 0;
  for (Parameter& parameter : kernel.parameters) {
    const std::string& name = parameter.buffer.name;
    if (const auto constant = options.constants.find(name); constant != options.constants.end()) {
      require_matching(parameter.buffer, constant->second);
      parameter.is_constant = true;
      step.arrays.push_back({Place::Kind::Constant, model.constants.size()});
      model.constants.push_back(copy_of(constant->second));
      continue;
    }
    if (parameter.is_constant) fail_for_lack_of_constant(name);
    model.interface.parameters.push_back(parameter);
    if (parameter.role != Role::Size) step.arrays.push_back({Place::Kind::Argument, arguments++});
  }
  model.kernels = {kernel};
  model.steps = {step};
  return model;
}

}  // namespace

Array copy_of(const Tensor& tensor) {
  Array array(tensor.type(), tensor.shape());
  if (array.bytes() > 0) std::memcpy(array.data(), tensor.data(), array.bytes());
  return array;
}

bool is_model(const Source& source, const Options& options) {
  return source.is_onnx || !options.constants.empty() || !options.shapes.empty() ||
         !options.inout.empty();
}

PlannedModel plan_model(const Source& source, const Options& options) {
  if (!source.is_onnx) {
    ExecutionPlan model = model_of_kernel(source, options);
    Sizes typical = completed(model.interface, options.typical);
    return {std::move(model), std::move(typical)};
  }
  const Target target = target_for(options);
  return in_file(source, [&] {
    ReadGraph read = read_graph(source, options);
    const std::string name = default_name(source);
    const Sizes typical = completed(graph::interface_of(read.graph, name), read.typical);
    PlannedModel planned{
        graph::plan_model(std::move(read.graph), emit::model_name_like(name), typical), typical};
    // Zero times infinity is NaN, which a skipped block does not give.
    if (!options.strict && !target.is_gpu())
      sparse::skip_zero_blocks(planned.model, target.vector_bytes);
    for (std::size_t number = 0; number < planned.model.kernels.size(); ++number) {
      // Reading a kernel finds its requirements, and which of its subscripts must be tested.
      Program& kernel = planned.model.kernels[number];
      kernel.name = fmt::format("k{}", number);
      kernel = read_program(to_text(kernel), "<kernel>");
    }
    return planned;
  });
}

ExecutionPlan model_with_open_weights(const Source& source, const Options& options,
                                      const std::vector<std::string>& named) {
  return in_file(source, [&] {
    ReadGraph read = read_graph(source, options, Names(named.begin(), named.end()));
    const std::string name = default_name(source);
    const Sizes typical = completed(graph::interface_of(read.graph, name), read.typical);
    return graph::plan_plainly(std::move(read.graph), name, typical);
  });
}

Program read_interface(const Source& source, const Options& options) {
  if (!source.is_onnx) return model_of_kernel(source, options).interface;
  return in_file(source, [&] {
    return graph::interface_of(read_graph(source, options).graph, default_name(source));
  });
}

Sizes typical_sizes_of(const Step& step, const PlannedModel& planned) {
  const std::vector<std::string> names = planned.model.kernels[step.kernel].all_sizes();
  Sizes typical;
  for (std::size_t size = 0; size < names.size(); ++size) {
    typical[names[size]] = planned.typical.at(step.sizes[size]);
  }
  return typical;
}

}  // namespace dojo
