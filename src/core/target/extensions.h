// Instructions that only matrix units need. They make no target of their own, and a library asks
// for one only if its code uses it.
#pragma once

#include <optional>
#include <set>
#include <span>

#include "core/target/features.h"

namespace dojo {

enum class Extension : std::uint8_t {
  AvxVnni,
  Avx512Vnni,
  Avx512Bf16,
  Amx,
  DotProduct,
  I8mm,
  Bf16
};
using Extensions = std::set<Extension>;

struct ExtensionFacts {
  Extension extension;
  /// As it follows a target's name, in `avx2+avxvnni`.
  std::string_view name;
  /// For people.
  std::string_view title;
  /// The built-in target that it extends.
  std::string_view base;
  /// Where the processor tells of it. On x86 the word is 4 * subleaf + register of CPUID's leaf 7,
  /// and on Arm it is the type that getauxval() takes.
  unsigned word;
  /// All of these must be set.
  std::uint32_t bits;
  /// Every processor that has it has this one too.
  std::optional<Extension> implies;
  /// Registers that Linux lets a process use only once it has asked: their number in XSAVE, or 0.
  /// It may refuse, so code that uses them can also do without.
  int state = 0;
};

/// In the order of Extension.
std::span<const ExtensionFacts> extension_table();
const ExtensionFacts& facts_of(Extension extension);

/// Fails unless it extends the built-in target `base`.
Extension extension_named(std::string_view name, std::string_view base);
/// Without those that others imply.
std::vector<std::string> names_of(const Extensions& extensions);

}  // namespace dojo
