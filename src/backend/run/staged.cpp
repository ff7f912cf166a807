#include "backend/run/staged.h"

#include "backend/lower/lower.h"

namespace dojo {

std::string preparer_name(const std::string& name) { return name + "_prepare"; }

CSource emit_program(const Program& program, const Target& target, const std::string& name) {
  const Stages stages = stages_of(program);
  if (stages.prepared.empty()) return emit_c(lower(stages.run, target), target, name);
  const std::vector<NamedFunction> functions{{name, lower(stages.run, target)},
                                             {preparer_name(name), lower(stages.prepare, target)}};
  return emit_kernels_c(functions, target, name);
}

Library load_program(const Loaded& code, const std::string& name, const Program& program) {
  Library library(code, name, program);
  const Stages stages = stages_of(program);
  if (!stages.prepared.empty()) library.prepare_with({code, preparer_name(name), stages.prepare});
  return library;
}

}  // namespace dojo
