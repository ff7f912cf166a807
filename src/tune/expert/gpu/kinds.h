// The kinds of nest that a GPU treats differently.
#pragma once

#include <optional>

#include "tune/expert/nest.h"

namespace dojo::expert {

/// The free loops of a product of two sets of operands, each list outermost first.
struct Product {
  /// They move both sets, only the first, and only the second.
  std::vector<const Nest*> batch;
  std::vector<const Nest*> rows;
  std::vector<const Nest*> columns;
  /// The innermost loop of the sum.
  const Nest* terms = nullptr;
};
std::optional<Product> as_product(const Nest& nest);

/// The most iterations that any loops inside this one make during one of its own.
double trips_within(const Nest& loop);

/// Whether the loops inside `row` walk along memory, so that neighbouring threads should share
/// them.
bool has_rows(const Nest& row);

/// The greatest power of two that is at most `value`, kept between two others.
std::int64_t power_of_two(double value, std::int64_t least, std::int64_t most);

/// The threads of a block that has nothing else to go by.
std::int64_t usual_threads(const Target& target);
/// How many threads it takes to keep the GPU busy.
double ample_threads(const Target& target);

/// Merges loops that hold only each other, from the innermost outward, until the result has
/// `enough` iterations. Returns the loops that are left.
Words merge_outward(Player& player, Words loops, double enough);

/// Binds perfectly nested loops to the grid, or else as many of the outer ones as it can.
void bind_to_grid(Player& player, const Words& loops);

/// Binds a loop to threads, each of which takes `each` iterations at a time, in runs of up to four.
void bind_to_threads(Player& player, const std::string& loop, std::int64_t threads,
                     std::int64_t each, GpuLevel level = GpuLevel::Block);

}  // namespace dojo::expert
