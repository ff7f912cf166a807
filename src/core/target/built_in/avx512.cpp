#include "core/target/built_in.h"

namespace dojo::built_in {

Target avx512() {
  return {.name = "avx512",
          .instructions = InstructionSet::Avx512,
          .vector_bytes = 64,
          .vector_registers = 32,
          .has_fma = true,
          .has_cheap_masks = true,
          .has_streaming_stores = true,
          .l2_bytes = std::int64_t{1} << 20,
          .l3_bytes = std::int64_t{16} << 20,
          .compiler_flags = {"-mavx2", "-mfma", "-mf16c", "-mavx512f", "-mavx512vl", "-mavx512bw",
                             "-mavx512dq", "-mtune=skylake-avx512", "-mprefer-vector-width=512"}};
}

}  // namespace dojo::built_in
