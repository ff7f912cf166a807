#include "driver/model_build.h"

#include <algorithm>

#include "driver/cache.h"
#include "driver/finish.h"
#include "driver/pipeline.h"
#include "driver/version.h"
#include "emit/model.h"
#include "expert/expert.h"
#include "ir/print.h"
#include "ir/traverse.h"
#include "lower/lower.h"
#include "moves/schedule_file.h"
#include "run/staged.h"
#include "support/hash.h"
#include "support/text.h"

namespace dojo {
namespace {

/// One of the model's kernels on its way.
struct ScheduledKernel {
  Task task;
  Optimised optimised;
  Stages stages;
  /// Does its constant work, on this machine.
  std::optional<Library> preparer;
};

const Step& first_step_of(const Model& model, std::size_t kernel) {
  return *std::ranges::find(model.steps, kernel, &Step::kernel);
}

Optimised expert_or_recalled(const Task& task) {
  const Cache cache("schedules");
  const Record key{source_fingerprint(), to_text(task.kernel), assignments(task.typical),
                   target_identity(task.target)};
  if (const auto moves = cache.load(key)) return play_and_open(task.kernel, schedule_from(*moves));
  const Plan plan = play_expert(task.kernel, task.target, task.typical);
  // The library's own entry warns if the cache cannot be written.
  static_cast<void>(cache.store(key, lines_of(plan.schedule)));
  return {plan.program, plan.schedule};
}

class ModelBuilder {
 public:
  ModelBuilder(const Source& source, const Options& options, const PlannedModel& planned)
      : options_(options), planned_(planned), model_(planned.model) {
    // The bytes of a large model are not worth keeping.
    built_.source = {source.is_onnx ? "" : source.text, source.file, source.path, source.is_onnx};
    built_.program = model_.interface;
    built_.name = options.name.empty() ? model_.interface.name : options.name;
    built_.target = target_for(options);
    emit::check_library_name(built_.name);
  }

  Build run(const Source* given, bool uses_store) {
    kernels_ = timed(built_, "schedule", [&] { return scheduled_kernels(given, uses_store); });
    if (!built_.source.is_onnx)
      built_.artifacts.moves = lines_of(kernels_.front().optimised.schedule);
    LoweredModel lowered = timed(built_, "weights", [&] { return with_weights_prepared(); });
    built_.artifacts.c = timed(built_, "emit", [&] {
      for (const ScheduledKernel& kernel : kernels_) {
        lowered.kernels.push_back(lower(kernel.stages.run, built_.target));
      }
      return emit_model_c(lowered, built_.target, built_.name);
    });
    built_.model =
        ModelParts{lowered.weights.bytes, lowered.embeds, model_.steps, planned_.typical};
    for (const ScheduledKernel& kernel : kernels_) {
      if (const auto warning = warning_of_one_thread(kernel.optimised.program, built_.target)) {
        built_.artifacts.warnings.push_back(fmt::format(
            "layer {}: {}", in_quotes(first_step_of(model_, built_.model->kernels.size()).layer),
            *warning));
      }
      built_.model->kernels.push_back(kernel.task.kernel);
      built_.artifacts.optimised += '\n' + to_text(kernel.optimised.program);
    }
    finish_or_recall();
    return std::move(built_);
  }

  bool has_tuned_kernels() const { return built_.origin == Origin::Store; }

 private:
  std::vector<ScheduledKernel> scheduled_kernels(const Source* given, bool uses_store) {
    std::vector<ScheduledKernel> kernels;
    Store store;
    for (std::size_t number = 0; number < model_.kernels.size(); ++number) {
      const Task task = task_of(planned_, number, options_);
      std::optional<Schedule> schedule;
      if (given) {
        schedule = play_schedule_text(task.kernel, given->text, given->file).schedule;
        built_.origin = Origin::Given;
        built_.given_schedule = given->path;
      } else if (const auto best = uses_store && store.exists() ? store.best(task) : std::nullopt) {
        schedule = best->schedule;
        built_.origin = Origin::Store;
      }
      const Optimised optimised =
          schedule ? play_and_open(task.kernel, *schedule) : expert_or_recalled(task);
      kernels.push_back({task, optimised, stages_of(optimised.program)});
    }
    built_.artifacts.warnings = store.take_warnings();
    return kernels;
  }

  /// One compilation serves all the kernels.
  void compile_preparers() {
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
      ScheduledKernel& kernel = kernels_[number];
      if (kernel.stages.prepared.empty()) continue;
      kernel.preparer.emplace(object, inner_kernel_name("prepare", number), kernel.stages.prepare);
    }
  }

  LoweredModel with_weights_prepared() {
    compile_preparers();
    LoweredModel lowered{.interface = lower(sizes_and_requirements(), built_.target),
                         .slots = model_.slots,
                         .embeds = options_.embed_weights};
    lowered.interface.program = model_.interface;
    for (const Step& step : model_.steps) {
      lowered.steps.push_back(with_constants_prepared(step));
    }
    lowered.weights = pack_weights(constants_, seldom_read_);
    constants_.clear();
    return lowered;
  }

