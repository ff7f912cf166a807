// NAME.weights: its format, and the C that loads it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "backend/emit/unit.h"
#include "support/array.h"

namespace dojo {

/// A model's constants as the bytes of their file: a header, then each on a cache line's boundary.
struct Weights {
  Array bytes;
  std::vector<std::int64_t> offsets;
};

/// Those that are seldom read go last, so that they share no page with the others.
Weights pack_weights(const std::vector<Array>& constants, const std::set<std::size_t>& seldom_read);

namespace emit {

/// Adds the codes that loading can give, which have the same values in every model's library.
void add_loading_errors(ErrorCodes& errors);
/// What the loader includes. It must come before any other header.
std::string print_loader_includes(bool embeds);
/// Defines NAME_map, which verifies the file and maps it, and NAME_unmap.
std::string print_weights_mapping(const Weights& weights, bool embeds, Unit& unit);
/// Those too, and for a CPU NAME_model, whose `weights` points at the file's first byte, NAME_load
/// and NAME_free.
std::string print_loader(const Weights& weights, bool embeds, Unit& unit);

}  // namespace emit
}  // namespace dojo
