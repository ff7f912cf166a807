#include "core/target/built_in.h"

namespace dojo::built_in {

Target opencl() {
  return {.name = "opencl", .instructions = {Architecture::OpenCl}, .has_fma = true};
}

}  // namespace dojo::built_in
