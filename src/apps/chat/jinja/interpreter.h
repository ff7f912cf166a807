// Runs a template's statements.
#pragma once

#include "apps/chat/jinja/syntax/tree.h"

namespace dojo::chat::jinja {

/// Needs a Budget. Throws a SourceError.
Text interpret(const Block& root, const Dict& variables);

}  // namespace dojo::chat::jinja
