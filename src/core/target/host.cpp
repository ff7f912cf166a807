#include "core/target/host.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif
#ifdef __x86_64__
#include <cpuid.h>
#include <cpuinfo_x86.h>
#endif
#if defined(__riscv) || defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace dojo {
namespace {

namespace fs = std::filesystem;

#ifdef __x86_64__
Features x86_features() {
  using namespace cpu_features;
  const X86Features present = GetX86Info().features;
  Features features;
  for (int number = 0; number < X86_LAST_; ++number) {
    const auto each = static_cast<X86FeaturesEnum>(number);
    if (GetX86FeaturesEnumValue(&present, each) == 0) continue;
    const std::string_view name = each == X86_FMA3 ? "fma" : GetX86FeaturesEnumName(each);
    const auto known = std::ranges::find(feature_table(), name, &FeatureFacts::name);
    if (known != feature_table().end()) features.insert(known->feature);
  }
  return features;
}
#endif

/// As ExtensionFacts::word says.
std::uint64_t word_of_extensions([[maybe_unused]] unsigned word) {
#ifdef __x86_64__
  std::array<unsigned, 4> registers{};
  auto& [eax, ebx, ecx, edx] = registers;
  __get_cpuid_count(7, word / 4, &eax, &ebx, &ecx, &edx);
  return registers[word % 4];
#elif defined(__aarch64__)
  return getauxval(word);
#else
  return 0;
#endif
}

/// Asks for ExtensionFacts::state.
bool is_granted([[maybe_unused]] int state) {
#if defined(__x86_64__) && defined(__linux__)
  constexpr int kRequestPermission = 0x1023;
  return syscall(SYS_arch_prctl, kRequestPermission, state) == 0;
#else
  return false;
#endif
}

}  // namespace

InstructionSet host_instructions() {
#ifdef __x86_64__
  // A virtual machine takes a long time to answer.
  static const Features kFeatures = x86_features();
  return {Architecture::X86, kFeatures};
#elif defined(__aarch64__)
  return {Architecture::Arm};
#else
  return {host_scalable_vector_bytes() > 0 ? Architecture::RiscV : Architecture::Portable};
#endif
}

Extensions host_extensions(std::string_view base) {
  Extensions present;
  for (const ExtensionFacts& facts : extension_table()) {
    if (facts.base != base || (word_of_extensions(facts.word) & facts.bits) != facts.bits) continue;
    if (facts.state == 0 || is_granted(facts.state)) present.insert(facts.extension);
  }
  return present;
}

std::string_view host_architecture() {
#ifdef __x86_64__
  return "x86_64";
#elif defined(__aarch64__)
  return "aarch64";
#elif defined(__riscv) && __riscv_xlen == 64
  return "riscv64";
#else
  return "";
#endif
}

int host_scalable_vector_bytes() {
#if defined(__riscv) && __riscv_xlen == 64
  constexpr long kWidest = 64;
  if (((getauxval(AT_HWCAP) >> ('V' - 'A')) & 1U) == 0) return 0;
  // T-Head's first cores say V of a draft. They find `vsetvli t0, zero, e8, m1, ta, ma` illegal,
  // and say so in the sign of vtype.
  long type = 0;
  asm volatile(".word 0x0C0072D7\n\tcsrr %0, 0xC21" : "=r"(type) : : "t0");
  if (type < 0) return 0;
  long bytes = 0;
  // This is vlenb, which an assembler knows by name only if it is told of the extension.
  asm volatile("csrr %0, 0xC22" : "=r"(bytes));
  return static_cast<int>(std::min(bytes, kWidest));
#else
  return 0;
#endif
}

std::optional<std::int64_t> host_cache_bytes(int level) {
  const fs::path caches = "/sys/devices/system/cpu/cpu0/cache";
  for (int number = 0;; ++number) {
    const fs::path cache = caches / ("index" + std::to_string(number));
    int its_level = 0;
    if (!(std::ifstream(cache / "level") >> its_level)) return std::nullopt;
    std::string kind;
    std::int64_t kibibytes = 0;
    std::ifstream(cache / "type") >> kind;
    std::ifstream(cache / "size") >> kibibytes;
    if (its_level == level && kind != "Instruction" && kibibytes > 0) return kibibytes * 1024;
  }
}

}  // namespace dojo
