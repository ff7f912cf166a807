#pragma once

#include <string_view>

#include "apps/sampling/schema/document.h"

namespace dojo::sampling {

/// Fails, with its path, on a keyword that is malformed or not supported.
Document read_schema(std::string_view json_text, Budget& budget);

}  // namespace dojo::sampling
