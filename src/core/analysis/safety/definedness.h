#pragma once

#include "core/analysis/safety/requirements.h"
#include "core/analysis/safety/sites.h"

namespace dojo::safety {

enum class Demand : std::uint8_t {
  /// Each element of a temporary or result is written before it is read, at every size.
  ReadsAtAllSizes,
  /// Results are written whole too, but a fault that only a mismatch of sizes causes is mended by
  /// forbidding those sizes.
  ReadsAndResults,
};

/// Throws a SourceError if the demand is not met. What cannot be decided is accepted.
void require_defined(const Program& program, const Sites& sites, Demand demand,
                     Translator& translator, Requirements& requirements);

}  // namespace dojo::safety
