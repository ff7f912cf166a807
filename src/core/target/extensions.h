// Instructions that only matrix units need. They make no target of their own, and a library asks
// for one only if its code uses it.
#pragma once

#include <set>
#include <span>

#include "core/target/features.h"

namespace dojo {

enum class Extension : std::uint8_t { AvxVnni, Avx512Vnni, DotProduct, I8mm };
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
  unsigned bit;
};

/// In the order of Extension.
std::span<const ExtensionFacts> extension_table();
const ExtensionFacts& facts_of(Extension extension);

/// Fails unless it extends the built-in target `base`.
Extension extension_named(std::string_view name, std::string_view base);
std::vector<std::string> names_of(const Extensions& extensions);

}  // namespace dojo
