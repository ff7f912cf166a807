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

/// `y = f(x)`, in the kernel's own names.
Statement call_of_itself(const KernelSyntax& kernel) {
  Node call{.kind = NodeKind::Call, .location = kernel.rule->location, .name = kernel.name};
  Assignment assignment;
  for (const ParameterSyntax& parameter : kernel.parameters) {
    const Typed& typed = parameter.typed;
    (parameter.role == Role::Result ? assignment.targets : call.operands)
        .push_back(std::make_shared<const Node>(
            Node{.kind = NodeKind::Reference, .location = typed.location, .name = typed.name}));
  }
  assignment.value = std::make_shared<const Node>(call);
  return {kernel.location, assignment};
}

Program read_kernel(const KernelSyntax& kernel, const Statements& body, const Callees& callees,
                    Budget& budget, const std::string& file) {
  Context context{callees, budget, &kernel,
                  Program{.name = kernel.name, .strict = kernel.strict, .file = file}};
  context.visible = callees.size();
  at_location(kernel.location, [&] { read_signature(context); });
  read_statements(context, body, context.program.body);
  return context.program;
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
    Program program = read_kernel(kernel, kernel.body, callees, budget, file);
    callees.emplace(kernel.name, Callee{&kernel, program, callees.size()});
    // A rule applies to a call.
    if (kernel.rule) program = read_kernel(kernel, {call_of_itself(kernel)}, callees, budget, file);
    module.kernels.push_back(with_stored_blocks(program, kernel));
  }
  return module;
}

}  // namespace dojo::notation
