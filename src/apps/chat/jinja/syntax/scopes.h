// What Jinja settles about names before it renders anything.
#pragma once

#include "apps/chat/jinja/syntax/tree.h"

namespace dojo::chat::jinja {

/// Fills in each block's `hidden`. If the first thing that a scope does with a name, outside the
/// scopes within it, is to set it outside any `if`, and no scope around it mentions the name, then
/// until it is set the name is undefined. So this prints nothing, whatever `x` was given as:
///
///     {% for i in [1] %}{{ x }}{% endfor %}{% set x = 1 %}
///
/// Throws a SourceError for a `break` outside a loop, and for an unknown filter or test, unless
/// that is under a condition: real templates have such branches, for other interpreters.
void resolve_scopes(Block& root);

}  // namespace dojo::chat::jinja
