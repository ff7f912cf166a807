// From the names of one program to those of another that differs in nothing else.
#pragma once

#include "tune/store/store.h"

namespace dojo::store {

/// The measurement of `from`, with its moves and choices in the names of `to`. Throws an Error if a
/// move cannot be played on both.
Measurement translate(Measurement measurement, const Program& from, const Program& to);

}  // namespace dojo::store
