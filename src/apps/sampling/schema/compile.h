#pragma once

#include "apps/sampling/schema/document.h"
#include "apps/sampling/schema/grammar.h"

namespace dojo::sampling {

/// Fails if nothing satisfies the schema, or if the branches of a `oneOf` might overlap.
Grammar compile_schema(const Document& document, Budget& budget);

}  // namespace dojo::sampling
