#include "cli/commands.h"
#include "cli/json.h"
#include "core/ir/print.h"
#include "driver/build/model_source.h"
#include "driver/call/signature.h"
#include "frontend/notation/read.h"

namespace dojo::cli {
namespace {

std::vector<Program> kernels_in(const Source& source, const Invocation& invocation) {
  if (is_model(source, invocation.options)) return {read_interface(source, invocation.options)};
  const Module module = read_module(source.text, source.file);
  const Program& chosen = choose_kernel(module, invocation.options.kernel);
  std::vector<Program> kernels;
  for (const Program& kernel : module.kernels) {
    kernels.push_back(&kernel == &chosen ? specialise(kernel, invocation.options, source) : kernel);
  }
  return kernels;
}

}  // namespace

void check_command(const Invocation& invocation) {
  const Source source = read_source(invocation.files.front());
  const std::vector<Program> kernels = kernels_in(source, invocation);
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
