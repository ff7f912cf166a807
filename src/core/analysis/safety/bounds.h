#pragma once

#include "core/analysis/facts.h"
#include "core/analysis/safety/requirements.h"

namespace dojo::safety {

/// Forbids the sizes at which an access is certain to leave its buffer, and returns whether that
/// keeps it inside. Throws a SourceError if it leaves the buffer at every size at which it runs.
/// `facts` are those that hold where it does.
bool confine(const Use& use, const Buffer& buffer, const Facts& facts, Translator& translator,
             Requirements& requirements);

}  // namespace dojo::safety
