#include "core/target/built_in.h"

namespace dojo::built_in {

Target portable() { return {.name = "portable"}; }

}  // namespace dojo::built_in
