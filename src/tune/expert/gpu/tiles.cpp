#include "tune/expert/gpu/tiles.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/teams.h"
#include "tune/expert/gpu/kinds.h"
#include "tune/expert/order.h"

namespace dojo::expert {
namespace {

// What a multiprocessor has room for.
constexpr double kRegisters = 65536;
constexpr double kResidentThreads = 2048;
/// Beside its sums, a thread needs about this many registers.
constexpr double kOtherRegisters = 48;
constexpr std::int64_t kMostSumRegisters = 96;
constexpr std::int64_t kMostSums = 64;
constexpr std::int64_t kMostFilledByAThread = 16;
constexpr std::size_t kMostTilesOffered = 12;

std::int64_t threads_of(const BlockTile& tile) { return tile.rows.threads * tile.columns.threads; }
std::int64_t elements_of(const BlockTile& tile) { return tile.rows.each * tile.columns.each; }

std::int64_t bytes_of_a_term(const BlockTile& tile, const ProductSizes& sizes) {
  return (tile.rows.length() * sizes.row_bytes) + (tile.columns.length() * sizes.column_bytes);
}

bool fits(const BlockTile& tile, const ProductSizes& sizes, const Target& target) {
  const std::int64_t bytes = tile.depth * bytes_of_a_term(tile, sizes);
  return threads_of(tile) >= kWarpThreads && threads_of(tile) <= usual_threads(target) &&
         elements_of(tile) * sizes.sums <= kMostSums &&
         elements_of(tile) * sizes.registers <= kMostSumRegisters &&
         bytes <= 4 * kMostFilledByAThread * threads_of(tile) && bytes <= target.shared_bytes / 2;
}

/// The busiest multiprocessor's cycles. One block's wait for memory is hidden by the others'.
double cycles_of(const BlockTile& tile, const ProductSizes& sizes, const Target& target) {
  const auto number = [](std::int64_t count) { return static_cast<double>(count); };
  const double threads = number(threads_of(tile));
  const double blocks = sizes.batch * std::ceil(sizes.rows / number(tile.rows.length())) *
                        std::ceil(sizes.columns / number(tile.columns.length()));
  const double products =
      threads * number(elements_of(tile) * sizes.sums) / target.costs.products_per_cycle;
  const double reads = threads *
                       number((std::max<std::int64_t>(tile.rows.each, 2) * sizes.row_bytes) +
                              (std::max<std::int64_t>(tile.columns.each, 2) * sizes.column_bytes)) /
                       target.costs.shared_bytes_per_cycle;
  const double term = std::max(products, reads) + (std::min(products, reads) / 4) +
                      (number(bytes_of_a_term(tile, sizes)) / target.costs.cache_bytes_per_cycle);
  const double busy = term * sizes.terms;
  const double waiting = target.costs.memory_latency * std::ceil(sizes.terms / number(tile.depth));
  const double registers = kOtherRegisters + number(elements_of(tile) * sizes.registers);
  const double resident =
      std::clamp(std::floor(kRegisters / registers / threads), 1.0, kResidentThreads / threads);
  const double own = std::ceil(blocks / target.multiprocessors);
  const double alone = std::ceil(own / resident) * (busy + waiting);
  return std::max(own * busy, alone) + (std::min(own * busy, alone) / 4);
}

std::vector<TileSide> sides_for(double extent) {
  std::vector<TileSide> sides;
  for (const std::int64_t threads : {2, 4, 8, 16, 32, 64}) {
    for (const std::int64_t each : {1, 2, 4, 8}) {
      if (static_cast<double>(threads * each) < 2 * extent || each == 1)
        sides.push_back({threads, each});
    }
  }
  return sides;
}

std::string text_of(const BlockTile& tile) {
  return fmt::format("{}x{} {}x{} {}", tile.rows.threads, tile.rows.each, tile.columns.threads,
                     tile.columns.each, tile.depth);
}

}  // namespace

BlockTile choose_tile(const Player& player, const std::string& nest, const ProductSizes& sizes) {
  const Target& target = player.target();
  std::vector<BlockTile> tiles;
  for (const TileSide& rows : sides_for(sizes.rows)) {
    for (const TileSide& columns : sides_for(sizes.columns)) {
      // Eight neighbours store a whole sector of memory.
      if (columns.threads < power_of_two(sizes.columns, 2, 8)) continue;
      for (const std::int64_t depth : {4, 8, 16, 32}) {
        if (fits({rows, columns, depth}, sizes, target)) tiles.push_back({rows, columns, depth});
      }
    }
  }
  if (tiles.empty()) throw Refusal("no tile fits the target");
  const auto cycles = [&](const BlockTile& tile) { return cycles_of(tile, sizes, target); };
  sort_by(tiles, cycles);
  player.weigh(nest, cycles(tiles.front()));

  // One of each size, for variety.
  const std::string key = "shape " + nest;
  std::vector<Alternative> alternatives;
  std::set<std::array<std::int64_t, 3>> offered;
  for (const BlockTile& tile : tiles) {
    const bool is_new =
        alternatives.size() < kMostTilesOffered &&
        offered.insert({tile.rows.length(), tile.columns.length(), threads_of(tile)}).second;
    if (is_new || text_of(tile) == player.chosen(key)) {
      alternatives.push_back({text_of(tile), cycles(tile) / cycles(tiles.front())});
    }
  }
  return *std::ranges::find(tiles, player.choose(key, alternatives), text_of);
}

}  // namespace dojo::expert
