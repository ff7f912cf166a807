#include "driver/build/targets.h"

#include "core/target/file.h"
#include "driver/build/pipeline.h"
#include "support/hash.h"
#include "tune/store/machine.h"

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

std::optional<std::filesystem::path> host_costs_file() {
  const std::optional<std::filesystem::path> directory = cache_directory();
  if (!directory) return std::nullopt;
  // Machines of several kinds may share a home directory.
  return *directory / "costs" / (content_hash(processor_model()).substr(0, 12) + ".json");
}

Target target_with_known_costs(const std::string& name) {
  Target target = target_named(name);
  const auto file = name == "host" ? host_costs_file() : std::nullopt;
  std::error_code counts_as_absent;
  if (file && std::filesystem::exists(*file, counts_as_absent))
    target.costs = read_target_file(*file).costs;
  return target;
}

}  // namespace dojo
