#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/language.h"
#include "cli/report.h"
#include "cli/tune.h"
#include "driver/bundle/deploy.h"
#include "driver/bundle/pack.h"
#include "frontend/notation/source.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

void print_deployment(const bundle::Deployment& deployment, const DeployFlags& flags) {
  const bool is_source = deployment.kind == bundle::Kind::Source;
  const bool has_threads =
      !is_source && deployment.target != "cuda" && deployment.target != "opencl";
  fmt::print("processor: {}\ntarget: {}{}, since {}\n", deployment.processor, deployment.target,
             has_threads ? " with " + notation::counted(deployment.threads, "thread") : "",
             deployment.reason);
  for (const bundle::DeployedLibrary& library : deployment.libraries) {
    fmt::print("{}:\n", library.name);
    for (const bundle::PickedKernels& picked : library.schedules) {
      fmt::print("  {}: {}\n", notation::counted(picked.count, "schedule"), picked.reason);
    }
    if (!library.check.empty()) fmt::print("  {}\n", library.check);
    if (!library.vectors.empty()) fmt::print("  {}\n", library.vectors);
  }
  for (const std::string& file : deployment.files) {
    fmt::print("{}\n", (std::filesystem::path(flags.directory) / printable(file)).string());
  }
  if (!is_source || flags.is_dry_run) return;
  fmt::print(stderr,
             "This is a source bundle, so it was only unpacked. If you trust it, build it with:\n"
             "    cmake -S {0} -B {0}/build && cmake --build {0}/build\n",
             flags.directory);
}

}  // namespace

void pack_command(const Invocation& invocation, const PackFlags& flags) {
  bundle::PackRequest request{invocation.files, invocation.options,
                              flags.kind == "source" ? bundle::Kind::Source : bundle::Kind::Ir,
                              flags.directory};
  request.force = invocation.force;
  if (!invocation.has_target) request.options.target = bundle::kUsualTargets;
  request.tell = [](const std::string& line) { fmt::print(stderr, "{}\n", line); };
  if (names_language_model(invocation)) {
    if (!flags.inputs.empty() || invocation.options.embed_weights || invocation.options.strict)
      fail("a language model is packed with no --input, --embed-weights or --strict");
    request.checkpoint = checkpoint_to_pack(invocation);
  }
  if (!flags.inputs.empty()) {
    request.sample = [&](const Program& program) {
      check_input_names(program, flags.inputs);
      return gather_arguments(Signature(program), flags.inputs);
    };
  }
  const bundle::Packed packed = bundle::pack(request);
  warn(packed.warnings);
  if (invocation.json) {
    print_pack_json(packed, flags);
    return;
  }
  fmt::print("{}: {} for {}; {} bytes; {}\n", flags.directory, listed(packed.libraries),
             listed(packed.targets), packed.image.bytes, packed.image.digest);
  if (request.kind == bundle::Kind::Source)
    fmt::print("Without Dojo, unpack it with: tar -xzf {}/{}\n", flags.directory,
               packed.image.layers.front());
}

void deploy_command(const Invocation& invocation, const DeployFlags& flags) {
  bundle::DeployRequest request{invocation.files.front(), flags.directory, invocation.options,
                                flags.is_dry_run, flags.cpuinfo};
  request.force = invocation.force;
  request.read_checkpoint = read_carried_checkpoint;
  if (!invocation.has_target) request.options.target.clear();
  if (request.options.budget > 0) request.is_interrupted = catch_signals();
  const bundle::Deployment deployment = bundle::deploy(request);
  warn(deployment.warnings);
  if (invocation.json) {
    print_deployment_json(deployment);
    return;
  }
  print_deployment(deployment, flags);
}

}  // namespace dojo::cli
