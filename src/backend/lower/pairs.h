// Two vector statements that write the even and the odd elements of an array, as of complex
// numbers, store whole registers.
#pragma once

#include "backend/lower/scope.h"

namespace dojo::lowering {

/// Whether they do so in this register, and the first's store can wait for the second's.
bool writes_pairs(const Assign& even, const Assign& odd, const Scope& scope);

void store_pairs(const Access& even_target, const code::Value& even, const code::Value& odd,
                 const Scope& scope);

}  // namespace dojo::lowering
