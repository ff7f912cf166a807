#include "tune/expert/loops.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/marks.h"
#include "tune/expert/by_channel.h"
#include "tune/expert/contraction.h"
#include "tune/expert/order.h"
#include "tune/expert/shape_choice.h"

namespace dojo::expert {
namespace {

constexpr std::int64_t kLongestUnrolled = 7;
constexpr std::int64_t kTileWidth = 64;
constexpr std::int64_t kTileHeight = 256;
constexpr double kBlocksPerThread = 8;

/// How far a step of the loop jumps through memory, over all the operands.
double jump_of(const Nest& loop, const Nest& top) {
  double jump = 0;
  for (const Nest* level : spine_of(top)) {
    for (const Operand& operand : level->operands) {
      const double stride = std::abs(operand.stride(loop.name));
      if (!std::isnan(stride)) jump += stride * (operand.is_store ? 2 : 1);
    }
  }
  return jump;
}

/// The free loops by falling stride, then the interleaved ones, then the vector one.
Words streaming_order(const Nest& nest, const Shape& shape) {
  std::vector<const Nest*> loops = free_loops(nest);
  sort_by(loops, [&](const Nest* loop) { return -jump_of(*loop, nest); });
  const auto rank = [&](const Nest* loop) {
    if (loop->name == shape.vector) return 2;
    return shape.copies_of(loop->name) > 1 ? 1 : 0;
  };
  sort_by(loops, rank);
  return names_of(loops);
}

/// A transposition goes tile by tile, so that both sides use whole cache lines and few pages.
void tile_transposition(Player& player, const Nest& nest, Shape& shape) {
  const auto loops = free_loops(nest);
  const auto vector = std::ranges::find(loops, shape.vector, &Nest::name);
  std::string& across = shape.interleaved.front().loop;
  const double rows = (*std::ranges::find(loops, across, &Nest::name))->extent;
  if (vector == loops.end() || (*vector)->extent < 2 * kTileWidth || rows <= kTileWidth) return;
  const std::int64_t width =
      player.choose_number("columns " + nest.name, kTileWidth, {16, 32, 128});
  const std::int64_t height =
      player.choose_number("rows " + nest.name, kTileHeight, {32, 64, 1024});
  shape.vector = player.play(moves::split(shape.vector, width)).inner;
  if (rows >= 2 * static_cast<double>(height))
    across = player.play(moves::split(across, height)).inner;
  player.play(moves::interchange(across));
}

/// Where lanes run along a sum, two loops span the tile. If the outer one has fewer tiles, the
/// inner one's operand would be read again for each, and threads would have too few to share. So a
/// block of the inner one goes outside.
void block_inner_rows(Player& player, const Nest& nest, const Words& order, Shape& shape) {
  const std::vector<const Nest*> loops = free_loops(nest);
  const Nest& outer = **std::ranges::find(loops, order[order.size() - 2], &Nest::name);
  const Nest& inner = **std::ranges::find(loops, order.back(), &Nest::name);
  const int copies = shape.copies_of(inner.name);
  const double tiles = inner.extent / copies;
  if (outer.is_open || outer.extent / shape.copies_of(outer.name) >= tiles) return;
  double row_bytes = 0;
  for (const Operand& operand : spine_of(nest).back()->operands) {
    if (operand.uses(inner.name)) row_bytes += operand.element_bytes;
  }
  row_bytes *= trips(spine_of(nest)) / trips(loops);
  const double fitting = panel_budget(player.target()) / 2 / row_bytes / copies;
  const double fair = tiles / (kBlocksPerThread * player.target().threads);
  const auto block = static_cast<std::int64_t>(std::max(std::min(fitting, fair), 1.0)) * copies;
  const Tiles parts = player.play(moves::split(inner.name, block));
  player.play(moves::interchange(outer.name));
  std::ranges::find(shape.interleaved, inner.name, &Interleaving::loop)->loop = parts.inner;
}

void unroll_short_loops(Player& player, const Block& block) {
  for (const std::string& name : Player::loops_in(block)) {
    const Loop loop = player.loop(name);
    const std::int64_t extent = loop.range.extent().as_constant().value_or(0);
    if (!Player::loops_in(loop.body).empty()) {
      unroll_short_loops(player, loop.body);
    } else if (extent > 1 && extent <= kLongestUnrolled && loop.marks == Marks{} &&
               player.choose_whether("unroll " + name, true, 1.05)) {
      player.attempt(moves::unroll(name, extent));
    }
  }
}

void schedule_streaming(Player& player, const Nest& nest, Shape shape) {
  const Words present = names_of(free_loops(nest));
  const Words order = streaming_order(nest, shape);
  const bool is_in_order = player.attempt_all([&] { reorder_loops(player, present, order); });
  if (is_in_order && shape.interleaved.size() == 2) {
    Shape blocked = shape;
    if (player.attempt_all([&] { block_inner_rows(player, nest, order, blocked); }))
      shape = blocked;
  }
  const bool has_cases = std::ranges::any_of(free_loops(nest), &Nest::cases);
  if (!shape.interleaved.empty() && spine_of(nest).back()->accumulators == 0 && !has_cases) {
    Shape tiled = shape;
    if (player.attempt_all([&] { tile_transposition(player, nest, tiled); })) shape = tiled;
  }
  mark_shape(player, shape);
}

/// The passes over a short row wait on each other, so several rows go through them together.
void overlap_short_rows(Player& player, const Nest& rows, int lanes) {
  const auto is_short = [&](const Nest& pass) {
    return pass.inner.empty() && !pass.is_open && pass.extent <= 4.0 * lanes;
  };
  const auto is_plain = [](const Nest& pass) { return pass.inner.empty(); };
  if (rows.inner.size() < 2 || !std::ranges::all_of(rows.inner, is_plain)) return;
  int rule = 1;
  if (std::ranges::all_of(rows.inner, is_short)) rule = rows.inner.front().extent <= lanes ? 8 : 4;
  const std::int64_t copies = player.choose_number("overlap " + rows.name, rule, {2, 4});
  if (copies > 1) player.attempt(moves::interleave(rows.name, copies));
}

/// A recurrence or sum that runs along memory goes inside the loop that jumps across it. Returns
/// the loop that is then on top.
std::string sink_if_along_memory(Player& player, const std::string& top) {
  const Nest nest = describe(player, top);
  if (nest.is_free || !nest.holds_only_a_loop) return top;
  const Nest& inner = nest.inner.front();
  const double jump = jump_of(nest, nest);
  const bool sinks =
      jump > 0 && jump < jump_of(inner, nest) && player.attempt(moves::interchange(top));
  return sinks ? inner.name : top;
}

void count_upward(Player& player, const std::string& top) {
  for_each_stmt({Stmt::make(player.loop(top))}, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    if (loop && loop->range.step != 1) player.attempt(moves::rebase(loop->range.name));
  });
}

}  // namespace

