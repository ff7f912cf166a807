#include "driver/build/model_variant.h"

#include <algorithm>

#include "backend/lower/lower.h"
#include "core/ir/traverse.h"
#include "driver/build/model_build.h"
#include "driver/build/pipeline.h"
#include "support/hash.h"
#include "support/text.h"

namespace dojo {
namespace {

/// Lowering the interface serves only to lower its requirements.
Program sizes_and_requirements(Program interface) {
  std::erase_if(interface.parameters,
                [](const Parameter& parameter) { return parameter.role != Role::Size; });
  return interface;
}

}  // namespace

Place ConstantPool::place_for(const Array& constant) {
  const std::string hash =
      content_hash({reinterpret_cast<const char*>(constant.data()), constant.bytes()});
  const auto [entry, is_new] = numbers_.emplace(hash, constants_.size());
  if (is_new) constants_.push_back(constant);
  return {Place::Kind::Constant, entry->second};
}

ModelVariant::ModelVariant(const PlannedModel& planned, const Options& options,
                           const Recall& recall)
    : model_(planned.model), options_(options) {
  for (std::size_t number = 0; number < model_.kernels.size(); ++number) {
    const Task task = task_of(planned, number, options);
    const std::optional<Recalled> known = recall(task);
    const Optimised optimised =
        known ? play_and_open(task.kernel, known->schedule) : cached_expert(task);
    kernels_.push_back(
        {task, optimised, known ? known->origin : Origin::Expert, stages_of(optimised.program)});
  }
}

std::string ModelVariant::layer_of(std::size_t kernel) const {
  return in_quotes(std::ranges::find(model_.steps, kernel, &Step::kernel)->layer);
}

std::vector<Step> ModelVariant::prepare_constants(ConstantPool& pool) {
  compile_preparers();
  std::vector<Step> steps;
  for (const Step& step : model_.steps) {
    steps.push_back(with_constants_prepared(step, pool));
  }
  return steps;
}

LoweredModel ModelVariant::lowered(std::vector<Step> steps, const Weights& weights) const {
  const Target target = target_for(options_);
  LoweredModel lowered{.interface = lower(sizes_and_requirements(model_.interface), target),
                       .steps = std::move(steps),
                       .slots = model_.slots,
                       .weights = weights,
                       .embeds = options_.embed_weights};
  lowered.interface.program = model_.interface;
  for (const Kernel& kernel : kernels_) {
    lowered.kernels.push_back(lower(kernel.stages.run, target));
  }
  return lowered;
}

CheckReport ModelVariant::check(const CheckSite& site, const std::string& name,
                                std::map<std::size_t, std::string>& failures) const {
  CheckReport total;
  for (std::size_t number = 0; number < kernels_.size(); ++number) {
    const Kernel& kernel = kernels_[number];
    const auto load = [&](const Loaded& code) {
      Library library(code, inner_kernel_name(name, number), kernel.task.kernel);
      if (kernel.preparer) library.prepare_with(*kernel.preparer);
      return library;
    };
    const ScheduledKernel scheduled{kernel.task.kernel, {}, kernel.task.typical, kernel.optimised};
    try {
      total.add(verify(scheduled, site, options_.seed, load),
                fmt::format("layer {}: ", layer_of(number)));
    } catch (const CheckFailure& failure) {
      failures[number] = failure.what();
    } catch (const Error& error) {
      fail("layer {}: {}", layer_of(number), error.what());
    }
  }
  return total;
}

void ModelVariant::fall_back(std::size_t number, const std::string& failure) {
  Kernel& kernel = kernels_[number];
  if (!kernel.fallback) kernel.failure = failure;
  if (kernel.origin != Origin::Expert || kernel.fallback == Fallback::PlainLoops) {
    throw CheckFailure(fmt::format("layer {}: {}", layer_of(number), kernel.failure));
  }
  kernel.fallback = kernel.fallback ? Fallback::PlainLoops : Fallback::SimpleNests;
  const Task& task = kernel.task;
  kernel.optimised = play_fallback(*kernel.fallback, task.kernel, task.target, task.typical);
  kernel.stages = stages_of(kernel.optimised.program);
  kernel.preparer.reset();
}

/// One compilation serves all the kernels.
void ModelVariant::compile_preparers() {
  const Target target = build_time_target();
  std::vector<NamedFunction> functions;
  for (std::size_t number = 0; number < kernels_.size(); ++number) {
    const Stages& stages = kernels_[number].stages;
    if (stages.prepared.empty()) continue;
    functions.push_back({inner_kernel_name("prepare", number), lower(stages.prepare, target)});
  }
  if (functions.empty()) return;
  const Binary binary =
      compile_c(find_compiler(), emit_kernels_c(functions, target, "prepare"), "prepare", target);
  const SharedObject object = SharedObject::from_binary(binary.bytes);
  for (std::size_t number = 0; number < kernels_.size(); ++number) {
    Kernel& kernel = kernels_[number];
    if (kernel.stages.prepared.empty()) continue;
    kernel.preparer.emplace(object, inner_kernel_name("prepare", number), kernel.stages.prepare);
  }
}

/// Constants that the kernel reads only at build time are left out of the weights.
Step ModelVariant::with_constants_prepared(Step step, ConstantPool& pool) const {
  const Kernel& kernel = kernels_[step.kernel];
  const Names read_later = buffers_mentioned(kernel.stages.run.body);
  const Names baked_from = buffers_read(kernel.stages.prepare.body);
  std::vector<void*> sources;
  auto place = step.arrays.begin();
  for (const Parameter& parameter : kernel.task.kernel.parameters) {
    if (parameter.role == Role::Size) continue;
    if (parameter.is_constant) {
      const Array& constant = model_.constants[place->number];
      sources.push_back(constant.data());
      const bool is_needed =
          read_later.contains(parameter.buffer.name) || parameter.buffer.shape.empty();
      *place = is_needed ? pool.place_for(constant) : Place{};
      // What is also baked is left only for a fallback, such as Winograd's.
      if (is_needed && baked_from.contains(parameter.buffer.name)) pool.mark_seldom_read(*place);
    }
    ++place;
  }
  if (!kernel.preparer) return step;
  for (const Array& prepared : run_preparer(*kernel.preparer, sources)) {
    step.arrays.push_back(pool.place_for(prepared));
  }
  return step;
}

}  // namespace dojo
