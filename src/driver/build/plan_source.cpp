#include "driver/build/plan_source.h"

#include <algorithm>
#include <ranges>

#include "core/analysis/finalise.h"
#include "core/analysis/found_sizes.h"
#include "core/graph/data_sizes.h"
#include "core/graph/passes.h"
#include "core/graph/plan.h"
#include "core/ir/implicit.h"
#include "core/ir/print.h"
#include "core/sparse/model.h"
#include "core/target/units.h"
#include "driver/build/cache.h"
#include "driver/build/pipeline.h"
#include "driver/build/read_model.h"
#include "frontend/onnx/parts.h"
#include "support/hash.h"
#include "support/text.h"

namespace dojo {
namespace {

bool is_kernel(const Source& source, const SourceOptions& options) {
  return source.is_notation() && !chooses_model(source.text, options.kernel);
}

bool is_batch(const Program& interface, const std::string& size) {
  return std::ranges::any_of(interface.parameters, [&](const Parameter& parameter) {
    return parameter.buffer.shape.size() > 1 &&
           parameter.buffer.shape.front() == Index::variable(size);
  });
}

Sizes with_typical_guesses(const Program& interface, const Sizes& typical) {
  fix_sizes(interface, typical);
  return with_guesses(interface, typical, [&](const std::string& size) {
    std::vector<std::int64_t> guesses{128, 64, 32, 16, 8, 4, 2, 1, 256, 512, 1024, 4096, 65'536};
    if (is_batch(interface, size) && size != kMaxExtent) guesses.insert(guesses.begin(), 1);
    return guesses;
  });
}

ExecutionPlan plan_of_one_step(const Program& kernel, const SourceOptions& options) {
  ExecutionPlan plan{.interface = kernel,
                     .kernels = {kernel},
                     .steps = {{0, {}, kernel.all_sizes(), kernel.name}}};
  plan.interface.body.clear();
  std::erase_if(plan.interface.parameters,
                [](const Parameter& parameter) { return parameter.is_constant; });
  std::size_t arguments = 0;
  std::vector<Place>& places = plan.steps.front().arrays;
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.is_constant) {
      places.push_back({Place::Kind::Constant, plan.constants.size()});
      plan.constants.push_back(
          view_of(options.constants.at(parameter.buffer.name)).repacked(parameter.buffer.type));
    } else if (parameter.role != Role::Size) {
      places.push_back({Place::Kind::Argument, arguments++});
    }
  }
  return plan;
}

EntrySummary summary_of(const ExecutionPlan& plan, const Sizes& typical) {
  Sizes found = with_largest(typical, plan.found_sizes);
  std::erase_if(found, [&](const auto& size) { return typical.contains(size.first); });
  return {plan.interface, plan.kernels, plan.steps, typical, found};
}

SourcePlan plan_kernel(const Source& source, const SourceOptions& options, std::size_t targets = 1,
                       bool rounds = false) {
  if (!options.shapes.empty() || !options.inout.empty())
    fail("--shape and --inout are for ONNX models; a kernel declares both itself");
  Program written = read_open_kernel(source, options);
  for (const auto& [name, tensor] : options.constants) {
    if (written.parameter(name) == nullptr)
      fail("{} cannot be constant: it is not an input of {}", in_quotes(name), written.name);
  }
  SourceOptions fixing = options;
  bind_constants(written, options, fixing.sizes);
  const Program unrounded = specialise(written, fixing, source);
  require_constants(unrounded, options);
  if (rounds && !unrounded.strict) written = graph::with_operands_in_bf16(written);
  const Program kernel = rounds ? specialise(written, fixing, source) : unrounded;
  const ExecutionPlan steps = plan_of_one_step(kernel, options);

  SourcePlan plan{{.name = kernel.name,
                   .form = options.constants.empty() ? Form::Kernel : Form::Handle,
                   .is_one_kernel = true}};
  if (kernel != unrounded) plan.unrounded[0] = plan_of_one_step(unrounded, options);
  EntrySummary entry = summary_of(steps, options.typical);
  if (options.constants.empty()) {
    written.strict = kernel.strict;
    plan.open_kernel = std::move(written);
    entry.interface = kernel;
  } else {
    entry.typical = with_typical_guesses(steps.interface, options.typical);
    plan.unoptimised = {steps};
  }
  plan.variants.assign(targets, {steps});
  plan.summary.variants.assign(targets, {entry});
  plan.summary.structure = content_hash(encode_record(
      {source.text, to_text(kernel), assignments(options.sizes), assignments(entry.typical)}));
  return plan;
}

/// The part of planning that depends on the target.
ExecutionPlan for_target(ExecutionPlan plan, const Target& target, bool skips_zeros,
                         const std::string& prefix) {
  if (skips_zeros && !target.is_gpu()) sparse::skip_zero_blocks(plan, target.vector_bytes);
  for (std::size_t number = 0; number < plan.kernels.size(); ++number) {
    plan.kernels[number].name = fmt::format("{}k{}", prefix, number);
    plan.kernels[number] = finalise(plan.kernels[number]);
  }
  std::ranges::for_each(plan.constants, drop_pages);
  return plan;
}

/// All of a library's targets round alike, so that its results do not depend on which one runs.
/// Unasked, none is made to round for another's sake.
bool has_bf16_unit(const BuildOptions& options) {
  const std::vector<Target>& targets = options.targets.variants;
  return options.precision == Precision::Bf16 ? std::ranges::any_of(targets, bf16_unit_of)
                                              : std::ranges::all_of(targets, bf16_unit_of);
}

/// Where each step finds its arrays, and which constants are one and the same.
std::string wiring_of(const std::vector<std::vector<ExecutionPlan>>& variants) {
  std::map<std::pair<const std::byte*, std::size_t>, std::size_t> numbers;
  std::string text;
  for (const ExecutionPlan& plan : variants | std::views::join) {
    for (const Step& step : plan.steps) {
      for (const Place& place : step.arrays) {
        text += fmt::format("{}:{} ", static_cast<int>(place.kind), place.number);
      }
    }
    for (const Index& bytes : plan.slots) {
      text += to_text(bytes) + '\n';
    }
    for (const FoundSize& size : plan.found_sizes) {
      text += to_text(size.bound) + '\n';
    }
    for (const Array& constant : plan.constants) {
      text += fmt::format(
          "{} ", numbers.emplace(std::pair(constant.data(), constant.bytes()), numbers.size())
                     .first->second);
    }
  }
  return text;
}

void round_operands(GraphEntry& entry, const BuildOptions& options, const Sizes& typical,
                    SourcePlan& plan) {
  if (options.precision == Precision::Exact) return;
  graph::round_operands_in_groups(entry.graph, units_of(options.targets.variants.front()));
  const graph::Rounding rounding{options.precision == Precision::Bf16, has_bf16_unit(options),
                                 typical};
  const std::optional written = rounding.is_asked ? std::optional(entry.graph) : std::nullopt;
  if (graph::round_operands_to_bf16(entry.graph, rounding) && written)
    plan.unrounded[plan.unoptimised.size()] = graph::plan_unoptimised(*written, entry.interface);
}

/// A GPU and a unit for bf16 each need layouts of their own.
bool suits_panels(const BuildOptions& options) {
  const bool uses_unit = options.precision == Precision::Bf16 && has_bf16_unit(options);
  return !uses_unit && !options.targets.variants.front().is_gpu();
}

SourcePlan plan_graphs(ModelGraphs graphs, const BuildOptions& options, bool skips_zeros) {
  const std::vector<Target>& targets = options.targets.variants;
  SourcePlan plan{{.name = graphs.name,
                   .form = graphs.has_handle ? Form::Handle : Form::Steps,
                   .chosen = graphs.chosen}};
  plan.variants.resize(targets.size());
  plan.summary.variants.resize(targets.size());
  for (GraphEntry& entry : graphs.entries) {
    const Sizes typical = with_typical_guesses(entry.interface, entry.typical);
    if (targets.front().is_gpu()) graph::require_static(entry.graph, "be built for a GPU");
    round_operands(entry, options, typical, plan);
    if (!graphs.is_compared_by_caller)
      plan.unoptimised.push_back(graph::plan_unoptimised(entry.graph, entry.interface));
    if (suits_panels(options)) graph::store_matrices_in_panels(entry.graph);
    const ExecutionPlan steps =
        graph::plan_model(std::move(entry.graph), entry.interface, typical, entry.moves);
    const std::string prefix = graphs.entries.size() > 1 ? entry.interface.name + "_" : "";
    for (std::size_t variant = 0; variant < targets.size(); ++variant) {
      plan.variants[variant].push_back(for_target(steps, targets[variant], skips_zeros, prefix));
      plan.summary.variants[variant].push_back(summary_of(plan.variants[variant].back(), typical));
    }
  }
  // All the entries are in the library, whichever is chosen.
  PlanSummary unchosen = plan.summary;
  unchosen.chosen = 0;
  plan.summary.structure =
      content_hash(encode_record(to_record(unchosen)) + wiring_of(plan.variants));
  return plan;
}

std::string form_of(const StoredWeight& weight) {
  return fmt::format("{} {} {} {} {} {}", type_name(weight.type), weight.is_transposed,
                     weight.group, type_name(weight.scale_type), weight.has_offsets,
                     weight.may_round_operand);
}

}  // namespace

