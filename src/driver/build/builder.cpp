#include "driver/build/builder.h"

#include <algorithm>

#include "backend/emit/names.h"
#include "backend/lower/lower.h"
#include "backend/run/check/failure.h"
#include "driver/build/cache.h"
#include "driver/build/description.h"
#include "driver/build/pipeline.h"
#include "driver/build/scheduled_plan.h"
#include "driver/build/whole_check.h"
#include "frontend/notation/schedule_file.h"
#include "support/hash.h"
#include "support/text.h"
#include "support/version.h"

namespace dojo {
namespace {

/// Any status but that the file has gone, as it may from a cache that another process prunes.
void check_loader(const SharedObject& object, const std::string& name,
                  const std::filesystem::path& weights) {
  constexpr int kUnreadable = 4;
  int (*load)(const char*, void**) = nullptr;
  void (*release)(void*) = nullptr;
  object.find(name + "_load", load);
  object.find(name + "_free", release);
  void* handle = nullptr;
  const int code = load(weights.c_str(), &handle);
  release(handle);
  if (code != 0 && code != kUnreadable)
    check::reject("{}_load() refuses the library's own weights, with code {}", name, code);
}

/// Three things are cached apart, so that each change costs only its own part: a summary of the
/// plan, by the source; the library, by the plan's structure and the schedules; and the packed
/// weights, by the source and the library's layout.
class Builder {
 public:
  Builder(const Source& source, const BuildOptions& options) : source_(source), options_(options) {
    // The bytes of a large model are not worth keeping.
    built_.source = {source.is_notation() ? source.text : "", source.file, source.path,
                     source.format};
    built_.variants = options.targets.variants;
    built_.target = options.targets.picked();
    if (built_.variants.size() > 1) built_.target.name = options.targets.list;
    timed(built_, "read", [&] { read(); });
  }

  Build run(const ScheduleLookup& lookup) {
    jobs_ = jobs_of(summary_, plan_ ? plan_->open_kernel : std::nullopt, options_);
    timed(built_, "store", [&] {
      for (KernelJob& job : jobs_) {
        job.known = lookup(job.task);
        if (job.known) built_.origin = std::max(built_.origin, job.known->origin);
      }
    });
    if (built_.origin == Origin::Expert || built_.origin == Origin::Given) return finish();
    try {
      return finish();
    } catch (const std::exception& error) {
      return finish_without_tuning(error.what());
    }
  }

 private:
  void read() {
    const bool has_steps = is_model(source_, options_);
    if (has_steps) built_.source_hash = source_hash(source_, options_);
    Record key{source_fingerprint(), built_.source_hash};
    for (const Target& target : built_.variants) {
      key.push_back(target_identity(target));
    }
    const Cache cache("plans");
    if (const std::optional<Record> record = has_steps ? cache.load(key) : std::nullopt) {
      summary_ = summary_from(*record);
    } else {
      summary_ = plan().summary;
      // Planning a kernel is only reading it. The library's own entry warns if this fails.
      if (!summary_.is_one_kernel) static_cast<void>(cache.store(key, to_record(summary_)));
    }

    built_.name = options_.name.empty() ? summary_.name : options_.name;
    built_.has_schedule = summary_.is_one_kernel;
    built_.entries = summary_.variants[picked_variant(built_.variants)];
    built_ = with_entry(std::move(built_), summary_.chosen);
    const bool has_handle = summary_.form == Form::Handle;
    if (options_.embed_weights && !has_handle)
      fail("{} has no weights to embed; give some with --const", summary_.name);
    if (has_steps)
      built_.model =
          ModelParts{.embeds = options_.embed_weights || !has_handle, .has_handle = has_handle};
    emit::check_library_name(built_.name);
  }

  /// A build that finds all it needs in the cache makes none.
  const SourcePlan& plan() {
    if (plan_) return *plan_;
    plan_ = plan_source(source_, options_);
    if (!summary_.structure.empty() && summary_.structure != plan_->summary.structure)
      fail("{} changed while it was being built", source_.file);
    // The summary's kernels were only read back.
    for (KernelJob& job : jobs_) {
      job.task.kernel = plan_->variants[job.variant][job.entry].kernels[job.number];
    }
    return *plan_;
  }

  Build finish_without_tuning(const std::string& failure) {
    for (KernelJob& job : jobs_) {
      job.known.reset();
      job.fallback.reset();
      job.failure.clear();
    }
    built_.origin = Origin::Expert;
    Build built = finish();
    built.artifacts.warnings.push_back(fmt::format(
        "{} is built with the expert's {} failed (tune it again): {}", built.name,
        built.has_schedule ? "schedule, because the tuned one" : "schedules, because a tuned one",
        failure));
    return built;
  }

