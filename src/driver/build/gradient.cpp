#include "driver/build/gradient.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "backend/emit/unit.h"
#include "backend/lower/lower.h"
#include "core/analysis/finalise.h"
#include "core/grad/choose.h"
#include "core/grad/gradient.h"
#include "core/graph/plan.h"
#include "core/graph/whole.h"
#include "core/ir/control.h"
#include "core/ir/print.h"
#include "core/model/gradient.h"
#include "core/model/names.h"
#include "driver/build/pipeline.h"
#include "driver/build/plan_source.h"
#include "driver/build/read_model.h"
#include "frontend/notation/read.h"
#include "support/text.h"
#include "tune/expert/expert.h"

namespace dojo {
namespace {

/// The optimiser adds buffers of its own, so a plan may have to be made again with less room.
constexpr int kMostPlans = 6;

class MemoryPlanner {
 public:
  struct Outcome {
    grad::Plan plan;
    std::string text;
    double bytes = 0;
  };

  MemoryPlanner(grad::Differentiator& differentiator, const BuildOptions& options)
      : differentiator_(differentiator),
        target_(options.targets.picked()),
        sizes_(options.typical) {}

  Outcome within(double limit, bool has_while) {
    Outcome keeping_all = outcome_of({});
    kept_bytes_ = keeping_all.bytes;
    if (has_while && keeping_all.bytes > limit) keeping_all = with_less_for_whiles(limit);
    if (keeping_all.bytes <= limit) return keeping_all;
    ledger_ = differentiator_.ledger(sizes_);
    double room = limit;
    for (int attempt = 0; attempt < kMostPlans; ++attempt) {
      const std::optional<grad::Plan> plan = grad::cheapest_plan(ledger_, room);
      if (!plan) break;
      const Outcome outcome = outcome_of(*plan);
      if (outcome.bytes <= limit) return outcome;
      room = std::min(room, ledger_.peak_bytes(*plan)) - (outcome.bytes - limit);
    }
    const Outcome smallest = outcome_of(grad::smallest_plan(ledger_));
    if (smallest.bytes <= limit) return smallest;
    fail("the gradient cannot be made to fit in {}; the least that it can take is {}",
         bytes_text(limit), bytes_text(std::min(smallest.bytes, keeping_all.bytes)));
  }

  std::string describe(const Outcome& outcome, double limit) const {
    std::string text =
        fmt::format("memory: {} of the {} allowed; keeping every value takes {}\n",
                    bytes_text(outcome.bytes), bytes_text(limit), bytes_text(kept_bytes_));
    for (const auto& [loop, strides] : outcome.plan.checkpoints) {
      text += fmt::format("loop {}: a checkpoint every {} steps\n", loop,
                          fmt::join(strides, ", then every "));
    }
    for (const grad::Item& item : ledger_.items) {
      const bool is_remade = outcome.plan.remade.contains(item.name);
      if (!item.is_needed) continue;
      text += fmt::format("{}: {} ({}{})\n", item.name, is_remade ? "computed again" : "kept",
                          bytes_text(item.bytes), item.kept_bytes > item.bytes ? " a step" : "");
    }
    return text + fmt::format("extra operations: {:.3g}\n", ledger_.extra_operations(outcome.plan));
  }

 private:
  /// Each try leaves a quarter of the room, and the last none: one step and a few checkpoints.
  Outcome with_less_for_whiles(double limit) {
    for (const double share : {0.8, 0.2, 0.05}) {
      differentiator_.set_while_room({std::min(limit, grad::WhileRoom().bytes) * share, sizes_});
      const Outcome outcome = outcome_of({});
      if (outcome.bytes <= limit) return outcome;
    }
    differentiator_.set_while_room({0, sizes_});
    return outcome_of({});
  }

  Outcome outcome_of(const grad::Plan& plan) const {
    const Program gradient = read_program(to_text(differentiator_.gradient(plan)));
    Outcome outcome{plan, to_text(gradient), emit::kLineBytes};
    const Program optimised = play_expert(gradient, target_, sizes_).program;
    for (const code::Region& region : lower(optimised, target_).workspace) {
      double bytes = byte_size(region.type);
      for (const Index& length : region.shape) {
        bytes *= std::max(
            static_cast<double>(evaluate(length, sizes_).value_or(highest_integer(Type::I64))),
            0.0);
      }
      outcome.bytes += std::ceil(bytes / emit::kLineBytes) * emit::kLineBytes *
                       (region.per_thread ? target_.threads : 1);
    }
    return outcome;
  }

