#pragma once

#include <string_view>
#include <vector>

#include "frontend/notation/lexer.h"
#include "frontend/notation/syntax.h"

namespace dojo::notation {

/// The kernels and models of a cleaned source; at least one. Throws a SourceError.
FileSyntax parse(std::string_view source);
FileSyntax parse(std::vector<Token> tokens);

}  // namespace dojo::notation
