#include "core/target/built_in.h"

namespace dojo::built_in {

Target avx512() {
  return {.name = "avx512",
          .instructions = {Architecture::X86,
                           with_implied({Feature::Avx512Vl, Feature::Avx512Bw, Feature::Avx512Dq})},
          .vector_bytes = 64,
          .vector_registers = 32,
          .has_fma = true,
          .has_cheap_masks = true,
          .has_streaming_stores = true,
          .l2_bytes = std::int64_t{1} << 20,
          .l3_bytes = std::int64_t{16} << 20,
          .compiler_flags = {"-mtune=skylake-avx512", "-mprefer-vector-width=512"}};
}

}  // namespace dojo::built_in
