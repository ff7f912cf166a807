#include "driver/bundle/deploy.h"

#include <algorithm>

#include "core/target/cpuinfo.h"
#include "core/target/host.h"
#include "driver/build/library_files.h"
#include "driver/build/pipeline.h"
#include "driver/bundle/pack.h"
#include "driver/bundle/record.h"
#include "driver/tune/tune.h"
#include "driver/tune/workload.h"
#include "frontend/notation/read.h"
#include "support/staged_directory.h"
#include "support/text.h"

namespace dojo::bundle {
namespace {

namespace fs = std::filesystem;

ProcessorFacts facts_in(const std::string& path) {
  constexpr std::size_t kLargestCpuinfo = std::size_t{16} << 20U;
  const std::optional<ProcessorFacts> facts = read_cpuinfo(read_file(path, kLargestCpuinfo));
  if (!facts) fail("{} is not a copy of /proc/cpuinfo: no line of it describes a processor", path);
  return *facts;
}

std::string reason_for_host() {
  const Target host = target_named("host");
  std::string needs = requirements_of(host.instructions);
  for (const Extension extension : host.extensions) {
    needs += fmt::format(", {}", facts_of(extension).title);
  }
  std::error_code absent;
  return fmt::format("{}, and caches of {}, {} and {} KiB{}",
                     needs.empty()
                         ? "it has no vector instructions that Dojo knows"
                         : fmt::format("the widest instructions that it has are {}", needs),
                     host.l1_bytes >> 10, host.l2_bytes >> 10, host.l3_bytes >> 10,
                     fs::exists("/proc/driver/nvidia/version", absent)
                         ? "; its GPU is used only with --target cuda, whose calls differ"
                         : "");
}

/// Fills in the deployment's account of the machine, and returns the options for it.
BuildOptions choose_machine(const DeployRequest& request, Deployment& deployment) {
  Options options = request.options;
  if (!options.target.empty()) {
    deployment.reason = "--target asks for it";
  } else if (request.cpuinfo.empty()) {
    options.target = "host";
    deployment.reason = reason_for_host();
  } else {
    const ProcessorFacts facts = facts_in(request.cpuinfo);
    options.target = name_of(facts.instructions);
    if (options.threads == 0) options.threads = facts.threads;
    deployment.reason = facts.reason;
    deployment.processor = facts.model;
  }
  BuildOptions machine = build_options(options);
  const Target target = machine.targets.picked();
  deployment.target = name_of(target.instructions);
  if (options.target != "host") deployment.target = name_with_extensions(target);
  if (machine.targets.variants.size() > 1) deployment.target = options.target;
  deployment.threads = target.threads;
  if (!deployment.processor.empty()) return machine;
  const Executor executor = executor_of(target);
  if (!executor.can_run() && !request.is_dry_run)
    fail("cannot check a deployment for {}: {}", target.name, executor.obstacle);
  deployment.processor = executor.processor.empty() ? processor_model() : executor.processor;
  return machine;
}

void write_tree(const oci::Files& files, const fs::path& directory) {
  for (const auto& [path, content] : files) {
    make_directories((directory / path).parent_path());
    write_file(directory / path, content);
  }
}

/// Takes one library from the bundle to a build that has passed its test vectors.
class Specialiser {
 public:
  Specialiser(const PackedLibrary& library, const BuildOptions& machine,
              const DeployRequest& request, Deployment& deployment)
      : library_(library),
        request_(request),
        deployment_(deployment),
        source_(library.source),
        packed_{source_options(library.options), machine.targets,  library.name, machine.seed,
                library.options.embed_weights,   machine.unchecked},
        result_{library.name} {
    if (!library.data.empty()) {
      write_tree(library.data, folder_.path());
      source_.path = folder_.path() / library.name;
    }
    for (const auto& [name, array] : library.constants) {
      packed_.constants.emplace(name, Tensor(array.type(), array.data(), array.shape()));
    }
    packed_.precision = Precision::Exact;
    if (library.checkpoint) take_checkpoint(*library.checkpoint, machine);
    options_ = packed_;
    for (const auto& [name, value] : sizes_among(machine.sizes, library.open_sizes)) {
      options_.sizes[name] = value;
      options_.typical.erase(name);
    }
    for (const auto& [name, value] : sizes_among(machine.typical, library.open_sizes)) {
      options_.typical[name] = value;
    }
  }

