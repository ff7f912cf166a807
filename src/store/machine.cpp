#include "store/machine.h"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <vector>

#include "support/process.h"
#include "target/host.h"

namespace dojo {
namespace {

std::string without_margins(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

std::map<std::string, std::string> facts_of_first_core() {
  std::map<std::string, std::string> facts;
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    facts[without_margins(line.substr(0, colon))] = without_margins(line.substr(colon + 1));
  }
  return facts;
}

/// A virtual machine may give many models one name, and may hide some of their instructions.
std::string describe_processor() {
  std::map<std::string, std::string> facts = facts_of_first_core();
  std::vector<std::string> details;
  for (const std::string key : {"cpu family", "model", "CPU implementer", "CPU part", "uarch"}) {
    if (facts.contains(key)) details.push_back(key.substr(key.find(' ') + 1) + " " + facts[key]);
  }
  if (host_instructions() == InstructionSet::Avx2) details.emplace_back("AVX2");
  if (host_instructions() == InstructionSet::Avx512) details.emplace_back("AVX-512");
  const std::string& name = facts["model name"];
  return fmt::format("{} ({})", name.empty() ? "unnamed" : name, fmt::join(details, ", "));
}

}  // namespace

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
  static const std::string kModel = describe_processor();
  return kModel;
}

}  // namespace dojo