  grad::Differentiator& differentiator_;
  Target target_;
  Sizes sizes_;
  grad::Ledger ledger_;
  double kept_bytes_ = 0;
};

SourceOptions with_rules(SourceOptions options) {
  options.is_for_gradient = true;
  return options;
}

constexpr const char* kUnlimitedPlan = "memory: no limit, so every value that is needed is kept\n";

std::vector<std::string> or_all_floats(std::vector<std::string> wrt, const Program& program) {
  if (!wrt.empty()) return wrt;
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role != Role::Result && is_float(parameter.buffer.type))
      wrt.push_back(parameter.buffer.name);
  }
  return wrt;
}

Gradient gradient_of(const Program& program, const BuildOptions& options, GradientRequest request) {
  request.wrt = or_all_floats(request.wrt, program);
  // Closing loops takes memory, and a move would lose track of the calls that have rules.
  const bool keeps_loops = request.memory || !program.ruled_calls.empty();
  const Program subject =
      keeps_loops ? program : with_loops_closed(program, options.targets.picked(), options.typical);
  grad::Differentiator differentiator(subject, request.wrt, request.returns_value);
  differentiator.set_while_room({.sizes = options.typical});
  const std::string name = program.name + "_grad";
  if (!request.memory) return {name, to_text(differentiator.gradient()), kUnlimitedPlan};

  std::vector<std::string> unknown = program.all_sizes();
  std::erase_if(unknown, [&](const std::string& size) { return options.typical.contains(size); });
  if (!unknown.empty())
    fail("a limit on memory needs a value for {}; give --size or --typical", listed(unknown));
  MemoryPlanner planner(differentiator, options);
  const auto limit = static_cast<double>(*request.memory);
  const MemoryPlanner::Outcome outcome = planner.within(limit, has_while(program.body));
  return {name, outcome.text, planner.describe(outcome, limit),
          static_cast<std::int64_t>(outcome.bytes)};
}

/// A model, in the notation's names, and the request in those.
struct WrittenRequest {
  graph::BoundModel model;
  std::size_t entry = 0;
  BuildOptions options;
  GradientRequest request;
};

WrittenRequest written_request(const Source& source, const BuildOptions& options,
                               const GradientRequest& request,
                               const graph::Describing& describing) {
  WrittenRequest written{.options = options, .request = request};
  if (!source.is_onnx()) {
    ChosenModel chosen = read_written_model(source, with_rules(options));
    written.model.definition = std::move(chosen.definition);
    written.entry = chosen.entry;
    return written;
  }
  OnnxSlopes slopes;
  if (describing.is_self_contained)
    slopes.open_weights = Names(request.wrt.begin(), request.wrt.end());
  in_source(source, [&] {
    GraphEntry entry = read_onnx(source, options, slopes);
    written.model =
        graph::describe(std::move(entry.graph), as_identifier(entry.interface.name), describing);
    const std::vector<Parameter>& parameters =
        written.model.definition.entries.front().interface.parameters;
    for (std::string& name : written.request.wrt) {
      const Parameter* own = entry.interface.parameter(name);
      const bool is_input = own != nullptr && own->role != Role::Result;
      name = is_input ? parameters[own - entry.interface.parameters.data()].buffer.name
                      : as_identifier(name);
    }
    written.options.typical.clear();
    for (const auto& [size, value] : entry.typical) {
      written.options.typical[as_identifier(size)] = value;
    }
  });
  written.options.constants.clear();
  return written;
}

/// The integer program plans the memory of one kernel, so under a limit the model becomes one.
Program as_one_kernel(const ModelDefinition& model, ModelEntry entry, SourceOptions options,
                      const std::vector<std::string>& wrt) {
  Names weights;
  for (Parameter& parameter : entry.interface.parameters) {
    const std::string& name = parameter.buffer.name;
    if (parameter.is_constant && std::ranges::count(wrt, name) == 0) weights.insert(name);
    parameter.is_constant = false;
  }
  options.constants.clear();
  GraphEntry read = entry_graph(model, entry, options, /*has_handle=*/false);
  read.interface.name = model.name;
  Program kernel = finalise(graph::as_one_kernel(
      graph::plan_plainly(std::move(read.graph), read.interface, read.typical)));
  for (Parameter& parameter : kernel.parameters) {
    parameter.is_constant = weights.contains(parameter.buffer.name);
  }
  return kernel;
}

