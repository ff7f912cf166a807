// The values of `format` that are supported.
#pragma once

#include <string>

#include "apps/sampling/text/automaton.h"

namespace dojo::sampling {

/// The usual ways to write it, all of which are valid. Fails on a name that it does not know.
Automaton automaton_of_format(const std::string& name, Budget& budget);
/// In characters.
std::uint32_t longest_of_format(const std::string& name);

}  // namespace dojo::sampling