  void plan() {
    for (const Task& task : tasks_of(source_, options_)) {
      pick(task);
    }
    deployment_.libraries.push_back(result_);
  }

  Build specialise(double budget) {
    if (budget > 0) search(budget);
    Build built =
        build(source_, options_, ScheduleLookup([this](const Task& task) { return pick(task); }));
    if (built.origin == Origin::Expert) disown_replays();
    note(built.artifacts.warnings);
    note(store_.take_warnings());
    result_.check = built.artifacts.check;
    result_.moves = built.artifacts.moves;
    if (!library_.checkpoint) check_vectors(built);
    deployment_.libraries.push_back(result_);
    return built;
  }

 private:
  void take_checkpoint(const CarriedCheckpoint& checkpoint, const BuildOptions& machine) {
    const std::filesystem::path path = folder_.path() / checkpoint.path;
    Buildable made = request_.read_checkpoint(path, checkpoint.settings, library_.name);
    source_ = std::move(made.source);
    packed_ = std::move(made.options);
    packed_.targets = machine.targets;
    packed_.unchecked = machine.unchecked;
  }

  std::optional<FoundSchedule> pick(Task task) {
    const bool is_elsewhere = !request_.cpuinfo.empty();
    if (is_elsewhere) task.processor = deployment_.processor;
    const Pick chosen = pick_schedule(task, library_.schedules, is_elsewhere ? nullptr : &store_);
    std::vector<PickedKernels>& all = result_.schedules;
    auto like = std::ranges::find(all, chosen.reason, &PickedKernels::reason);
    if (like == all.end()) {
      like = all.insert(
          like, {chosen.recalled ? chosen.recalled->origin : Origin::Expert, chosen.reason});
    }
    ++like->count;
    return chosen.recalled;
  }

  void disown_replays() {
    for (PickedKernels& picked : result_.schedules) {
      if (std::exchange(picked.origin, Origin::Expert) != Origin::Expert)
        picked.reason = "the expert's, since a schedule failed that was " + picked.reason;
    }
  }

  void search(double budget) {
    const SearchOptions searching{.budget = budget, .measurements = request_.options.measurements};
    const Hints hints = [this](const Task& task) { return hints_for(task, library_.schedules); };
    note(tune(source_, options_, searching, Progress::Always, request_.is_interrupted, hints)
             .built.artifacts.warnings);
  }

  void check_vectors(const Build& built) {
    std::vector<TestVector> vectors = library_.vectors;
    std::erase_if(vectors,
                  [&](const TestVector& each) { return !applies_at(each, options_.sizes); });
    if (!vectors.empty()) {
      result_.vectors = run_vectors(built, vectors);
      return;
    }
    result_.vectors = run_vectors(build(source_, packed_), {library_.vectors.front()}) +
                      ", in a second build with the sizes as they were packed";
  }

  std::string run_vectors(const Build& built, std::vector<TestVector> vectors) const {
    const Library library = load(built);
    if (library.is_emulated()) vectors.resize(1);
    std::int64_t compared = 0;
    for (const TestVector& vector : vectors) {
      try {
        compared += check_vector(library, vector);
      } catch (const Error& error) {
        fail("{} fails its test vector{}: {}", library_.name,
             vector.sizes.empty() ? "" : " at " + assignments(vector.sizes), error.what());
      }
    }
    return fmt::format("{} outputs agree with {} test vector{}", compared, vectors.size(),
                       vectors.size() == 1 ? "" : "s");
  }

  void note(const std::vector<std::string>& warnings) {
    std::vector<std::string>& all = deployment_.warnings;
    for (const std::string& warning : warnings) {
      if (std::ranges::count(all, warning) == 0) all.push_back(warning);
    }
  }

