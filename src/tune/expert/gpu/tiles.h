// Which register tile a product gets on a GPU.
#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// One side of a block's tile: its threads, and the elements that each has.
struct TileSide {
  std::int64_t threads = 1;
  std::int64_t each = 1;
  std::int64_t length() const { return threads * each; }
};

struct BlockTile {
  TileSide rows;
  TileSide columns;
  /// The terms that pass through shared memory at a time.
  std::int64_t depth = 1;
};

struct ProductSizes {
  double batch = 1;
  double rows = 1;
  double columns = 1;
  double terms = 1;
  /// The sums of one element, and the registers that they take with their totals.
  int sums = 1;
  int registers = 1;
  /// The bytes of one term in one row, and in one column.
  int row_bytes = 4;
  int column_bytes = 4;
};

/// Throws a Refusal if the target has room for none.
BlockTile choose_tile(const Player& player, const std::string& nest, const ProductSizes& sizes);

}  // namespace dojo::expert
