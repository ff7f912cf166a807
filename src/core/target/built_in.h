// The targets that have names. Each is a file under built_in/.
#pragma once

#include "core/target/target.h"

// The first target with an instruction set is that set's baseline, and lends it its name.
#define DOJO_EACH_TARGET(APPLY) \
  APPLY(sse2)                   \
  APPLY(avx2)                   \
  APPLY(avx512)                 \
  APPLY(neon)                   \
  APPLY(rvv)                    \
  APPLY(portable)               \
  APPLY(cuda)                   \
  APPLY(opencl)

namespace dojo::built_in {

#define DOJO_DECLARE_TARGET(name) Target name();
DOJO_EACH_TARGET(DOJO_DECLARE_TARGET)
#undef DOJO_DECLARE_TARGET

}  // namespace dojo::built_in
