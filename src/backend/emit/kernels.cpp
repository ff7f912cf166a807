#include "backend/emit/kernels.h"

#include "backend/emit/block.h"
#include "backend/emit/exports.h"
#include "backend/emit/header.h"
#include "backend/emit/plan.h"
#include "backend/emit/statements.h"

namespace dojo::emit {

std::string print_kernel_linkage() {
  return "/* Dojo's own builds export each kernel, so that the very code that is shipped is "
         "checked. */\n"
         "#ifdef DOJO_PACKED_CALL\n#define DOJO_KERNEL\n#else\n#define DOJO_KERNEL "
         "static\n#endif\n\n";
}

InnerKernel print_inner_kernel(const code::Function& function, const std::string& name,
                               Unit& file) {
  Unit unit(function, file.helpers, file.target, name);
  InnerKernel kernel{name, unit.identifiers.own(name + "_plan"), function.workspace.size()};
  const std::string body = unit.identifiers.own(name + "_body");
  const std::string plan = print_plan(kernel.plan, unit);
  kernel.work = print_body(body, unit) + "\n";
  kernel.work += print_inner_exports(kernel.plan, body, unit);
  kernel.causes_of_failure = causes_of_failure(function);
  kernel.codes = unit.errors.all();
  kernel.planning = fmt::format("enum {{\n{}}};\n\n{}\n", list_codes(unit.errors), plan);
  file.uses_threads = file.uses_threads || unit.uses_threads;
  return kernel;
}

}  // namespace dojo::emit