  const PackedLibrary& library_;
  const DeployRequest& request_;
  Deployment& deployment_;
  /// Holds a model's external data.
  TemporaryDirectory folder_;
  Source source_;
  /// For this machine: with the sizes as they were packed, and as the user wants them.
  BuildOptions packed_;
  BuildOptions options_;
  Store store_;
  DeployedLibrary result_;
};

void check_flags_against(const Bundle& bundle, const Options& options) {
  if (bundle.kind == Kind::Source) {
    if (options.target.empty() && options.runner.empty() && options.sizes.empty() &&
        options.typical.empty() && options.threads == 0 && options.budget == 0) {
      return;
    }
    fail(
        "a source bundle is only unpacked, so it takes no sizes, threads, budget or target; CMake "
        "takes -DDOJO_TARGET=NAME");
  }
  std::vector<std::string> open;
  for (const PackedLibrary& library : bundle.libraries) {
    open.insert(open.end(), library.open_sizes.begin(), library.open_sizes.end());
  }
  require_known_sizes(options, open, "the bundle");
}

/// Says what the bundle's CMake file will find, which may be less than the machine has.
void narrow_to_source(const oci::Files& files, Deployment& deployment) {
  const std::map<std::string, std::string> narrower{{"avx512", "avx2"}, {"avx2", "x86-64"}};
  const auto has_folder = [&](const std::string& name) {
    const auto next = files.lower_bound(name + '/');
    return next != files.end() && next->first.starts_with(name + '/');
  };
  std::string& target = deployment.target;
  if (!has_folder(target)) deployment.reason = fmt::format("the bundle has no C for {}", target);
  while (target != "portable" && !has_folder(target)) {
    target = narrower.contains(target) ? narrower.at(target) : "portable";
  }
}

/// The names that install() will write, for a refusal that comes before the builds.
Names coming_files(const Bundle& bundle, const BuildOptions& machine) {
  Names names;
  for (const auto& [path, content] : bundle.files) {
    names.insert(path);
  }
  for (const PackedLibrary& library : bundle.libraries) {
    const std::string& name = library.name;
    names.insert({name + ".h", name + source_extension(machine.targets.picked()),
                  "lib" + name + ".so", name + ".dojo"});
    if (!library.source.is_onnx() && !library.checkpoint) names.insert(name + ".schedule");
    const bool has_weights = library.source.is_onnx() || library.checkpoint ||
                             !library.constants.empty() ||
                             chooses_model(library.source.text, library.options.kernel);
    if (has_weights && !library.options.embed_weights) names.insert(name + ".weights");
  }
  return names;
}

void install(const std::vector<Build>& builds, const oci::Files& files,
             const DeployRequest& request, Deployment& deployment) {
  StagedDirectory staged(request.directory);
  write_tree(files, staged.path());
  for (const Build& built : builds) {
    write_library(built, staged.path());
  }
  Names names{kRecordName};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staged.path())) {
    if (!entry.is_directory()) names.insert(entry.path().lexically_relative(staged.path()));
  }
  deployment.files.assign(names.begin(), names.end());
  write_record(deployment, staged.path());
  staged.commit(files_to_replace(request.directory, names, request.force));
}

}  // namespace

Deployment deploy(const DeployRequest& request) {
  if (!request.is_dry_run) files_to_replace(request.directory, {}, request.force);
  const Bundle bundle = read_bundle(request.bundle);
  check_flags_against(bundle, request.options);
  Deployment deployment{bundle.kind, bundle.digest};
  const BuildOptions machine = choose_machine(request, deployment);
  if (bundle.kind == Kind::Source) narrow_to_source(bundle.files, deployment);
  if (!request.is_dry_run)
    files_to_replace(request.directory, coming_files(bundle, machine), request.force);
  std::vector<Build> builds;
  for (const PackedLibrary& library : bundle.libraries) {
    Specialiser specialiser(library, machine, request, deployment);
    if (request.is_dry_run) {
      specialiser.plan();
    } else {
      builds.push_back(specialiser.specialise(request.options.budget /
                                              static_cast<double>(bundle.libraries.size())));
    }
  }
  if (!request.is_dry_run) install(builds, bundle.files, request, deployment);
  return deployment;
}

}  // namespace dojo::bundle
