#include "core/target/built_in.h"

namespace dojo::built_in {

Target avx2() {
  return {.name = "avx2",
          .instructions = {Architecture::X86, {Feature::Avx2, Feature::Fma, Feature::F16c}},
          .vector_bytes = 32,
          .has_fma = true,
          .has_streaming_stores = true,
          .compiler_flags = {"-mtune=haswell"}};
}

}  // namespace dojo::built_in
