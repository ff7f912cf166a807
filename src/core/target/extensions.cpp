#include "core/target/extensions.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace dojo {

std::span<const ExtensionFacts> extension_table() {
  using enum Extension;
  constexpr unsigned kHwcap = 16;
  constexpr unsigned kHwcap2 = 26;
  static constexpr ExtensionFacts kTable[] = {
      {AvxVnni, "avxvnni", "AVX-VNNI", "avx2", 4, 1U << 4},
      {Avx512Vnni, "avx512vnni", "AVX-512 VNNI", "avx512", 2, 1U << 11},
      {Avx512Bf16, "avx512bf16", "AVX-512 BF16", "avx512", 4, 1U << 5, Avx512Vnni},
      {Amx, "amx", "AMX", "avx512", 3, (1U << 22) | (1U << 24) | (1U << 25), Avx512Vnni, 18},
      {DotProduct, "dotprod", "DotProd", "neon", kHwcap, 1U << 20},
      {I8mm, "i8mm", "I8MM", "neon", kHwcap2, 1U << 13},
      {Bf16, "bf16", "BF16", "neon", kHwcap2, 1U << 14},
  };
  return kTable;
}

const ExtensionFacts& facts_of(Extension extension) {
  return extension_table()[static_cast<std::size_t>(extension)];
}

Extension extension_named(std::string_view name, std::string_view base) {
  std::vector<std::string> others;
  for (const ExtensionFacts& facts : extension_table()) {
    if (facts.base != base) continue;
    if (facts.name == name) return facts.extension;
    others.emplace_back(facts.name);
  }
  fail("the target {} has no extension {}; it has {}", base, in_quotes(std::string(name)),
       others.empty() ? "none" : listed(others));
}

std::vector<std::string> names_of(const Extensions& extensions) {
  std::vector<std::string> names;
  for (const Extension extension : extensions) {
    const auto implies_it = [&](Extension other) { return facts_of(other).implies == extension; };
    if (std::ranges::none_of(extensions, implies_it)) names.emplace_back(facts_of(extension).name);
  }
  return names;
}

}  // namespace dojo
