#include "tune/store/machine.h"

#include <fstream>
#include <sstream>

#include "core/target/cpuinfo.h"
#include "core/target/host.h"
#include "support/process.h"

namespace dojo {

std::optional<std::filesystem::path> cache_directory() {
  using Path = std::filesystem::path;
  if (const auto chosen = environment_variable("DOJO_CACHE")) return *chosen;
  if (const auto shared = environment_variable("XDG_CACHE_HOME")) return Path(*shared) / "dojo";
  if (const auto home = environment_variable("HOME")) return Path(*home) / ".cache" / "dojo";
  return std::nullopt;
}

std::optional<std::filesystem::path> store_file() {
  const auto directory = cache_directory();
  if (!directory) return std::nullopt;
  return *directory / "store.sqlite";
}

std::string processor_model() {
  static const std::string kModel = [] {
    std::ostringstream text;
    text << std::ifstream("/proc/cpuinfo").rdbuf();
    return model_in_cpuinfo(text.str(), host_instructions());
  }();
  return kModel;
}

}  // namespace dojo
