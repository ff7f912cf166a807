#include "core/target/built_in.h"

namespace dojo::built_in {

Target rvv() {
  return {.name = "rvv",
          .instructions = {Architecture::RiscV},
          .vector_registers = 32,
          .has_fma = true,
          .has_cheap_masks = true,
          .l2_bytes = std::int64_t{512} << 10,
          .l3_bytes = std::int64_t{2} << 20};
}

}  // namespace dojo::built_in
