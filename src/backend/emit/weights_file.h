// The format of NAME.weights: a header, then each array on a cache line's boundary.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "support/array.h"

namespace dojo {

inline constexpr std::string_view kWeightsMark = "DOJO.WTS";
inline constexpr std::int64_t kWeightsHeaderBytes = 64;

/// What a library knows of its weights. Any values may be laid out so.
struct WeightsLayout {
  std::int64_t bytes = kWeightsHeaderBytes;
  /// A hash of which array lies where, and how it was packed.
  std::uint64_t hash = 0;
  /// One array is stored as it came. A file of Dojo 0.1, which has no hash, can then be trusted.
  bool is_only_one_possible = false;
};

/// The header's first words: the mark, the format, the file's bytes and the layout's hash.
std::array<std::uint64_t, 4> weights_preamble(const WeightsLayout& layout);

/// The whole header, which ends with a checksum of what follows it in `file`.
std::string weights_header(const WeightsLayout& layout, const Array& file);

/// Why a library with that layout would not load the file, if it would not.
std::optional<std::string> objection_to_weights(const WeightsLayout& layout, const Array& file);

}  // namespace dojo
