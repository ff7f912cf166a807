#pragma once

#include <string_view>
#include <vector>

#include "frontend/notation/syntax.h"

namespace dojo::notation {

/// The kernels of a cleaned source; at least one. Throws a SourceError.
std::vector<KernelSyntax> parse(std::string_view source);

}  // namespace dojo::notation