bool is_model(const Source& source, const SourceOptions& options) {
  return !is_kernel(source, options) || !options.constants.empty() || !options.shapes.empty() ||
         !options.inout.empty();
}

SourcePlan plan_source(const Source& source, const BuildOptions& options) {
  const std::vector<Target>& targets = options.targets.variants;
  if (is_kernel(source, options)) {
    return plan_kernel(source, options, targets.size(),
                       options.precision == Precision::Bf16 && has_bf16_unit(options));
  }
  ModelGraphs graphs = read_graphs(source, options);
  SourcePlan plan;
  // Zero times infinity is NaN, which a skipped block does not give.
  in_source(source, [&] {
    plan = plan_graphs(std::move(graphs), options, !source.is_notation() && !options.strict);
  });
  return plan;
}

std::string source_hash(const Source& source, const SourceOptions& options) {
  const Array bytes = source.bytes();
  Record parts{
      piecewise_hash(bytes),      source.path.stem(),           options.kernel,
      assignments(options.sizes), assignments(options.typical), options.strict ? "strict" : ""};
  if (options.precision == Precision::Bf16) parts.emplace_back("bf16");
  if (options.precision == Precision::Exact) parts.emplace_back("exact");
  if (source.is_onnx()) {
    in_source(source, [&] {
      parts.push_back(onnx::hash_of_external_data({bytes, source.path.parent_path()}));
    });
  }
  for (const auto& [name, tensor] : options.constants) {
    parts.insert(parts.end(), {"constant", name, std::string(type_name(tensor.type())),
                               bracketed(tensor.shape()), piecewise_hash(view_of(tensor))});
  }
  for (const auto& [name, weight] : options.stored_weights) {
    parts.insert(parts.end(), {"stored", name, weight.identity, form_of(weight)});
  }
  for (const auto& [name, shape] : options.shapes) {
    parts.insert(parts.end(), {"shape", name, encode_record(shape)});
  }
  for (const auto& [input, output] : options.inout) {
    parts.insert(parts.end(), {"inout", input, output});
  }
  return content_hash(encode_record(parts));
}

