// What makes a gradient short and quick, once it is right.
#pragma once

#include "core/grad/draft.h"

namespace dojo::grad {

/// Drops what the `results` do not need, declares and clears each temporary just before its first
/// use, and lets a sum that follows a clearing take its place.
Block tidied(const Block& body, const Names& results);

/// Gives each assignment the name that a reader would.
Block with_default_names(const Block& body);

}  // namespace dojo::grad
