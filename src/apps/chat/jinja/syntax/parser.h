// Parses a template's tags.
#pragma once

#include <string_view>

#include "apps/chat/jinja/syntax/tree.h"

namespace dojo::chat::jinja {

/// Throws a SourceError.
Block parse_template(std::string_view source);

}  // namespace dojo::chat::jinja
