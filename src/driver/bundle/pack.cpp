#include "driver/bundle/pack.h"

#include <algorithm>
#include <ranges>

#include "driver/build/pipeline.h"
#include "driver/build/read_model.h"
#include "driver/bundle/source_tree.h"
#include "driver/call/signature.h"
#include "driver/tune/workload.h"
#include "frontend/onnx/parts.h"
#include "support/text.h"

namespace dojo::bundle {
namespace {

struct Input {
  Source source;
  Options options;
};

/// Every file is read, so that a mistake in the last shows before any is built.
std::vector<Input> inputs_of(const PackRequest& request) {
  const Options& shared = request.options;
  if (request.files.size() == 1) return {{read_source(request.files.front()), shared}};
  if (!shared.name.empty() || !shared.kernel.empty() || !shared.constants.empty() ||
      !shared.shapes.empty() || !shared.inout.empty() || request.sample) {
    fail("--name, --kernel, --const, --shape, --inout and --input are for packing one file");
  }
  std::vector<Input> inputs;
  std::vector<std::string> all;
  for (const std::string& file : request.files) {
    Input& input = inputs.emplace_back(Input{read_source(file), shared});
    const std::vector<std::string> names = read_interface(input.source, {}).all_sizes();
    input.options.sizes = sizes_among(shared.sizes, names);
    input.options.typical = sizes_among(shared.typical, names);
    input.options.embed_weights = shared.embed_weights && input.source.is_onnx();
    all.insert(all.end(), names.begin(), names.end());
  }
  require_known_sizes(shared, all, "the files");
  return inputs;
}

std::vector<std::string> targets_to_pack(const PackRequest& request) {
  std::vector<std::string> names = target_names_in(request.options.target);
  if (request.kind == Kind::Ir) return names;
  // The widest is tried first, and any processor can fall back on the last.
  std::map<InstructionSet, std::map<Extensions, std::string>, std::greater<>> ordered{
      {InstructionSet{}, {{{}, "portable"}}}};
  for (const std::string& name : names) {
    const Target target = target_named(name);
    if (target.is_gpu()) fail("a source bundle is C for CPUs; {} needs an IR bundle", target.name);
    ordered[target.instructions][target.extensions] = name;
    if (!is_target_file(name))
      ordered[target.instructions].try_emplace({}, name_of(target.instructions));
  }
  // Those that differ only in their extensions share a library, which chooses as it is loaded.
  names.clear();
  for (const auto& [instructions, variants] : ordered) {
    names.push_back(fmt::format("{}", fmt::join(variants | std::views::values, ",")));
  }
  return names;
}

class Packer {
 public:
  explicit Packer(const PackRequest& request)
      : request_(request), targets_(targets_to_pack(request)) {}

  Packed run() {
    for (const std::string& list : targets_) {
      for (const std::string& name : target_names_in(list)) {
        packed_.targets.push_back(target_named(name).name);
      }
    }
    check_bundle_destination(request_.destination, request_.force);
    if (request_.checkpoint) add_checkpoint(*request_.checkpoint);
    for (const Input& input : request_.checkpoint ? std::vector<Input>{} : inputs_of(request_)) {
      add_library(input);
    }
    check_bundle_destination(request_.destination, request_.force);
    packed_.image = request_.kind == Kind::Ir
                        ? write_ir_bundle(libraries_, packed_.targets, request_.destination)
                        : write_source_bundle(tree_.finish(), libraries_, packed_.targets,
                                              request_.destination);
    note(store_.take_warnings());
    return std::move(packed_);
  }

 private:
  void add_library(const Input& input) {
    const Build reference = reference_build(input);
    if (std::ranges::count(packed_.libraries, reference.name) > 0)
      fail("two of the files give a library called {}", reference.name);
    packed_.libraries.push_back(reference.name);
    PackedLibrary& library = libraries_.emplace_back(described(input, reference));
    if (request_.kind == Kind::Source) tree_.add_check(reference, library.vectors);
    for (const std::string& target : targets_) {
      BuildOptions exact = build_options(for_target(input.options, target));
      exact.precision = Precision::Exact;
      add_target(input.source, exact, library);
    }
    if (request_.kind == Kind::Ir) carry_source(input, library);
  }

  void add_checkpoint(const CheckpointToPack& checkpoint) {
    if (request_.kind == Kind::Source)
      fail(
          "a language model goes in an IR bundle; for its C, use dojo build with a list of "
          "targets");
    packed_.libraries.push_back(checkpoint.library.name);
    PackedLibrary& library = libraries_.emplace_back(checkpoint.library);
    for (const std::string& target : targets_) {
      BuildOptions options = checkpoint.buildable.options;
      options.targets = targets_of(for_target(request_.options, target));
      add_target(checkpoint.buildable.source, options, library);
    }
  }

