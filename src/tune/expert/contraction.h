// Reductions whose lanes run across the results: matrix products, convolutions, column sums.
#pragma once

#include <optional>

#include "tune/expert/shape.h"

namespace dojo::expert {

bool is_contraction(const Nest& nest, const Shape& shape);

/// How many terms of the sum to take at a time, if not all: few enough that a block of the panels
/// stays in cache, or, where they are not packed, that all their rows can be streamed at once.
std::optional<std::int64_t> terms_per_block(const Player& player, const Nest& nest,
                                            const Shape& shape);

/// The size of all the panels that the reusing loops share, and how much of that a cache can keep.
double all_panel_bytes(const Nest& nest, const Shape& shape);
double panel_budget(const Target& target);

void schedule_contraction(Player& player, const Nest& nest, const Shape& shape);

}  // namespace dojo::expert
