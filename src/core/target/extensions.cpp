#include "core/target/extensions.h"

#include "support/error.h"
#include "support/text.h"

namespace dojo {

std::span<const ExtensionFacts> extension_table() {
  using enum Extension;
  constexpr unsigned kHwcap = 16;
  constexpr unsigned kHwcap2 = 26;
  static constexpr ExtensionFacts kTable[] = {
      {AvxVnni, "avxvnni", "AVX-VNNI", "avx2", 4, 4},
      {Avx512Vnni, "avx512vnni", "AVX-512 VNNI", "avx512", 2, 11},
      {DotProduct, "dotprod", "DotProd", "neon", kHwcap, 20},
      {I8mm, "i8mm", "I8MM", "neon", kHwcap2, 13},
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
    names.emplace_back(facts_of(extension).name);
  }
  return names;
}

}  // namespace dojo