  static Options for_target(Options options, const std::string& target) {
    options.target = target;
    if (options.threads == 0) options.threads = kUsualThreads;
    return options;
  }

  /// With no FMA, no threads and no tuning, its results do not depend on this machine.
  Build reference_build(const Input& input) const {
    Options options = input.options;
    options.target = "portable";
    options.threads = 1;
    options.runner.clear();
    return build(input.source, build_options(options),
                 ScheduleLookup([](const Task&) { return std::nullopt; }));
  }

  PackedLibrary described(const Input& input, const Build& reference) {
    std::optional<Arguments> sample;
    if (request_.sample) sample = request_.sample(reference.program);
    PackedLibrary library{.name = reference.name,
                          .signature = printable(signature_text(reference.program)),
                          .open_sizes = reference.program.all_sizes(),
                          .vectors = make_vectors(reference, input.options, sample)};
    for (const auto& [name, expected] : library.vectors.back().outputs) {
      if (expected.values.count() > 0) continue;
      note({fmt::format("the test vector of {} has no finite value of {}; give inputs with --input",
                        library.name, printable(name))});
    }
    return library;
  }

  void add_target(const Source& source, const BuildOptions& options, PackedLibrary& library) {
    const std::vector<Task> tasks = tasks_of(source, options);
    std::size_t tuned = 0;
    for (const Task& task : tasks) {
      const std::vector<KnownSchedule> found = schedules_for(task, store_);
      tuned += found.size() > 1 ? 1 : 0;
      library.schedules.insert(library.schedules.end(), found.begin(), found.end());
    }
    const std::string heading = fmt::format(
        "{} for {}", library.name,
        options.targets.variants.size() > 1 ? options.targets.list : options.targets.picked().name);
    if (request_.kind == Kind::Ir) {
      request_.tell(fmt::format(
          "{}: the expert's schedules{}", heading,
          tuned > 0 ? fmt::format(", and tuned ones for {} of {} kernels", tuned, tasks.size())
                    : ""));
      return;
    }
    const Build built = build(source, options, ScheduleLookup([&](const Task& task) {
                                return pick_schedule(task, library.schedules, &store_).recalled;
                              }));
    const std::string& check = built.artifacts.check;
    request_.tell(fmt::format("{}: {}", heading, check.empty() ? "unchecked" : check));
    // The binary is not shipped, so it does not matter that it has no threads.
    std::vector<std::string> warnings = built.artifacts.warnings;
    std::erase_if(warnings,
                  [](const std::string& each) { return each.find("OpenMP") != std::string::npos; });
    note(warnings);
    tree_.add_library(built);
  }

  static void carry_source(const Input& input, PackedLibrary& library) {
    const Source& source = input.source;
    library.source = {std::string(source.bytes().view()),
                      printable(std::filesystem::path(source.file).filename()),
                      {},
                      source.format};
    if (source.is_onnx())
      library.data = onnx::read_external_data({source.bytes(), source.path.parent_path()});
    library.options = input.options;
    for (const auto& [name, tensor] : input.options.constants) {
      library.constants[name] = view_of(tensor).clone();
    }
  }

  void note(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) {
      if (std::ranges::count(packed_.warnings, warning) == 0) packed_.warnings.push_back(warning);
    }
  }

  const PackRequest& request_;
  std::vector<std::string> targets_;
  Store store_;
  std::vector<PackedLibrary> libraries_;
  SourceTree tree_;
  Packed packed_;
};

}  // namespace

Packed pack(const PackRequest& request) { return Packer(request).run(); }

Sizes sizes_among(Sizes sizes, const std::vector<std::string>& names) {
  std::erase_if(sizes,
                [&](const auto& size) { return std::ranges::count(names, size.first) == 0; });
  return sizes;
}

void require_known_sizes(const Options& options, const std::vector<std::string>& names,
                         const std::string& owner) {
  const Names distinct(names.begin(), names.end());
  for (const Sizes& sizes : {options.sizes, options.typical}) {
    for (const auto& [name, value] : sizes) {
      if (distinct.contains(name)) continue;
      fail("there is no open size {} in {}{}", in_quotes(name), owner,
           distinct.empty() ? ""
                            : "; the open ones are " + listed({distinct.begin(), distinct.end()}));
    }
  }
}

}  // namespace dojo::bundle
