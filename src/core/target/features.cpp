#include "core/target/features.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "support/error.h"

namespace dojo {
namespace {

const FeatureFacts& facts_of(Feature feature) {
  return feature_table()[static_cast<std::size_t>(feature)];
}

std::string_view least_of(Architecture architecture) {
  switch (architecture) {
    case Architecture::Portable: return "";
    case Architecture::X86: return "SSE2";
    case Architecture::Arm: return "64-bit Arm";
    case Architecture::RiscV: return "RV64GC, V 1.0";
    case Architecture::Cuda: return "CUDA, compute capability 7.5";
    case Architecture::OpenCl: return "OpenCL 1.2";
  }
  internal_error("unknown architecture");
}

}  // namespace

std::span<const FeatureFacts> feature_table() {
  using enum Feature;
  static const std::vector<FeatureFacts> kTable{
      {Avx2, "avx2", "AVX2", {}},
      {Fma, "fma", "FMA", {}},
      {F16c, "f16c", "F16C", {}},
      {Avx512F, "avx512f", "AVX-512 F", {Avx2, Fma, F16c}},
      {Avx512Vl, "avx512vl", "AVX-512 VL", {Avx512F}},
      {Avx512Bw, "avx512bw", "AVX-512 BW", {Avx512F}},
      {Avx512Dq, "avx512dq", "AVX-512 DQ", {Avx512F}},
  };
  return kTable;
}

Features with_implied(const Features& features) {
  Features all = features;
  for (const Feature feature : features) {
    all.merge(with_implied(facts_of(feature).implied));
  }
  return all;
}

std::vector<std::string> names_of(const Features& features) {
  std::vector<std::string> names;
  for (const Feature feature : features) {
    names.emplace_back(facts_of(feature).name);
  }
  return names;
}

bool InstructionSet::includes(const InstructionSet& other) const {
  return other.architecture == Architecture::Portable ||
         (architecture == other.architecture && std::ranges::includes(features, other.features));
}

bool InstructionSet::operator<(const InstructionSet& other) const {
  return std::tuple(architecture, features.size(), features) <
         std::tuple(other.architecture, other.features.size(), other.features);
}

std::string_view name_of(Architecture architecture) {
  switch (architecture) {
    case Architecture::X86: return "x86_64";
    case Architecture::Arm: return "aarch64";
    case Architecture::RiscV: return "riscv64";
    default: return "";
  }
}

std::string requirements_of(const InstructionSet& instructions) {
  if (instructions.features.empty()) return std::string(least_of(instructions.architecture));
  Features said = instructions.features;
  for (const Feature feature : instructions.features) {
    std::erase_if(said, [&](Feature each) { return facts_of(feature).implied.contains(each); });
  }
  std::vector<std::string_view> titles;
  for (const Feature feature : said) {
    titles.push_back(facts_of(feature).title);
  }
  return fmt::format("{}", fmt::join(titles, ", "));
}

}  // namespace dojo
