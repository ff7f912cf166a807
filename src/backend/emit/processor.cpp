#include "backend/emit/processor.h"

#include "backend/emit/text.h"
#include "emit_c.h"

namespace dojo::emit {
namespace {

std::string enabled_features(const Target& target) {
  return joined(names_of(target.instructions.features), ",");
}

std::string native_condition(const Target& target) {
  if (target.is(Architecture::Arm)) return "defined(__aarch64__)";
  if (!target.is(Architecture::RiscV)) return "defined(__x86_64__)";
  return fmt::format("__clang_major__ >= 19 && __riscv_v_min_vlen >= {}", 8 * target.vector_bytes);
}

}  // namespace

Target least_to_run(Target target) {
  std::erase_if(target.extensions, [](Extension each) { return facts_of(each).state != 0; });
  return target;
}

std::string print_instructions(const Target& target) {
  if (target.is(Architecture::Portable)) return std::string(c_text::any_processor);
  std::string text = filled(c_text::native, {{"condition", native_condition(target)}});
  if (target.is(Architecture::RiscV)) {
    return text + filled(c_text::riscv, {{"bytes", std::to_string(target.vector_bytes)},
                                         {"otherwise", std::string(c_text::any_processor)}});
  }
  for (const Extension extension : target.extensions) {
    const ExtensionFacts& facts = facts_of(extension);
    text += filled(c_text::extension, {{"name", std::string(facts.name)},
                                       {"word", std::to_string(facts.word)},
                                       {"bits", fmt::format("{:#x}", facts.bits)},
                                       {"state", std::to_string(facts.state)}});
  }
  if (target.is(Architecture::Arm) && !target.extensions.empty()) {
    return text + filled(c_text::arm_start, {{"test", feature_test(target)},
                                             {"otherwise", std::string(c_text::any_processor)}});
  }
  if (!target.is(Architecture::Arm)) text += c_text::f16c;
  if (target.instructions.features.empty()) return text.append(c_text::any_processor);
  return text + filled(c_text::x86_start, {{"test", feature_test(least_to_run(target))},
                                           {"features", enabled_features(target)},
                                           {"otherwise", std::string(c_text::any_processor)}});
}

std::string feature_test(const Target& target) {
  std::vector<std::string> tests;
  for (const std::string& feature : names_of(target.instructions.features)) {
    tests.push_back(feature == "f16c" ? "DOJO_HAS_F16C"
                                      : fmt::format("__builtin_cpu_supports(\"{}\")", feature));
  }
  for (const Extension extension : target.extensions) {
    tests.push_back(fmt::format("dojo_has_{}()", facts_of(extension).name));
  }
  return tests.empty() ? "true" : joined(tests, " && \\\n  ");
}

std::string print_target_tests() {
  std::string text(c_text::f16c);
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
  return filled(c_text::section_start,
                {{"features", enabled_features(target)}, {"tuning", tuning}});
}

std::string print_section_end(const Target& target) {
  return std::string(target.instructions.features.empty() ? "" : c_text::section_end);
}

std::string print_end_of_instructions(const Target& target) {
  return std::string(target.instructions.features.empty() ? "" : c_text::x86_end);
}

std::string processor_test(const std::string& result) {
  return fmt::format("if (!dojo_processor_suits()) return {};", result);
}

}  // namespace dojo::emit
