#include "tune/expert/tiles.h"

#include <algorithm>
#include <cmath>

namespace dojo::expert {
namespace {

// In cycles, by Intel's figures for AMX.
/// Of one row of one instruction.
constexpr double kRowOfProduct = 1;
/// Of clearing the sums, waiting for the last product, and storing them.
constexpr double kEndsOfTile = 150;
/// Of loading, finishing and storing a vector of sums.
constexpr double kFinishedVector = 2;
constexpr double kPackedGroups = 4;

/// Lowering takes a row's groups from consecutive words, and gets the lanes' from packed panels.
bool suits_tiles(const Nest& terms, const Nest& rows, const Nest& columns) {
  return terms.operands.size() == 2 && std::ranges::all_of(terms.operands, [&](const Operand& operand) {
    if (is_panel(operand, terms, columns.name)) return operand.is_steady && !operand.uses(rows.name);
    return operand.is_steady && operand.stride(terms.name) == 1 && operand.uses(rows.name) &&
           !std::isnan(operand.stride(rows.name));
  });
}

double cycles_on_tiles(const Nest& nest, const Nest& rows, const Nest& columns,
                       const Target& target) {
  const Nest& terms = *spine_of(nest).back();
  const double side = terms.unit->tile_side;
  const auto count = [](const Nest& loop, double size) { return std::ceil(loop.extent / size); };
  const double tiles = count(rows, side * kTilesOnASide) * count(columns, side * kTilesOnASide);
  const double products = kRowOfProduct * rows.extent * count(columns, side);
  const double panel_rows = count(rows, side * kTilesOnASide) * count(columns, side) * terms.extent;
  const double loads = (target.costs.l2_line * panel_rows) +
                       (rows.extent * count(columns, side * kTilesOnASide) * count(terms, side) /
                        target.loads_per_cycle);
  const double results = trips(free_loops(nest));
  const double outer_terms = trips(spine_of(nest)) / results / terms.extent;
  const double each = (outer_terms * std::max(products * count(terms, side), loads)) +
                      (kEndsOfTile * tiles) + (kFinishedVector * rows.extent * count(columns, side));
  const bool packs = std::ranges::any_of(terms.operands, [&](const Operand& operand) {
    return operand.uses(columns.name) && !operand.is_constant;
  });
  const double panels = trips(spine_of(nest)) / trips(reusing_loops(nest, columns.name)) / side;
  return (each * results / (rows.extent * columns.extent)) + (packs ? kPackedGroups * panels : 0);
}

}  // namespace

std::vector<Shape> shapes_on_tiles(const Nest& nest, int lanes, const Target& target) {
  const Nest& terms = *spine_of(nest).back();
  if (!terms.unit || terms.unit->tile_side == 0 || !nest.is_likely) return {};
  const double most = terms.unit->tile_side * kTilesOnASide;
  std::vector<Shape> shapes;
  for (const Nest* columns : free_loops(nest)) {
    for (const Nest* rows : reusing_loops(nest, columns->name)) {
      if (rows == columns || rows->extent < 2 || !suits_tiles(terms, *rows, *columns)) continue;
      const auto side = [&](const Nest& loop) {
        return loop.is_open ? most : std::min(loop.extent, most);
      };
      shapes.push_back({.vector = columns->name,
                        .registers = static_cast<int>(std::ceil(side(*columns) / lanes)),
                        .lanes = lanes,
                        .interleaved = {{rows->name, static_cast<int>(side(*rows))}},
                        .packs = true,
                        .is_on_tiles = true,
                        .cycles = cycles_on_tiles(nest, *rows, *columns, target)});
    }
  }
  return shapes;
}

}  // namespace dojo::expert
