#include "backend/emit/emit.h"

#include "backend/emit/exports.h"
#include "backend/emit/gpu/library.h"
#include "backend/emit/header.h"
#include "backend/emit/kernels.h"
#include "backend/emit/plan.h"
#include "backend/emit/prelude.h"
#include "backend/emit/statements.h"
#include "backend/emit/unit.h"

namespace dojo {

CSource emit_c(const code::Function& function, const Target& target, const std::string& name) {
  emit::check_library_name(name);
  if (target.is_gpu()) return emit::emit_for_gpu(function, target, name);
  emit::Helpers helpers(target);
  emit::Unit unit(function, helpers, target, name);

  // The functions come first, because they decide which helpers and error codes there are.
  const std::string plan = unit.identifiers.own(name + "_plan");
  const std::string body = unit.identifiers.own(name + "_body");
  std::string functions = emit::print_plan(plan, unit) + "\n";
  functions += emit::print_body(body, unit) + "\n";
  functions += emit::print_exports(plan, body, unit);

  const std::string support = emit::print_prelude(unit) + unit.helpers.text();
  if (name.starts_with("dojo_") && support.find(" " + name + "(") != std::string::npos) {
    emit::refuse_library_name(name, "the generated code uses that name");
  }
  return {.header = emit::print_header(unit),
          .source = support + functions + emit::print_postlude(unit)};
}

CSource emit_kernels_c(const std::vector<NamedFunction>& kernels, const Target& target,
                       const std::string& name) {
  if (target.is_gpu()) return emit::emit_kernels_for_gpu(kernels, target, name);
  const code::Function none;
  emit::Helpers helpers(target);
  emit::Unit file(none, helpers, target, name);
  std::string functions = emit::print_kernel_linkage();
  for (const NamedFunction& kernel : kernels) {
    functions += emit::print_inner_kernel(kernel.function, kernel.name, file).text();
  }
  return {.header = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n",
          .source =
              emit::print_prelude(file) + helpers.text() + functions + emit::print_postlude(file)};
}

}  // namespace dojo