Gradient gradient_of(const Source& source, const WrittenRequest& written) {
  ModelDefinition model = written.model.definition;
  if (!written.options.name.empty()) model.name = as_identifier(written.options.name);
  const ModelEntry& entry = model.entries[written.entry];
  const GradientRequest& request = written.request;
  const std::vector<std::string> wrt = or_all_floats(request.wrt, entry.interface);
  try {
    if (request.memory)
      return gradient_of(as_one_kernel(model, entry, written.options, wrt), written.options,
                         request);
    const ModelDefinition gradient = grad::differentiate(model, entry, wrt, request.returns_value);
    return {gradient.name, to_text(gradient), kUnlimitedPlan};
  } catch (const SourceError& error) {
    if (!source.is_notation() || error.location.line == 0) throw Error(error.what());
    throw located(error, source);
  }
}

}  // namespace

BuildOptions gradient_options(const BuildOptions& options) {
  const SourceOptions source{
      .typical = options.typical, .strict = options.strict, .constants = options.constants};
  return {source, options.targets, "", options.seed, /*embed_weights=*/false, options.unchecked};
}

Build build_gradient(const Build& built, BuildOptions options,
                     const std::vector<std::string>& wrt) {
  const Source source = built.source.is_onnx() ? read_source(built.source.path) : built.source;
  if (!built.source_hash.empty() && source_hash(source, options) != built.source_hash) {
    fail("cannot differentiate {}: its {} changed since it was compiled; compile it again",
         built.name, source.is_onnx() ? "file has" : "constants have");
  }
  options.name.clear();
  options.embed_weights = false;
  if (built.entries.size() > 1)
    options.kernel = read_form(source, options).name + "." + built.program.name;
  WrittenRequest written{.options = options};
  Gradient gradient;
  if (source.is_notation() && !chooses_model(source.text, options.kernel)) {
    // Only the source has the rules of its calls.
    gradient = gradient_of(read_kernel(source, with_rules(options)), options, {wrt});
  } else if (built.has_schedule || !built.model) {
    gradient = gradient_of(built.entry().kernels.front(), options, {wrt});
  } else {
    written = written_request(source, options, {wrt}, {.is_for_gradient = true});
    gradient = gradient_of(source, written);
  }

  options = gradient_options(written.options);
  for (const auto& [name, weight] : written.model.weights) {
    options.constants.emplace(name, Tensor(weight.type(), weight.data(), weight.shape()));
  }
  if (built.entries.size() > 1) {
    const Program& interface = written.model.definition.entries[written.entry].interface;
    std::erase_if(options.constants, [&](const auto& constant) {
      return interface.parameter(constant.first) == nullptr;
    });
    std::erase_if(options.typical,
                  [&](const auto& size) { return !built.entry().typical.contains(size.first); });
  }
  return build({gradient.text}, options);
}

Gradient differentiate(const Source& source, const BuildOptions& options,
                       const GradientRequest& request) {
  if (!source.is_notation() || chooses_model(source.text, options.kernel)) {
    return gradient_of(source,
                       written_request(source, options, request,
                                       {.is_for_gradient = true, .is_self_contained = true}));
  }
  try {
    Program program = read_kernel(source, with_rules(options));
    if (!options.name.empty()) program.name = as_identifier(options.name);
    return gradient_of(program, options, request);
  } catch (const SourceError& error) {
    throw located(error, source);
  }
}

std::int64_t parse_bytes(const std::string& text) {
  const std::map<std::string, double> units{
      {"", 1},      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  double count = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  std::string unit(end, text.data() + text.size());
  std::erase(unit, ' ');
  std::ranges::transform(unit, unit.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  const bool is_in_range = units.contains(unit) && count >= 0 && count * units.at(unit) < 0x1p62;
  if (error != std::errc() || !is_in_range)
    fail("{} is not an amount of memory, such as 200MB or 1.5GiB", in_quotes(text));
  return std::llround(count * units.at(unit));
}

}  // namespace dojo
