#include "cli/commands.h"
#include "cli/json.h"
#include "core/graph/plan.h"
#include "core/ir/print.h"
#include "driver/build/plan_source.h"
#include "driver/build/read_model.h"
#include "driver/call/signature.h"
#include "frontend/notation/read.h"

namespace dojo::cli {
namespace {

/// Its weights need not be given.
std::vector<Program> entries_in(const Source& source, const SourceOptions& options) {
  const ModelDefinition model = read_written_model(source, options).definition;
  std::vector<Program> entries;
  for (const ModelEntry& entry : model.entries) {
    Program& interface = entries.emplace_back(entry.interface);
    in_source(source, [&] {
      const GraphEntry read = entry_graph(model, entry, {}, needs_handle(model));
      interface.requirements = read.interface.requirements;
      if (!entry.moves.empty()) graph::moves_to_play(read.graph, entry.moves);
    });
  }
  return entries;
}

std::vector<Program> kernels_in(const Source& source, const SourceOptions& options) {
  if (chooses_model(source.text, options.kernel)) return entries_in(source, options);
  if (is_model(source, options)) return {read_interface(source, options)};
  const Module module = read_module(source.text, source.file);
  const Program& chosen = choose_kernel(module, options.kernel, source);
  std::vector<Program> kernels;
  for (const Program& kernel : module.kernels) {
    kernels.push_back(&kernel == &chosen ? specialise(kernel, options, source) : kernel);
  }
  return kernels;
}

}  // namespace

void check_command(const Invocation& invocation) {
  const Source source = read_source(invocation.files.front());
  const std::vector<Program> kernels = kernels_in(source, source_options(invocation.options));
  if (invocation.json) {
    print_check_json(source.file, kernels);
    return;
  }
  for (const Program& kernel : kernels) {
    fmt::print("{}\n", signature_text(kernel));
    for (const Expr& requirement : kernel.requirements) {
      fmt::print("    requires {}\n", to_text(requirement));
    }
  }
}

}  // namespace dojo::cli
