#pragma once

#include "analysis/safety/requirements.h"
#include "analysis/safety/sites.h"

namespace dojo::safety {

/// Throws a SourceError if an element of a temporary or result is read before it is written, or an
/// element of a result is never written. A fault that only a mismatch of sizes causes forbids those
/// sizes instead. What cannot be decided is accepted.
void require_defined(const Program& program, const Sites& sites, Translator& translator,
                     Requirements& requirements);

}  // namespace dojo::safety
