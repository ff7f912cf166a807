// The copies that a contraction makes of its operands, in the order and the type that it reads.
#pragma once

#include "tune/expert/roles.h"

namespace dojo::expert {

struct Panels {
  /// The nest that reads them, and the loop before which they are filled.
  std::string nest;
  std::string place;
  /// Up to the one along the lanes.
  Words dimensions;
};

/// Packs the operands that the lanes read, at build time if it can. Returns the nests that fill
/// the others.
Words pack_panels(Player& player, const Panels& panels, const Roles& roles, const Shape& shape);
/// `unit` is the one that will read the panels, or null.
void schedule_fills(Player& player, const Words& fills, const MatrixUnit* unit);

/// Transposes or widens the operand that the lanes share, if that pays. Returns whether it did.
bool copy_broadcast_operand(Player& player, const Nest& nest, const Shape& shape);

/// A panel is read many times for each time that it is filled, so that is when to convert it.
void widen_if_narrow(Player& player, const std::string& panel, const std::string& nest);

}  // namespace dojo::expert
