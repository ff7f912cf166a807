#include "core/target/built_in.h"

namespace dojo::built_in {

Target avx2() {
  return {.name = "avx2",
          .instructions = InstructionSet::Avx2,
          .vector_bytes = 32,
          .has_fma = true,
          .has_streaming_stores = true,
          .compiler_flags = {"-mavx2", "-mfma", "-mf16c", "-mtune=haswell"}};
}

}  // namespace dojo::built_in
