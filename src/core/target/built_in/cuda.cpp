#include "core/target/built_in.h"

namespace dojo::built_in {

/// It has machine code for Ampere to Hopper, and PTX that a driver compiles for other cards.
Target cuda() {
  return {.name = "cuda",
          .instructions = {Architecture::Cuda},
          .has_fma = true,
          .block_threads = 1024,
          .shared_bytes = std::int64_t{48} << 10,
          .compiler_flags = {"-arch=compute_75", "-code=compute_75,sm_80,sm_90"}};
}

}  // namespace dojo::built_in