Program read_interface(const Source& source, const SourceOptions& options) {
  if (is_kernel(source, options))
    return plan_kernel(source, options).summary.variants[0][0].interface;
  const ModelGraphs graphs = read_graphs(source, options);
  return graphs.entries[graphs.chosen].interface;
}

PlanSummary read_form(const Source& source, const SourceOptions& options) {
  if (is_kernel(source, options)) return plan_kernel(source, options).summary;
  if (!source.is_notation()) return {.name = name_of_import(source), .form = Form::Handle};
  const ModelDefinition model = read_written_model(source, options).definition;
  return {.name = model.name, .form = needs_handle(model) ? Form::Handle : Form::Steps};
}

Task task_of(const EntrySummary& entry, std::size_t kernel, const Target& target) {
  const Step& first = *std::ranges::find(entry.steps, kernel, &Step::kernel);
  const Program& program = entry.kernels[kernel];
  Sizes typical = sizes_of(first, program, entry.with_found(entry.typical));
  // A guess at a found size may not suit it, nor need a branch take the model's typical sizes.
  const auto breaks = [&](const Expr& need) { return holds(need, typical) == false; };
  if (!entry.typical_found.empty() && std::ranges::any_of(program.requirements, breaks))
    typical = with_typical_guesses(program, {});
  return task_for(program, {}, typical, target);
}

Sizes with_guesses(const Program& interface, Sizes sizes,
                   const std::function<std::vector<std::int64_t>(const std::string&)>& guesses) {
  for (const std::string& size : interface.all_sizes()) {
    if (sizes.contains(size)) continue;
    const auto suits = [&](std::int64_t guess) {
      sizes[size] = guess;
      return std::ranges::none_of(interface.requirements,
                                  [&](const Expr& need) { return holds(need, sizes) == false; });
    };
    const std::vector<std::int64_t> values = guesses(size);
    const auto guess = std::ranges::find_if(values, suits);
    sizes[size] = guess == values.end() ? values.front() : *guess;
  }
  return sizes;
}

}  // namespace dojo
