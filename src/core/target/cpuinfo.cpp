#include "core/target/cpuinfo.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>

#include "support/text.h"

namespace dojo {
namespace {

/// Each name, in lower case, with its value for each core that has one.
using CpuFields = std::map<std::string, std::vector<std::string>>;
using Verdict = std::pair<InstructionSet, std::string>;

/// The tuning store's name for a processor ends with one of these, so they never change.
const std::map<std::string_view, std::string_view> kStoreSuffixes{{"avx2", "AVX2"},
                                                                  {"avx512", "AVX-512"}};

std::string without_margins(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r");
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(" \t\r") + 1 - first);
}

std::string in_lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char each) { return std::tolower(each); });
  return text;
}

CpuFields fields_in(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  CpuFields fields;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    fields[in_lower_case(without_margins(line.substr(0, colon)))].push_back(
        without_margins(line.substr(colon + 1)));
  }
  return fields;
}

std::string first_value(const CpuFields& fields, const std::string& name) {
  return fields.contains(name) ? fields.at(name).front() : "";
}

/// Those of `wanted` that some core's list lacks.
std::vector<std::string> lacking(const std::vector<std::string>& lists,
                                 std::vector<std::string> wanted) {
  std::erase_if(wanted, [&](const std::string& flag) {
    return std::ranges::all_of(lists, [&](const std::string& list) {
      return std::ranges::count(words_of(in_lower_case(list)), flag) > 0;
    });
  });
  return wanted;
}

Verdict verdict_on_x86(const std::vector<std::string>& flags) {
  if (const auto absent = lacking(flags, {"lm", "sse2"}); !absent.empty())
    return {InstructionSet{Architecture::Portable},
            "it is no x86-64, as it lacks " + listed(absent)};
  InstructionSet present{Architecture::X86};
  for (const FeatureFacts& facts : feature_table()) {
    if (lacking(flags, {std::string(facts.name)}).empty()) present.features.insert(facts.feature);
  }
  const InstructionSet& used = widest_target_within(present).instructions;
  std::string reason = "it is an x86-64 with " + requirements_of(used);
  for (const Target& wider : built_in_targets()) {
    if (!wider.is(Architecture::X86) || wider.name == "host" ||
        present.includes(wider.instructions))
      continue;
    reason += " that lacks " + listed(lacking(flags, names_of(wider.instructions.features)));
    break;
  }
  return {used, reason};
}

Verdict verdict_on_arm(const std::vector<std::string>& features) {
  if (!lacking(features, {"asimd"}).empty())
    return {InstructionSet{Architecture::Portable}, "it lacks the vectors of 64-bit Arm (asimd)"};
  const bool has_sve = lacking(features, {"sve"}).empty();
  return {InstructionSet{Architecture::Arm},
          fmt::format("it is a 64-bit Arm with asimd{}", has_sve ? "; Dojo does not use SVE" : "")};
}

/// T-Head's first cores say `v` of a draft, whose encodings differ. Each kernel shows it otherwise.
bool has_draft_vectors(const CpuFields& fields) {
  const std::string isa = in_lower_case(first_value(fields, "isa"));
  const std::string core = in_lower_case(first_value(fields, "uarch"));
  const bool is_early_thead =
      first_value(fields, "mvendorid") == "0x5b7" && first_value(fields, "marchid") == "0x0";
  // Kernels that list the privilege modes are older than Linux's support for V 1.0.
  const bool lists_modes = isa.ends_with("vu") || isa.ends_with("vsu");
  return is_early_thead || lists_modes || core == "thead,c906" || core == "thead,c910" ||
         isa.find("xtheadvector") != std::string::npos || isa.find("v0p") != std::string::npos ||
         first_value(fields, "cpu-vector").starts_with("0.");
}

Verdict verdict_on_riscv(const CpuFields& fields) {
  // Extensions with longer names, which may hold a v, start with s, x or z.
  const auto has_vectors = [](const std::string& isa) {
    const std::string letters = in_lower_case(isa);
    return letters.starts_with("rv64") && letters.find('v', 4) < letters.find_first_of("_sxz", 4);
  };
  if (!std::ranges::all_of(fields.at("isa"), has_vectors))
    return {InstructionSet{Architecture::Portable},
            "it is a RISC-V without the 64-bit V extension"};
  if (has_draft_vectors(fields))
    return {InstructionSet{Architecture::Portable},
            "its vectors are a draft's, not those of V 1.0"};
  return {InstructionSet{Architecture::RiscV}, "it is a 64-bit RISC-V with the V extension"};
}

Verdict verdict_on(const CpuFields& fields) {
  if (fields.contains("flags")) return verdict_on_x86(fields.at("flags"));
  if (fields.contains("features") && fields.contains("cpu implementer"))
    return verdict_on_arm(fields.at("features"));
  if (in_lower_case(first_value(fields, "isa")).starts_with("rv")) return verdict_on_riscv(fields);
  return {InstructionSet{Architecture::Portable}, "Dojo knows no vector instructions of it"};
}

/// A file that is cut down to one core may still say how many share its package.
int threads_in(const CpuFields& fields) {
  constexpr int kMostThreads = 1024;
  const std::string siblings = first_value(fields, "siblings");
  int threads = 1;
  std::from_chars(siblings.data(), siblings.data() + siblings.size(), threads);
  if (fields.contains("processor"))
    threads = std::max(threads, static_cast<int>(fields.at("processor").size()));
  return std::clamp(threads, 1, kMostThreads);
}

}  // namespace

std::optional<ProcessorFacts> read_cpuinfo(std::string_view text) {
  const CpuFields fields = fields_in(text);
  const auto has = [&](const char* name) { return fields.contains(name); };
  const auto telling = {"processor", "cpu", "vendor_id", "model name", "flags", "features", "isa"};
  if (std::ranges::none_of(telling, has)) return std::nullopt;
  const auto [instructions, reason] = verdict_on(fields);
  return ProcessorFacts{printable(model_in_cpuinfo(text, instructions)), instructions, reason,
                        threads_in(fields)};
}

std::string model_in_cpuinfo(std::string_view text, const InstructionSet& instructions) {
  const CpuFields fields = fields_in(text);
  std::vector<std::string> details;
  for (const std::string key : {"cpu family", "model", "cpu implementer", "cpu part", "uarch"}) {
    if (fields.contains(key))
      details.push_back(key.substr(key.find(' ') + 1) + " " + first_value(fields, key));
  }
  if (const auto suffix = kStoreSuffixes.find(name_of(instructions));
      suffix != kStoreSuffixes.end())
    details.emplace_back(suffix->second);
  std::string name = first_value(fields, fields.contains("model name") ? "model name" : "cpu");
  if (name.empty()) name = "unnamed";
  return details.empty() ? name : fmt::format("{} ({})", name, fmt::join(details, ", "));
}

std::optional<InstructionSet> instructions_of_model(const std::string& model) {
  for (const auto& [target, suffix] : kStoreSuffixes) {
    if (model.ends_with(fmt::format("{})", suffix))) return target_named(target).instructions;
  }
  if (model.find("(implementer ") != std::string::npos) return InstructionSet{Architecture::Arm};
  if (model.find("(family ") != std::string::npos) return InstructionSet{Architecture::X86};
  return std::nullopt;
}

}  // namespace dojo
