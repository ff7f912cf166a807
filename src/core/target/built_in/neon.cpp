#include "core/target/built_in.h"

namespace dojo::built_in {

Target neon() {
  return {.name = "neon",
          .instructions = {Architecture::Arm},
          .vector_registers = 32,
          .has_fma = true,
          .operations_per_cycle = 4,
          .loads_per_cycle = 3,
          .l1_bytes = std::int64_t{64} << 10,
          .l2_bytes = std::int64_t{512} << 10};
}

}  // namespace dojo::built_in
