// What a processor can do beyond its architecture's least, and how each tool names that.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dojo {

/// The language that the emitter writes. `Portable` is C for any processor.
enum class Architecture : std::uint8_t { Portable, X86, Arm, RiscV, Cuda, OpenCl };

enum class Feature : std::uint8_t { Avx2, Fma, F16c, Avx512F, Avx512Vl, Avx512Bw, Avx512Dq };
using Features = std::set<Feature>;

struct FeatureFacts {
  Feature feature;
  /// As /proc/cpuinfo, `-m`, `#pragma GCC target` and `__builtin_cpu_supports` all spell it.
  std::string_view name;
  /// For people.
  std::string_view title;
  Features implied;
};

/// In the order of Feature.
std::span<const FeatureFacts> feature_table();

/// With all that they imply.
Features with_implied(const Features& features);
std::vector<std::string> names_of(const Features& features);

struct InstructionSet {
  Architecture architecture = Architecture::Portable;
  Features features;

  bool has(Feature feature) const { return features.contains(feature); }
  /// Whether a processor with these can run code for those.
  bool includes(const InstructionSet& other) const;
  bool operator==(const InstructionSet&) const = default;
  /// Any order in which a set comes after those that it includes.
  bool operator<(const InstructionSet& other) const;
  bool operator>(const InstructionSet& other) const { return other < *this; }
};

/// As in `aarch64`. Empty for what is no processor's own.
std::string_view name_of(Architecture architecture);

/// What a processor or machine must have, as in `AVX2, FMA, F16C`. Empty if any will do.
std::string requirements_of(const InstructionSet& instructions);

}  // namespace dojo
