#include "tune/expert/gpu/kinds.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace dojo::expert {
namespace {

constexpr double kShortestSharedRow = 16;
constexpr double kFewestTermsOfProduct = 4;
constexpr double kThreadsOfAMultiprocessor = 512;

const Nest& busiest_leaf(const Nest& loop) {
  if (loop.inner.empty()) return loop;
  return busiest_leaf(*std::ranges::max_element(
      loop.inner, {}, [](const Nest& inner) { return inner.extent * trips_within(inner); }));
}

}  // namespace

std::optional<Product> as_product(const Nest& nest) {
  const std::vector<const Nest*> loops = free_loops(nest);
  Product product{.terms = spine_of(nest).back()};
  const Nest& terms = *product.terms;
  if (loops.size() < 2 || !terms.inner.empty() || terms.accumulators == 0 ||
      trips_within(*loops.back()) < kFewestTermsOfProduct) {
    return std::nullopt;
  }
  const Sides sides =
      sides_of(terms, [&](const Operand& operand) { return operand.uses(loops.back()->name); });
  for (const Nest* loop : loops) {
    switch (sides.role_of(loop->name)) {
      case AxisRole::Batch: product.batch.push_back(loop); break;
      case AxisRole::Row: product.rows.push_back(loop); break;
      case AxisRole::Column: product.columns.push_back(loop); break;
    }
  }
  if (trips(product.rows) < 2 || trips(product.columns) < 2) return std::nullopt;
  return product;
}

double trips_within(const Nest& loop) {
  double most = 1;
  for (const Nest& inner : loop.inner) {
    most = std::max(most, inner.extent * trips_within(inner));
  }
  return most;
}

bool has_rows(const Nest& row) {
  const Nest& leaf = busiest_leaf(row);
  if (&leaf == &row || trips_within(row) < kShortestSharedRow) return false;
  if (leaf.operands.empty()) return false;
  const auto walks = [&](const Operand& operand) {
    return std::abs(operand.stride(leaf.name)) == 1;
  };
  const Operand& largest = *std::ranges::max_element(leaf.operands, {}, &Operand::bytes);
  const bool is_across =
      std::abs(largest.stride(row.name)) == 1 && row.extent >= kShortestSharedRow;
  return std::ranges::any_of(leaf.operands, walks) && !is_across && !largest.is_window;
}

std::int64_t power_of_two(double value, std::int64_t least, std::int64_t most) {
  const double kept =
      std::clamp(value, static_cast<double>(least), static_cast<double>(std::max(least, most)));
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(kept)));
}

std::int64_t usual_threads(const Target& target) {
  return power_of_two(target.block_threads, 1, 256);
}

double ample_threads(const Target& target) {
  return kThreadsOfAMultiprocessor * target.multiprocessors;
}

Words merge_outward(Player& player, Words loops, double enough) {
  const auto extent_of = [&](const std::string& loop) {
    return player.likely_extent(player.loop(loop).range, player.facts_at(loop).ranges());
  };
  while (loops.size() > 1 && extent_of(loops.back()) < enough) {
    std::string& outer = loops[loops.size() - 2];
    if (!player.attempt_all([&] { outer = player.play(moves::merge(outer)); })) break;
    loops.pop_back();
  }
  return loops;
}

void bind_to_grid(Player& player, const Words& loops) {
  player.play(moves::bind_grid(loops.front()));
  for (std::size_t depth = 1; depth < loops.size(); ++depth) {
    if (!player.attempt(moves::bind_grid(loops[depth]))) return;
  }
}

void bind_to_threads(Player& player, const std::string& loop, std::int64_t threads,
                     std::int64_t each, GpuLevel level) {
  constexpr std::int64_t kWidestRun = 4;
  player.play(level == GpuLevel::Warp ? moves::bind_warp(loop, threads)
                                      : moves::bind_block(loop, threads));
  if (each > 1) player.play(moves::vectorise(loop, std::min(each, kWidestRun)));
  if (each > kWidestRun) player.play(moves::interleave(loop, each / kWidestRun));
}

}  // namespace dojo::expert
