#pragma once

#include <string_view>
#include <vector>

#include "frontend/notation/syntax.h"

namespace dojo::notation {

/// The kernels and models of a cleaned source; at least one. Throws a SourceError.
FileSyntax parse(std::string_view source);

}  // namespace dojo::notation
