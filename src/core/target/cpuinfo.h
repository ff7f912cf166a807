// What the text of /proc/cpuinfo says of a machine, this one or another.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/target/target.h"

namespace dojo {

struct ProcessorFacts {
  /// As model_in_cpuinfo() gives it.
  std::string model;
  /// The widest that every core has, and why, as in `it has avx2 but lacks avx512f`.
  InstructionSet instructions;
  std::string reason;
  int threads = 1;
};

/// Nothing if the text has no `name : value` lines about a processor.
std::optional<ProcessorFacts> read_cpuinfo(std::string_view text);

/// As in `AMD EPYC (family 26, model 2, AVX-512)`. A virtual machine may give many models one name,
/// and may hide some of their instructions. The tuning store is keyed by this.
std::string model_in_cpuinfo(std::string_view text, const InstructionSet& instructions);
/// What that says of the instructions, if it can be told.
std::optional<InstructionSet> instructions_of_model(const std::string& model);

}  // namespace dojo
