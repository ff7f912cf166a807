#pragma once

#include <vector>

#include "apps/language/config.h"

namespace dojo::language {

/// The angle by which each pair of a head's features turns from one position to the next. They are
/// computed in f32, as the models were trained. Fails on a kind of scaling that is not supported.
std::vector<float> rope_frequencies(const Config& config, std::int64_t head_size);

}  // namespace dojo::language