  Build finish() {
    const Cache cache("libraries");
    library_key_ = library_key();
    const std::optional<Record> record =
        timed(built_, "cache", [&] { return cache.load(library_key_); });
    built_.cached = record.has_value();
    if (record) {
      restore(*record);
    } else if (make_library()) {
      if (const auto warning = cache.store(library_key_, library_record()))
        notes_.push_back(*warning);
    }
    std::vector<std::string>& warnings = built_.artifacts.warnings;
    for (const std::string& note : std::exchange(notes_, {})) {
      if (std::ranges::count(warnings, note) == 0) warnings.push_back(note);
    }
    require_checked(built_, options_);
    return std::move(built_);
  }

  Record library_key() const {
    Record key = toolchain_identity(built_);
    key.insert(
        key.end(),
        {source_fingerprint(), summary_.structure, built_.name, std::to_string(options_.seed),
         built_.model && built_.model->embeds ? "embeds " + built_.source_hash : ""});
    key.push_back(content_hash(encode_record({options_.extra_header, options_.extra_source})));
    // How far rounding moves the outputs is kept with the library, and depends on the weights.
    if (options_.precision == Precision::Bf16) key.push_back(built_.source_hash);
    for (const KernelJob& job : jobs_) {
      key.push_back(job.known ? to_schedule_text(job.known->schedule) : "");
    }
    return key;
  }

  Record weights_key() const { return {encode_record(library_key_), built_.source_hash}; }

  Record library_record() const {
    const Artifacts& artifacts = built_.artifacts;
    const WeightsLayout layout = built_.model ? built_.model->layout : WeightsLayout{};
    Record record{artifacts.c.header,
                  artifacts.c.source,
                  artifacts.binary,
                  artifacts.optimised,
                  encode_record(artifacts.moves),
                  artifacts.check,
                  artifacts.unchecked_because,
                  encode_record(artifacts.warnings),
                  std::to_string(layout.bytes),
                  std::to_string(layout.hash)};
    for (const KernelJob& job : jobs_) {
      record.push_back(encode_record(lines_of(job.optimised.schedule)));
    }
    return record;
  }

  /// The key holds the fingerprint, so a record found under it came from this same
  /// library_record().
  void restore(const Record& record) {
    built_.artifacts = {.c = {record[0], record[1]},
                        .binary = record[2],
                        .optimised = record[3],
                        .moves = RecordReader(record[4]).rest(),
                        .check = record[5],
                        .unchecked_because = record[6],
                        .warnings = RecordReader(record[7]).rest()};
    if (!built_.model) return;
    ModelParts& model = *built_.model;
    model.layout = {std::stoll(record[8]), std::stoull(record[9])};
    timed(built_, "weights", [&] {
      if (const auto file = cached_weights(weights_key(), model.layout)) {
        model.weights = file->bytes;
        return;
      }
      plan();
      auto moves = record.begin() + 10;
      for (KernelJob& job : jobs_) {
        job.optimised =
            play_and_open(job.task.kernel, schedule_from(RecordReader(*moves++).rest()));
      }
      WeightsPacker packer;
      stage_plans(plan(), jobs_, packer);
      if (packer.layout().hash != model.layout.hash)
        internal_error("the weights of one library have two layouts");
      model.weights = pack_weights(packer, weights_key(), notes_).bytes;
    });
  }

  /// Returns whether the outcome will last.
  bool make_library() {
    plan();
    const bool replays =
        std::ranges::all_of(jobs_, [](const KernelJob& job) { return job.known.has_value(); });
    timed(built_, replays ? "replay" : "expert", [&] {
      for (KernelJob& job : jobs_) {
        job.optimised = job.known ? play_and_open(sized_kernel(job.task), job.known->schedule)
                                  : cached_expert(job.task);
      }
    });
    bool lasts = attempt();
    while (!failed_.empty()) {
      const std::vector<KernelJob*> failed = std::exchange(failed_, {});
      for (KernelJob* job : failed) {
        if (!fall_back(*job))
          throw CheckFailure(built_.model
                                 ? fmt::format("{}: {}", layer_of(*job, summary_), job->failure)
                                 : job->failure);
      }
      try {
        lasts = attempt();
      } catch (const Error&) {
        // What went wrong with a fallback matters less than what led to it.
        failed_ = failed;
      }
    }
    return lasts;
  }

  /// Builds with the kernels' schedules as they are now.
  bool attempt() {
    built_.artifacts = {};
    failed_.clear();
    built_.artifacts.c = built_.model ? emit_steps() : emit_kernel();
    built_.artifacts.c.source += description_in_c(built_);
    add_extra_c(built_.artifacts.c);
    describe_schedules();
    return compile_and_check(built_, [&](const CheckSite& site, std::size_t variant) {
      return check_variant(site, variant);
    });
  }

