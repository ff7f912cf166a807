#include "driver/model_build.h"

#include <algorithm>

#include "driver/cache.h"
#include "driver/finish.h"
#include "driver/model_variant.h"
#include "driver/pipeline.h"
#include "driver/version.h"
#include "ir/print.h"
#include "support/hash.h"
#include "support/text.h"

namespace dojo {
namespace {

class ModelBuilder {
 public:
  ModelBuilder(const Source& source, const Options& options, const std::vector<PlannedModel>& plans)
      : options_(options), plans_(plans) {
    // The bytes of a large model are not worth keeping.
    built_.source = {source.is_onnx ? "" : source.text, source.file, source.path, source.is_onnx};
    built_.program = plans.front().model.interface;
    built_.name = options.name.empty() ? built_.program.name : options.name;
    set_targets(built_, options);
    emit::check_library_name(built_.name);
  }

  Build run(const Recall& recall) {
    variants_ = timed(built_, "schedule", [&] { return scheduled_variants(recall); });
    std::vector<std::vector<Step>> steps;
    const Weights weights = timed(built_, "weights", [&] {
      ConstantPool pool;
      for (ModelVariant& variant : variants_) {
        steps.push_back(variant.prepare_constants(pool));
      }
      return pool.pack();
    });
    built_.artifacts.c = timed(built_, "emit", [&] {
      std::vector<LoweredModel> lowered;
      for (const ModelVariant& variant : variants_) {
        lowered.push_back(variant.lowered(steps[lowered.size()], weights));
      }
      return emit_model_c(lowered, built_.variants, built_.name);
    });
    describe(weights);
    finish_or_recall();
    return std::move(built_);
  }

 private:
  std::vector<ModelVariant> scheduled_variants(const Recall& recall) const {
    std::vector<ModelVariant> variants;
    for (const Options& options : variants_of(options_)) {
      variants.emplace_back(plans_[variants.size()], options, recall);
    }
    return variants;
  }

  void describe(const Weights& weights) {
    Artifacts& artifacts = built_.artifacts;
    for (std::size_t number = 0; number < variants_.size(); ++number) {
      for (const ModelVariant::Kernel& kernel : variants_[number].kernels()) {
        artifacts.optimised += '\n' + text_of_variant(kernel.optimised.program, built_, number);
        built_.origin = std::max(built_.origin, kernel.origin);
      }
    }
    if (!built_.source.is_onnx)
      artifacts.moves = lines_of(variants_.front().kernels().front().optimised.schedule);
    const std::size_t picked = picked_variant(built_.variants);
    built_.model = ModelParts{weights.bytes, options_.embed_weights, plans_[picked].model.steps,
                              plans_[picked].typical};
    for (const ModelVariant::Kernel& kernel : variants_[picked].kernels()) {
      if (const auto warning = warning_of_one_thread(kernel.optimised.program, built_.target)) {
        const std::string layer = variants_[picked].layer_of(built_.model->kernels.size());
        artifacts.warnings.push_back(fmt::format("layer {}: {}", layer, *warning));
      }
      built_.model->kernels.push_back(kernel.task.kernel);
    }
  }

  void finish_or_recall() {
    Artifacts& artifacts = built_.artifacts;
    const Cache cache("models");
    Record key = toolchain_identity(built_);
    key.insert(key.end(), {source_fingerprint(), content_hash(artifacts.c.source),
                           artifacts.c.header, artifacts.optimised,
                           assignments(built_.model->typical), std::to_string(options_.seed)});
    if (const std::optional<Record> record = cache.load(key)) {
      built_.cached = true;
      artifacts.binary = record->at(0);
      artifacts.check = record->at(1);
      artifacts.warnings.insert(artifacts.warnings.end(), record->begin() + 2, record->end());
      return;
    }
    const std::ptrdiff_t earlier = std::ssize(artifacts.warnings);
    const auto check = [&](const Loaded& code, std::size_t variant) {
      return variants_[variant].check(code, name_of_variant(built_, variant));
    };
    if (!compile_and_check(built_, check)) return;
    Record record{artifacts.binary, artifacts.check};
    record.insert(record.end(), artifacts.warnings.begin() + earlier, artifacts.warnings.end());
    if (const auto warning = cache.store(key, record)) artifacts.warnings.push_back(*warning);
  }

  const Options& options_;
  const std::vector<PlannedModel>& plans_;
  Build built_;
  std::vector<ModelVariant> variants_;
};

}  // namespace

Build build_model(const Source& source, const Options& options,
                  const std::vector<PlannedModel>& plans, const Recall& recall) {
  bool has_tuned_kernels = false;
  const auto noting = [&](const Task& task) {
    std::optional<Recalled> known = recall(task);
    has_tuned_kernels = has_tuned_kernels || (known && known->origin != Origin::Given);
    return known;
  };
  try {
    return ModelBuilder(source, options, plans).run(noting);
  } catch (const Error& error) {
    if (!has_tuned_kernels) throw;
    const auto nothing = [](const Task&) { return std::nullopt; };
    Build built = ModelBuilder(source, options, plans).run(nothing);
    built.artifacts.warnings.push_back(fmt::format(
        "{} is built with the expert's schedules, because a tuned one failed (tune it again): {}",
        built.name, error.what()));
    return built;
  }
}

Build build_model(const Source& source, const Options& options, const PlannedModel& planned) {
  Store store;
  Build built = build_model(source, options, {planned}, recall_from(store));
  std::ranges::copy(store.take_warnings(), std::back_inserter(built.artifacts.warnings));
  return built;
}

Task task_of(const PlannedModel& planned, std::size_t kernel, const Options& options) {
  const Step& first = *std::ranges::find(planned.model.steps, kernel, &Step::kernel);
  return task_for(planned.model.kernels[kernel], {}, typical_sizes_of(first, planned), options);
}

void check_alone(const Task& task, const Schedule& schedule, std::uint64_t seed) {
  const Program kernel = sized_kernel(task);
  const Library library = compile_program(play_and_open(kernel, schedule).program, task.target);
  check_library(kernel, library, check_options_for(schedule, task.typical, seed));
}

}  // namespace dojo
