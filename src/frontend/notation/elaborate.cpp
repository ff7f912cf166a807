#include "frontend/notation/elaborate.h"

#include "core/analysis/safety.h"
#include "core/sparse/lower.h"
#include "frontend/notation/expressions.h"
#include "frontend/notation/signature.h"
#include "frontend/notation/source.h"
#include "frontend/notation/statements.h"

namespace dojo::notation {
namespace {

/// Subscripts are checked first, so that errors speak of the matrices that the user wrote.
Program with_stored_blocks(Program program, const KernelSyntax& kernel) {
  for (const ParameterSyntax& parameter : kernel.parameters) {
    const Typed& typed = parameter.typed;
    if (!typed.blocks) continue;
    at_location(typed.location, [&] {
      program =
          sparse::lower_to_blocks(make_safe(program), {typed.name, *typed.blocks, typed.location});
    });
  }
  return program;
}

}  // namespace

Module elaborate(const std::vector<KernelSyntax>& kernels, const std::string& file) {
  Callees callees;
  Budget budget;
  Module module;
  for (const KernelSyntax& kernel : kernels) {
    if (const auto earlier = callees.find(kernel.name); earlier != callees.end()) {
      fail_at(kernel.location, "'{}' already names a kernel, at {}", kernel.name,
              place(earlier->second.syntax->location));
    }
    budget.count_statement(kernel.location);
    Context context{callees, budget, &kernel,
                    Program{.name = kernel.name, .strict = kernel.strict, .file = file}};
    at_location(kernel.location, [&] { read_signature(context); });
    read_statements(context, kernel.body, context.program.body);
    module.kernels.push_back(with_stored_blocks(context.program, kernel));
    callees.emplace(kernel.name, Callee{&kernel, std::move(context.program)});
  }
  return module;
}

}  // namespace dojo::notation