  void add_extra_c(CSource& c) const {
    c.header += options_.extra_header;
    if (options_.extra_source.empty()) return;
    c.source += fmt::format("\n#ifndef DOJO_PART\n{}#endif\n", options_.extra_source);
  }

  CSource emit_kernel() {
    std::vector<code::Function> functions;
    timed(built_, "lower", [&] {
      for (const KernelJob& job : jobs_) {
        functions.push_back(lower(job.optimised.program, job.task.target));
      }
    });
    return timed(built_, "emit", [&] { return emit_c(functions, built_.variants, built_.name); });
  }

  CSource emit_steps() {
    ModelParts& model = *built_.model;
    WeightsPacker packer;
    const std::vector<std::vector<ExecutionPlan>> staged = stage_plans(plan(), jobs_, packer);
    model.layout = packer.layout();
    weights_ =
        timed(built_, "weights", [&] { return pack_weights(packer, weights_key(), notes_); });
    model.weights = weights_.bytes;

    LoweredModel lowered{.layout = model.layout, .has_handle = model.has_handle};
    if (model.embeds) lowered.embedded = model.weights;
    const WeightPlaces places{packer.offsets(), model.layout.bytes, !model.has_handle};
    timed(built_, "lower", [&] {
      for (std::size_t entry = 0; entry < built_.entries.size(); ++entry) {
        lowered.entries.push_back({exports_of(built_, entry)});
        for (std::size_t variant = 0; variant < staged.size(); ++variant) {
          lowered.entries.back().variants.push_back(
              lower_steps(staged[variant][entry], places, built_.variants[variant]));
        }
      }
    });
    return timed(built_, "emit",
                 [&] { return emit_model_c(lowered, built_.variants, built_.name); });
  }

  void describe_schedules() {
    Artifacts& artifacts = built_.artifacts;
    if (built_.has_schedule) artifacts.moves = lines_of(jobs_.front().optimised.schedule);
    for (const KernelJob& job : jobs_) {
      if (built_.model || !artifacts.optimised.empty()) artifacts.optimised += '\n';
      artifacts.optimised += text_of_variant(job.optimised.program, built_, job.variant);
      const std::string subject = built_.model ? layer_of(job, summary_) : built_.name;
      if (job.fallback)
        artifacts.warnings.push_back(warning_of_fallback(subject, *job.fallback, job.failure));
      if (const auto warning = warning_of_one_thread(job.optimised.program, job.task.target)) {
        artifacts.warnings.push_back(built_.model ? fmt::format("{}: {}", subject, *warning)
                                                  : *warning);
      }
    }
  }

  CheckReport check_variant(const CheckSite& site, std::size_t variant) {
    std::vector<KernelJob*> own;
    for (KernelJob& job : jobs_) {
      if (job.variant == variant) own.push_back(&job);
    }
    CheckReport report = check_kernels(built_, summary_, own, site, options_.seed, failed_);
    // The library's exports reach only the target that it picks.
    if (!site.code || !failed_.empty() || variant != picked_variant(built_.variants)) return report;
    if (options_.precision == Precision::Bf16) report_rounding(site);
    if (!built_.model || plan().unoptimised.empty()) return report;
    for (std::size_t entry = 0; entry < built_.entries.size(); ++entry) {
      report.add(check_whole(plan().unoptimised[entry], built_.entries[entry],
                             {site.worker, export_of(site, entry), weights_}, options_.seed));
    }
    if (site.code->executor.is_this_process() && built_.model->has_handle)
      check_loader(SharedObject(site.code->file), built_.name, weights_.path);
    return report;
  }

  worker::Export export_of(const CheckSite& site, std::size_t entry) const {
    return {site.code.value(), exports_of(built_, entry), built_.entries[entry].interface};
  }

  void report_rounding(const CheckSite& site) {
    if (plan().unrounded.empty()) {
      built_.artifacts.warnings.push_back(
          fmt::format("{}: nothing is rounded to bf16, since no product would gain on this target",
                      built_.name));
    }
    for (const auto& [entry, unrounded] : plan().unrounded) {
      const worker::Export exported = export_of(site, entry);
      const std::string moved = describe_rounding(unrounded, built_.entries[entry],
                                                  {site.worker, exported, weights_}, options_.seed);
      built_.artifacts.warnings.push_back(exported.name + ": " + moved);
    }
  }

  const Source& source_;
  const BuildOptions& options_;
  Build built_;
  PlanSummary summary_;
  std::optional<SourcePlan> plan_;
  std::vector<KernelJob> jobs_;
  std::vector<KernelJob*> failed_;
  Record library_key_;
  WeightsFile weights_;
  /// Warnings about this build alone, which are not cached with the library.
  std::vector<std::string> notes_;
};

}  // namespace

Build run_builder(const Source& source, const BuildOptions& options, const ScheduleLookup& lookup) {
  return Builder(source, options).run(lookup);
}

}  // namespace dojo
