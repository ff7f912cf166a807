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

class FileElaborator {
 public:
  FileElaborator(const std::string& file, const Reading& reading)
      : file_(file), reading_(reading) {}

  Program add(const KernelSyntax& kernel, bool is_chosen) {
    if (const auto earlier = callees_.find(kernel.name); earlier != callees_.end()) {
      fail_at(kernel.location, "'{}' already names a kernel, at {}", kernel.name,
              place(earlier->second.syntax->location));
    }
    budget_.count_statement(kernel.location);
    const Context open = read(kernel, kernel.body, {}, reading_.is_for_gradient);
    const Sizes fixed = is_chosen && open.calls_library ? reading_.fixed : Sizes();
    Program program = fixed.empty()
                          ? open.program
                          : read(kernel, kernel.body, fixed, reading_.is_for_gradient).program;
    callees_.emplace(kernel.name, Callee{&kernel, open.program, callees_.size()});
    if (kernel.rule) {
      // A rule applies to a call. Reading one also finds its mistakes.
      const Program ruled = read(kernel, {call_of_itself(kernel)}, fixed, true).program;
      if (reading_.is_for_gradient) program = ruled;
    }
    return with_stored_blocks(program, kernel);
  }

 private:
  Context read(const KernelSyntax& kernel, const Statements& body, const Sizes& fixed,
               bool keeps_rules) {
    Context context{callees_, budget_, &kernel,
                    Program{.name = kernel.name, .strict = kernel.strict, .file = file_}};
    context.visible = callees_.size();
    context.keeps_rules = keeps_rules;
    context.fixed = fixed;
    at_location(kernel.location, [&] { read_signature(context); });
    read_statements(context, body, context.program.body);
    return context;
  }

  const std::string& file_;
  const Reading& reading_;
  Callees callees_;
  Budget budget_;
};

}  // namespace

Module elaborate(const std::vector<KernelSyntax>& kernels, const std::string& file,
                 const Reading& reading) {
  FileElaborator elaborator(file, reading);
  Module module;
  for (const KernelSyntax& kernel : kernels) {
    const bool is_chosen =
        reading.kernel.empty() ? &kernel == &kernels.back() : kernel.name == reading.kernel;
    module.kernels.push_back(elaborator.add(kernel, is_chosen));
  }
  return module;
}

}  // namespace dojo::notation
