#include "driver/build/targets.h"

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"
#include "core/target/file.h"
#include "driver/bench/host_costs.h"
#include "driver/build/pipeline.h"
#include "support/cores.h"
#include "support/files.h"

namespace dojo::cli {
namespace {

std::string where_it_runs(const Executor& executor) {
  if (!executor.can_run()) return "nowhere";
  if (executor.is_this_process()) return "here";
  if (executor.runner.empty()) return "on " + executor.processor;
  return "under " + executor.runner;
}

std::vector<std::string> extended_names() {
  std::vector<std::string> names;
  for (const ExtensionFacts& facts : extension_table()) {
    names.push_back(fmt::format("{}+{}", facts.base, facts.name));
  }
  return names;
}

void print_statuses(const std::vector<TargetStatus>& statuses) {
  const Target& host = built_in_targets().front();
  fmt::print("This machine: {}, {} cores; as {}, with caches of {}, {} and {} KiB\n\n",
             processor_model(), usable_cores(), name_of(host.instructions), host.l1_bytes >> 10,
             host.l2_bytes >> 10, host.l3_bytes >> 10);
  std::vector<Row> rows{{"target", "needs", "registers", "compiler", "runs"}};
  std::string notes = fmt::format("With matrix units: {}\n", fmt::join(extended_names(), ", "));
  if (!host.extensions.empty())
    notes +=
        fmt::format("host: it has the extensions {}\n", fmt::join(names_of(host.extensions), ", "));
  for (const auto& [target, compiler, can_compile, executor] : statuses) {
    const std::string needs = requirements_of(target.instructions);
    rows.push_back({target.name, needs.empty() ? "-" : needs,
                    target.is_gpu() ? "-"
                                    : fmt::format("{} of {} bytes", target.vector_registers,
                                                  target.vector_bytes),
                    can_compile ? compiler : "none", where_it_runs(executor)});
    if (!can_compile) notes += fmt::format("{}: {}\n", target.name, compiler);
    if (!executor.can_run() && executor.obstacle != compiler) {
      notes += fmt::format("{}: {}\n", target.name, executor.obstacle);
    }
  }
  print_table(rows, rows.front().size());
  fmt::print("\n{}", notes);
}

void measure_host() {
  const std::optional<std::filesystem::path> file = host_costs_file();
  if (!file) fail("there is no cache directory for the costs; set $DOJO_CACHE");
  const std::string text = to_target_file(with_measured_costs(target_named("host")));
  make_directories(file->parent_path());
  write_file(*file, text);
  fmt::print("{}", text);
  fmt::print(stderr, "builds for host now go by these costs; remove {} to undo that\n",
             file->string());
}

}  // namespace

void targets_command(const Invocation& invocation, const TargetsFlags& flags) {
  if (flags.measures) return measure_host();
  if (!invocation.files.empty()) {
    Options options = invocation.options;
    options.target = invocation.files.front();
    fmt::print("{}", to_target_file(targets_of(options).picked()));
    return;
  }
  std::vector<TargetStatus> statuses;
  for (const Target& target : built_in_targets()) {
    statuses.push_back(status_of(target_named(target.name)));
  }
  if (invocation.json) {
    print_targets_json(statuses);
  } else {
    print_statuses(statuses);
  }
}

}  // namespace dojo::cli
