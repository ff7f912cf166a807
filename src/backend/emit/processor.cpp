#include "backend/emit/processor.h"

#include "backend/emit/text.h"

namespace dojo::emit {
namespace {

constexpr std::string_view kNative = R"(
/* Define DOJO_PORTABLE to do without the target's instructions. */
#if {} && !defined(DOJO_PORTABLE)
#define DOJO_NATIVE 1
#else
#define DOJO_NATIVE 0
#endif
)";

constexpr std::string_view kAnyProcessor = R"(#define DOJO_ANYWHERE
#define dojo_processor_suits() true
)";

constexpr std::string_view kF16c = R"(
/* Only a virtual machine would have AVX2 without it, and older compilers cannot ask. */
#if __GNUC__ >= 11 || __clang_major__ >= 19
#define DOJO_HAS_F16C __builtin_cpu_supports("f16c")
#else
#define DOJO_HAS_F16C true
#endif
)";

constexpr std::string_view kX86 = R"(
#if DOJO_NATIVE
/* For functions that must get as far as returning an error on any x86-64. */
#define DOJO_ANYWHERE __attribute__((target("no-avx")))
#define DOJO_HAS_FEATURES ({0})
DOJO_ANYWHERE static bool dojo_processor_suits(void) {{
  return DOJO_HAS_FEATURES || (__builtin_cpu_init(), DOJO_HAS_FEATURES);
}}
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("{1}"))), apply_to = function)
#else
#pragma GCC target("{1}")
#endif
#else
{2}#endif
)";

constexpr std::string_view kX86End = R"(
#if DOJO_NATIVE && defined(__clang__)
#pragma clang attribute pop
#endif
)";

constexpr std::string_view kSectionStart = R"(#if DOJO_NATIVE && defined(__clang__)
#pragma clang attribute push(__attribute__((target("{0}"))), apply_to = function)
#elif DOJO_NATIVE
#pragma GCC push_options
#pragma GCC target("{0}{1}")
#endif
)";

constexpr std::string_view kSectionEnd = R"(#if DOJO_NATIVE && defined(__clang__)
#pragma clang attribute pop
#elif DOJO_NATIVE
#pragma GCC pop_options
#endif
)";

constexpr std::string_view kRiscV = R"(
#if DOJO_NATIVE
#include <riscv_vector.h>
#endif
#if DOJO_NATIVE && defined(__linux__) && __STDC_HOSTED__
unsigned long getauxval(unsigned long);
/* For functions that must get as far as returning an error on a processor without vectors. */
#define DOJO_ANYWHERE __attribute__((target("arch=rv64gc")))
DOJO_ANYWHERE static bool dojo_processor_suits(void) {{
  if (!(getauxval(16 /* AT_HWCAP */) >> ('V' - 'A') & 1)) return false;
  unsigned long bytes;
  __asm__ volatile("csrr %0, 0xC22 # vlenb" : "=r"(bytes));
  return bytes >= {0};
}}
#else
{1}#endif
)";

std::string enabled_features(const Target& target) {
  return joined(names_of(target.instructions.features), ",");
}

std::string native_condition(const Target& target) {
  if (target.is(Architecture::Arm)) return "defined(__aarch64__)";
  if (!target.is(Architecture::RiscV)) return "defined(__x86_64__)";
  return fmt::format("__clang_major__ >= 19 && __riscv_v_min_vlen >= {}", 8 * target.vector_bytes);
}

}  // namespace

std::string print_instructions(const Target& target) {
  if (target.is(Architecture::Portable)) return std::string(kAnyProcessor);
  std::string text = fmt::format(kNative, native_condition(target));
  if (target.is(Architecture::RiscV)) {
    return text + fmt::format(kRiscV, target.vector_bytes, kAnyProcessor);
  }
  if (!target.is(Architecture::Arm)) text += kF16c;
  if (target.instructions.features.empty()) return text.append(kAnyProcessor);
  return text + fmt::format(kX86, feature_test(target), enabled_features(target), kAnyProcessor);
}

std::string feature_test(const Target& target) {
  std::vector<std::string> tests;
  for (const std::string& feature : names_of(target.instructions.features)) {
    tests.push_back(feature == "f16c" ? "DOJO_HAS_F16C"
                                      : fmt::format("__builtin_cpu_supports(\"{}\")", feature));
  }
  return tests.empty() ? "true" : joined(tests, " && \\\n  ");
}

std::string print_target_tests() {
  std::string text(kF16c);
  for (const Target& target : built_in_targets()) {
    if (target.name == "host" || !target.is(Architecture::X86) ||
        target.instructions.features.empty())
      continue;
    text += fmt::format("#define DOJO_RUNS_{} ({})\n", target.name, feature_test(target));
  }
  return text;
}

std::string print_section_start(const Target& target) {
  if (target.instructions.features.empty()) return "";
  // One command compiles all the sections, so what flags would say is said here.
  std::string tuning;
  for (const std::string& flag : target.compiler_flags) {
    if (flag.find('=') != std::string::npos) tuning += "," + flag.substr(2);
  }
  return fmt::format(kSectionStart, enabled_features(target), tuning);
}

std::string print_section_end(const Target& target) {
  return std::string(target.instructions.features.empty() ? "" : kSectionEnd);
}

std::string print_end_of_instructions(const Target& target) {
  return std::string(target.instructions.features.empty() ? "" : kX86End);
}

std::string processor_test(const std::string& result) {
  return fmt::format("if (!dojo_processor_suits()) return {};", result);
}

}  // namespace dojo::emit
