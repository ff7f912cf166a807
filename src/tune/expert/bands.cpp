#include "tune/expert/bands.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/contraction.h"
#include "core/moves/build.h"
#include "tune/expert/contraction.h"
#include "tune/expert/simplify.h"
#include "tune/expert/stage.h"
#include "tune/expert/units.h"

namespace dojo::expert {
namespace {

/// A band's first rows are copied for the one before too.
constexpr double kFewestRowsOfBand = 4;

/// The one read of a copy, by a reduction whose window slides along `rows`.
struct Sliding {
  Assign reader;
  std::size_t rows = 0;
  /// Of the part of the copy that one value of the earlier indices needs.
  double bytes = 0;
};

std::optional<Sliding> sliding_over(const Player& player, const Buffer& copy) {
  std::vector<Use> reads = uses_of(copy.name, player.program().body);
  std::erase_if(reads, [](const Use& use) { return use.writes; });
  const auto* reader = reads.size() == 1 ? reads.front().stmt.as<Assign>() : nullptr;
  if (!reader || !has_reduction(reader->value) || !terms_of_units(player, *reader).empty())
    return std::nullopt;
  const std::vector<Index>& subscripts = reads.front().access.subscripts;
  double bytes = player.likely_bytes(copy);
  for (std::size_t at = 0; at + 1 < reader->ranges.size(); ++at) {
    const Range& range = reader->ranges[at];
    const auto moved = std::ranges::find_if(
        subscripts, [&](const Index& subscript) { return depends_on(subscript, range.name); });
    if (moved == subscripts.end()) break;
    if (!moved->as_variable()) return Sliding{*reader, at, bytes};
    bytes /= player.likely_extent(range, {});
  }
  return std::nullopt;
}

std::int64_t rows_of_band(const Player& player, const Sliding& sliding) {
  const double rows = player.likely_extent(sliding.reader.ranges[sliding.rows], {});
  const double fitting = rows * panel_budget(player.target()) / 2 / sliding.bytes;
  const double threads = player.target().threads;
  const double bands = threads * std::ceil(rows / std::max(fitting, kFewestRowsOfBand) / threads);
  const auto rule = static_cast<std::int64_t>(std::ceil(rows / bands));
  return player.choose_number("border_rows " + sliding.reader.name, rule, {rule / 2, 2 * rule});
}

/// Each band reads the filter again, and would pack it again unless it is baked.
bool has_light_filter(const Player& player, const Assign& reader, const std::string& copy) {
  const Names constants = constant_work_of(player.program()).arrays;
  const Buffers buffers = buffers_of(player.program());
  const auto is_light = [&](const Expr& factor) {
    return std::ranges::all_of(buffers_read(factor), [&](const std::string& name) {
      const double room = panel_budget(player.target()) / (constants.contains(name) ? 1 : 16);
      return name == copy || player.likely_bytes(buffers.at(name)) <= room;
    });
  };
  return std::ranges::all_of(contractions_in(Stmt::make(reader)),
                             [&](const Contraction& product) { return is_light(product.sum); });
}

void play_bands(Player& player, const std::string& copy, const Sliding& sliding, Frame& frame) {
  const Words loops = open_stage(player, plan_stage(player, sliding.reader.name));
  const Tiles parts = player.play(moves::split(loops[sliding.rows], rows_of_band(player, sliding)));
  player.play(moves::compute_at(copy, parts.outer));
  player.play(moves::shrink(copy));
  frame.loops.merge(player.facts_at(parts.inner).range_names());
}

}  // namespace

void border_in_bands(Player& player, Frame& frame) {
  for (const std::string& name : array_statements(player.program())) {
    if (!find_assign(player.program().body, name)) continue;
    const Assign copy = player.assign(name);
    const std::string& buffer = copy.target.buffer;
    if (!as_op(copy.value, Op::Select) || has_reduction(copy.value) || !player.is_likely(name) ||
        player.program().parameter(buffer) != nullptr)
      continue;
    const auto sliding = sliding_over(player, buffers_of(player.program()).at(buffer));
    if (!sliding || sliding->bytes <= panel_budget(player.target())) continue;
    const bool rule = has_light_filter(player, sliding->reader, buffer);
    if (player.choose_whether("border_bands " + buffer, rule, 1.2))
      player.attempt_all([&] { play_bands(player, buffer, *sliding, frame); });
  }
}

}  // namespace dojo::expert