  /// Lowering the interface serves only to lower its requirements.
  Program sizes_and_requirements() const {
    Program program = model_.interface;
    std::erase_if(program.parameters,
                  [](const Parameter& parameter) { return parameter.role != Role::Size; });
    return program;
  }

  /// Constants that the kernel reads only at build time are left out of the weights.
  Step with_constants_prepared(Step step) {
    const ScheduledKernel& kernel = kernels_[step.kernel];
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
        *place = is_needed ? place_for(constant) : Place{};
        // What is also baked is left only for a fallback, such as Winograd's.
        if (is_needed && baked_from.contains(parameter.buffer.name))
          seldom_read_.insert(place->number);
      }
      ++place;
    }
    if (!kernel.preparer) return step;
    for (const Array& prepared : run_preparer(*kernel.preparer, sources)) {
      step.arrays.push_back(place_for(prepared));
    }
    return step;
  }

  /// Equal contents are stored once.
  Place place_for(const Array& constant) {
    const std::string hash =
        content_hash({reinterpret_cast<const char*>(constant.data()), constant.bytes()});
    const auto [entry, is_new] = stored_.emplace(hash, constants_.size());
    if (is_new) constants_.push_back(constant);
    return {Place::Kind::Constant, entry->second};
  }

  void finish_or_recall() {
    Artifacts& artifacts = built_.artifacts;
    const Cache cache("models");
    Record key = toolchain_identity(built_.target);
    key.insert(key.end(),
               {source_fingerprint(), content_hash(artifacts.c.source), artifacts.c.header,
                artifacts.optimised, assignments(planned_.typical), std::to_string(options_.seed)});
    if (const std::optional<Record> record = cache.load(key)) {
      built_.cached = true;
      artifacts.binary = record->at(0);
      artifacts.check = record->at(1);
      artifacts.warnings.insert(artifacts.warnings.end(), record->begin() + 2, record->end());
      return;
    }
    const std::ptrdiff_t earlier = std::ssize(artifacts.warnings);
    if (!compile_and_check(built_, [&](const Loaded& code) { return check_kernels(code); })) return;
    Record record{artifacts.binary, artifacts.check};
    record.insert(record.end(), artifacts.warnings.begin() + earlier, artifacts.warnings.end());
    if (const auto warning = cache.store(key, record)) artifacts.warnings.push_back(*warning);
  }

  CheckReport check_kernels(const Loaded& code) const {
    CheckReport total;
    for (std::size_t number = 0; number < kernels_.size(); ++number) {
      const CheckReport report = check_kernel(code, number);
      total.calls += report.calls;
      total.elements += report.elements;
      total.compared += report.compared;
      for (const std::string& caveat : report.caveats) {
        total.caveats.push_back(
            fmt::format("layer {}: {}", in_quotes(first_step_of(model_, number).layer), caveat));
      }
    }
    return total;
  }

  CheckReport check_kernel(const Loaded& code, std::size_t number) const {
    const ScheduledKernel& kernel = kernels_[number];
    Library library(code, inner_kernel_name(built_.name, number), kernel.task.kernel);
    if (kernel.preparer) library.prepare_with(*kernel.preparer);
    try {
      return check_library(
          kernel.task.kernel, library,
          check_options_for(kernel.optimised.schedule, kernel.task.typical, options_.seed));
    } catch (const Error& error) {
      fail("layer {}: {}", in_quotes(first_step_of(model_, number).layer), error.what());
    }
  }

  const Options& options_;
  const PlannedModel& planned_;
  const Model& model_;
  Build built_;
  std::vector<ScheduledKernel> kernels_;
  std::vector<Array> constants_;
  std::set<std::size_t> seldom_read_;
  std::map<std::string, std::size_t> stored_;
};

}  // namespace

Build build_model(const Source& source, const Options& options, const PlannedModel& planned,
                  const Source* schedule) {
  if (schedule && source.is_onnx) fail("a schedule is for one kernel, and a model has many");
  ModelBuilder builder(source, options, planned);
  try {
    return builder.run(schedule, /*uses_store=*/true);
  } catch (const Error& error) {
    if (!builder.has_tuned_kernels()) throw;
    Build built = ModelBuilder(source, options, planned).run(nullptr, /*uses_store=*/false);
    built.artifacts.warnings.push_back(fmt::format(
        "{} is built with the expert's schedules, because a tuned one failed (tune it again): {}",
        built.name, error.what()));
    return built;
  }
}

Task task_of(const PlannedModel& planned, std::size_t kernel, const Options& options) {
  return task_for(planned.model.kernels[kernel], {},
                  typical_sizes_of(first_step_of(planned.model, kernel), planned), options);
}

void check_alone(const Task& task, const Schedule& schedule, std::uint64_t seed) {
  const Library library =
      compile_program(play_and_open(task.kernel, schedule).program, task.target);
  check_library(task.kernel, library, check_options_for(schedule, task.typical, seed));
}

}  // namespace dojo
