#include "driver/build/gradient.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "backend/emit/unit.h"
#include "backend/lower/lower.h"
#include "core/grad/choose.h"
#include "core/grad/gradient.h"
#include "core/graph/whole.h"
#include "core/ir/print.h"
#include "driver/build/model_source.h"
#include "driver/build/pipeline.h"
#include "frontend/notation/read.h"
#include "support/text.h"
#include "tune/expert/expert.h"

namespace dojo {
namespace {

/// The optimiser adds buffers of its own, so a plan may have to be made again with less room.
constexpr int kMostPlans = 6;

/// Rounded up, so that it can be given as a limit.
std::string bytes_text(double bytes) {
  const std::array units{"B", "kB", "MB", "GB", "TB"};
  std::size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < units.size(); ++unit) {
    bytes /= 1000;
  }
  const double scale = bytes >= 100 ? 1 : (bytes >= 10 ? 10 : 100);
  return fmt::format("{:g}{}", std::ceil(bytes * scale) / scale, units[unit]);
}

class MemoryPlanner {
 public:
  struct Outcome {
    grad::Plan plan;
    std::string text;
    double bytes = 0;
  };

  MemoryPlanner(const grad::Differentiator& differentiator, const Options& options)
      : differentiator_(differentiator), target_(target_for(options)), sizes_(options.typical) {}

  Outcome within(double limit) {
    const Outcome keeping_all = outcome_of({});
    kept_bytes_ = keeping_all.bytes;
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
  Outcome outcome_of(const grad::Plan& plan) const {
    Outcome outcome{plan, to_text(differentiator_.gradient(plan)), emit::kLineBytes};
    const Program optimised =
        play_expert(read_program(outcome.text, "<gradient>"), target_, sizes_).program;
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

  const grad::Differentiator& differentiator_;
  Target target_;
  Sizes sizes_;
  grad::Ledger ledger_;
  double kept_bytes_ = 0;
};

Gradient gradient_of(const Program& program, const Options& options, GradientRequest request) {
  const bool takes_all = request.wrt.empty();
  for (const Parameter& parameter : program.parameters) {
    if (takes_all && parameter.role != Role::Result && is_float(parameter.buffer.type))
      request.wrt.push_back(parameter.buffer.name);
  }
  const grad::Differentiator differentiator(program, request.wrt, request.returns_value);
  const std::string name = program.name + "_grad";
  if (!request.memory)
    return {name, to_text(differentiator.gradient()),
            "memory: no limit, so every value that is needed is kept\n"};

  std::vector<std::string> unknown = program.all_sizes();
  std::erase_if(unknown, [&](const std::string& size) { return options.typical.contains(size); });
  if (!unknown.empty())
    fail("a limit on memory needs a value for {}; give --size or --typical", listed(unknown));
  MemoryPlanner planner(differentiator, options);
  const auto limit = static_cast<double>(*request.memory);
  const MemoryPlanner::Outcome outcome = planner.within(limit);
  return {name, outcome.text, planner.describe(outcome, limit),
          static_cast<std::int64_t>(outcome.bytes)};
}

}  // namespace

Gradient differentiate(const Source& source, const Options& options, GradientRequest request) {
  if (source.is_onnx) {
    Program whole = read_program(
        to_text(graph::as_one_kernel(model_with_open_weights(source, options, request.wrt))),
        "<model>");
    if (!options.name.empty()) whole.name = graph::as_identifier(options.name);
    std::ranges::transform(request.wrt, request.wrt.begin(), graph::as_identifier);
    Options renamed = options;
    renamed.typical.clear();
    for (const auto& [size, value] : options.typical) {
      renamed.typical[graph::as_identifier(size)] = value;
    }
    return gradient_of(whole, renamed, request);
  }
  try {
    Program program = read_kernel(source, options);
    if (!options.name.empty()) program.name = graph::as_identifier(options.name);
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
