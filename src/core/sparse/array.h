#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/error.h"

namespace dojo::sparse {

inline constexpr std::int64_t kLongestBlockSide = 1024;

struct BlockShape {
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  bool operator==(const BlockShape&) const = default;
};

/// Says that a matrix parameter is zero outside some blocks, which are stored row by row.
struct SparseArray {
  std::string name;
  BlockShape block;
  Location location;
  /// The number of blocks, if Dojo itself stored them. Their places then need no test.
  std::optional<std::int64_t> count;
  /// Each block is stored column by column.
  bool is_turned = false;
};

}  // namespace dojo::sparse