void mark_shape(Player& player, const Shape& shape) {
  player.attempt(moves::hoist(shape.vector));
  player.play(moves::vectorise(shape.vector, shape.width()));
  for (const Interleaving& interleaving : shape.interleaved) {
    player.attempt(moves::interleave(interleaving.loop, interleaving.copies));
  }
  unroll_short_loops(player, player.loop(shape.vector).body);
}

void schedule_nest(Player& player, const std::string& top, Words shared) {
  if (player.loop(top).marks != Marks{}) return;
  count_upward(player, top);
  const std::string name = merge_contiguous_loops(player, sink_if_along_memory(player, top));
  Nest nest = describe(player, name, shared);
  const std::size_t played = player.moves_played();
  if (schedule_by_channel(player, nest)) return;
  if (player.moves_played() != played) nest = describe(player, name, shared);
  const Shape shape = choose_shape(player, nest);
  if (!shape.vector.empty()) {
    if (is_contraction(nest, shape) &&
        player.attempt_all([&] { schedule_contraction(player, nest, shape); })) {
      return;
    }
    if (player.attempt_all([&] { schedule_streaming(player, nest, shape); })) return;
  }
  shared.push_back(name);
  if (!nest.is_free) shared.clear();
  for (const Nest& inner : nest.inner) {
    schedule_nest(player, inner.name, shared);
  }
  if (nest.is_free) overlap_short_rows(player, nest, shape.lanes);
}

}  // namespace dojo::expert
