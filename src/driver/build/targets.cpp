#include "driver/build/targets.h"

#include "driver/build/pipeline.h"

namespace dojo {

TargetStatus status_of(const Target& target) {
  TargetStatus status{.target = target, .executor = executor_of(target)};
  try {
    const Compiler compiler = find_compiler(target);
    require_whole_toolchain(compiler, target);
    status.compiler = compiler_name(compiler);
    status.can_compile = true;
  } catch (const Error& error) {
    status.compiler = error.what();
  }
  return status;
}

}  // namespace dojo
