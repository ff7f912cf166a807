// The strings that a schema's `pattern` accepts.
#pragma once

#include <string_view>

#include "apps/sampling/text/automaton.h"

namespace dojo::sampling {

/// The pattern may match anywhere in a string, unless it has anchors.
Automaton automaton_of_pattern(std::string_view pattern, Budget& budget);

}  // namespace dojo::sampling
