#include "driver/build/model_build.h"

#include <algorithm>

#include "core/ir/print.h"
#include "driver/build/cache.h"
#include "driver/build/finish.h"
#include "driver/build/model_variant.h"
#include "driver/build/pipeline.h"
#include "driver/build/version.h"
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
    std::optional<CheckFailure> first_failure;
    try {
      for (Failures failures = attempt(); !failures.empty(); failures = attempt()) {
        for (const auto& [variant, kernel, text] : failures) {
          const std::string layer = variants_[variant].layer_of(kernel);
          if (!first_failure) first_failure.emplace(fmt::format("layer {}: {}", layer, text));
          variants_[variant].fall_back(kernel, text);
        }
      }
    } catch (const Error&) {
      // What went wrong with a fallback matters less than what led to it.
      if (first_failure) throw *first_failure;
      throw;
    }
    require_checked(built_, options_);
    return std::move(built_);
  }

 private:
  struct Failure {
    std::size_t variant = 0;
    std::size_t kernel = 0;
    std::string text;
  };
  using Failures = std::vector<Failure>;

  /// Builds with the kernels' schedules as they are now.
  Failures attempt() {
    built_.artifacts = {};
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
    return finish_or_recall();
  }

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
        if (!kernel.fallback) continue;
        const std::size_t place = &kernel - variants_[number].kernels().data();
        artifacts.warnings.push_back(warning_of_fallback(
            "layer " + variants_[number].layer_of(place), *kernel.fallback, kernel.failure));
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

  /// Failures are remembered too, or each build would compile the wrong code again.
  Failures finish_or_recall() {
    Artifacts& artifacts = built_.artifacts;
    const Cache cache("models");
    const Cache failed("failures");
    Record key = toolchain_identity(built_);
    key.insert(key.end(), {source_fingerprint(), content_hash(artifacts.c.source),
                           artifacts.c.header, artifacts.optimised,
                           assignments(built_.model->typical), std::to_string(options_.seed)});
    if (const std::optional<Record> record = cache.load(key)) {
      built_.cached = true;
      artifacts.binary = record->at(0);
      artifacts.check = record->at(1);
      artifacts.unchecked_because = record->at(2);
      artifacts.warnings.insert(artifacts.warnings.end(), record->begin() + 3, record->end());
      return {};
    }
    if (const std::optional<Record> record = failed.load(key)) return failures_in(*record);

    const std::ptrdiff_t earlier = std::ssize(artifacts.warnings);
    Record failures;
    const bool lasts = compile_and_check(built_, [&](const CheckSite& site, std::size_t variant) {
      std::map<std::size_t, std::string> found;
      CheckReport report = variants_[variant].check(site, name_of_variant(built_, variant), found);
      for (const auto& [kernel, text] : found) {
        failures.insert(failures.end(), {std::to_string(variant), std::to_string(kernel), text});
      }
      return report;
    });
    Record record{artifacts.binary, artifacts.check, artifacts.unchecked_because};
    record.insert(record.end(), artifacts.warnings.begin() + earlier, artifacts.warnings.end());
    if (lasts) {
      const auto warning =
          failures.empty() ? cache.store(key, record) : failed.store(key, failures);
      if (warning) artifacts.warnings.push_back(*warning);
    }
    return failures_in(failures);
  }

  static Failures failures_in(const Record& record) {
    Failures failures;
    for (auto field = record.begin(); field != record.end(); field += 3) {
      failures.push_back({std::stoul(field[0]), std::stoul(field[1]), field[2]});
    }
    return failures;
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
  const Optimised optimised = play_and_open(sized_kernel(task), schedule);
  verify({task.kernel, task.fixed, task.typical, optimised}, {{}, task.target, task.target}, seed,
         {});
}

}  // namespace dojo
