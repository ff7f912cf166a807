#include "core/target/built_in.h"

namespace dojo::built_in {

Target sse2() {
  return {.name = "x86-64",
          .instructions = {Architecture::X86},
          .has_streaming_stores = true,
          .compiler_flags = {"-msse2", "-mtune=generic"}};
}

}  // namespace dojo::built_in
