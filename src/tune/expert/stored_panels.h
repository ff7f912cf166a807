#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Opens and marks each product with an operand that lies in panels already, as in
/// `w[j // 32, k, j % 32]`. Where the number of rows is open, it gets a copy for one row, one for a
/// few and one for many, which all read those panels.
void tile_products_with_panels(Player& player);

}  // namespace dojo::expert
