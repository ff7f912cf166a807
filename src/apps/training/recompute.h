// Trading time for memory, a block of layers at a time.
#pragma once

#include "apps/language/outlines.h"

namespace dojo::training {

/// The backward lines, which now compute again what lies between each seam and the next, just
/// before they need it.
std::vector<language::Line> with_recomputation(const std::vector<language::Line>& forward,
                                               std::vector<language::Line> backward,
                                               std::span<const std::string> seams);

}  // namespace dojo::training
