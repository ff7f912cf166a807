#include "tune/expert/filters.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/contraction.h"
#include "core/moves/build.h"
#include "core/moves/correlation.h"
#include "core/moves/fragility.h"
#include "core/moves/toom_cook.h"
#include "tune/expert/shape.h"
#include "tune/expert/simplify.h"
#include "tune/expert/units.h"

namespace dojo::expert {
namespace {

/// What transforming, storing and loading one element costs, in multiply-adds.
constexpr double kTransformCost = 12;
constexpr double kWorthTransforming = 0.95;
/// The identity costs accuracy and memory, so a rule plays it only for a clear gain, and with few
/// points.
constexpr double kClearGain = 0.8;
constexpr int kMostPointsByRule = 6;
/// Bringing a weight from memory takes as long as this many vectors of multiply-adds.
constexpr double kCostOfFetchingAWeight = 1.25;

/// Whether the filter can be transformed at build time.
bool is_baked(const Player& player, const Correlation& found) {
  const auto* filter = found.filter.as<Load>();
  return filter && constant_work_of(player.program()).arrays.contains(filter->access.buffer);
}

/// A sliding axis, and how many results along it are computed together.
struct TiledAxis {
  Correlation found;
  int tile = 0;

  int points() const { return tile + found.tap_count() - 1; }
};

/// One axis or two.
using Tiling = std::vector<TiledAxis>;

/// As in `4` or `4 2`.
std::string tiling_text(const Tiling& tiling) {
  const std::string first = std::to_string(tiling.front().tile);
  return tiling.size() == 1 ? first : fmt::format("{} {}", first, tiling.back().tile);
}

/// The time with the identity over the time without.
double transformed_cost(const Player& player, const Assign& statement, const Tiling& tiling) {
  const Correlation& found = tiling.front().found;
  const double places = likely_uses(player, statement.ranges, found.filter);
  double terms = found.tap_count();
  for (const Range& range : found.terms) {
    terms *= player.likely_extent(range, {});
  }
  double uses = places;
  double growth = 1;
  for (const TiledAxis& axis : tiling) {
    const double results = player.likely_extent(axis.found.along, {});
    uses *= std::ceil(results / axis.tile) / results;
    growth *= static_cast<double>(axis.points()) / axis.found.tap_count();
    terms /= axis.found.tap_count();
  }
  const double filters = likely_uses(player, statement.ranges, found.input);
  const bool bakes = is_baked(player, found);
  // Along memory, a second transform also turns its rows.
  const bool turns = tiling.size() > 1 && tiling.back().found.along == statement.ranges.back();
  const double overhead = kTransformCost * static_cast<double>(tiling.size()) * (turns ? 2 : 1) *
                          ((1 / terms) + (1 / filters) + (bakes ? 0 : 1 / uses));
  const double lanes =
      static_cast<double>(player.target().vector_bytes) / byte_size(found.sum.type());
  // For each weight: its multiply-adds, unless fetching it takes longer.
  const double fetch = bakes ? kCostOfFetchingAWeight * lanes : 0;
  return growth * std::max(uses * (1 + overhead), fetch) / std::max(places, fetch);
}

/// The first axis that slides is the outermost, so the transforms run along whole rows.
std::vector<Tiling> tilings_of(const Assign& statement) {
  std::vector<Correlation> axes;
  for (const Range& range : statement.ranges) {
    if (const auto found = find_correlation(statement, range.name)) axes.push_back(*found);
  }
  std::vector<Tiling> tilings;
  if (axes.empty()) return tilings;
  const bool has_two = axes.size() > 1 && axes[1].input == axes[0].input;
  for (TiledAxis first{axes[0], 2}; first.points() <= kMostToomCookPoints; first.tile += 2) {
    tilings.push_back({first});
    if (!has_two || first.points() > kMostPointsByRule) continue;
    for (TiledAxis second{axes[1], 2}; second.points() <= kMostPointsByRule; second.tile += 2) {
      tilings.push_back({first, second});
    }
  }
  return tilings;
}

void play_winograd(Player& player, const Assign& statement, const Tiling& tiling) {
  const auto& [found, tile] = tiling.front();
  const Words made = player.play(
      tiling.size() == 1 ? moves::winograd(statement.name, found.along.name, tile)
                         : moves::winograd(statement.name, found.along.name, tile,
                                           tiling.back().found.along.name, tiling.back().tile));
  for (const std::string& temporary : made) {
    if (temporary.ends_with(".filter")) player.attempt(moves::bake(temporary));
  }
  // The transform reads each element about once, and a test serves a whole vector of channels.
  const auto* input = found.input.as<Load>();
  const auto border = input ? definition_of(player.program(), input->access.buffer) : std::nullopt;
  const Apply* choice = border ? as_op(border->value, Op::Select) : nullptr;
  if (choice && !is_costly(border->value) &&
      !depends_on(choice->operands[0], border->ranges.back().name))
    player.attempt(moves::inline_temporary(input->access.buffer));
}

void transform_filter(Player& player, const Assign& statement) {
  const std::vector<Tiling> tilings = tilings_of(statement);
  if (tilings.empty()) return;
  const Correlation& found = tilings.front().front().found;
  if (feeds_fragile_operation(player.program().body, found.sum)) return;
  // A model's filter is constant, or else its features come last.
  const bool is_usual =
      is_baked(player, found) || !depends_on(found.input, statement.ranges.back().name);
  std::vector<Alternative> tiles{{"no"}};
  for (const Tiling& tiling : tilings) {
    const double cost = transformed_cost(player, statement, tiling);
    if (cost >= kWorthTransforming) continue;
    tiles.push_back({tiling_text(tiling), cost});
    const bool is_accurate = tiling.front().points() <= kMostPointsByRule;
    if (is_usual && is_accurate && cost < std::min(kClearGain, tiles.front().cost)) {
      std::swap(tiles.front(), tiles.back());
    }
  }
  const double rules_cost = tiles.front().cost;
  for (Alternative& alternative : tiles) {
    alternative.cost /= rules_cost;
  }
  const std::string taken = player.choose("winograd " + statement.name, tiles);
  const auto tiling = std::ranges::find(tilings, taken, tiling_text);
  if (tiling != tilings.end())
    player.attempt_all([&] { play_winograd(player, statement, *tiling); });
}

/// A filter's gradient sums over whole images, one channel at a time. With the channels last, each
/// term would be on a cache line of its own.
void put_channels_first(Player& player, const Assign& statement) {
  const Names axes = names_of(statement.ranges);
  for (const Contraction& product : contractions_in(Stmt::make(statement))) {
    double terms = 1;
    for (const Range& range : product.terms) {
      terms *= player.likely_extent(range, {});
    }
    const auto slides = [&](const Index& subscript) {
      const Names indices = variables_of(subscript);
      return intersects(indices, axes) && intersects(indices, names_of(product.terms));
    };
    for (const Expr& factor : {product.first, product.second}) {
      const auto* image = factor.as<Load>();
      if (!image || terms <= kLongestWindow) continue;
      const std::vector<Index>& subscripts = image->access.subscripts;
      if (std::ranges::none_of(subscripts, slides)) continue;
      const std::string* channel = subscripts.back().as_variable();
      if (!channel || !axes.contains(*channel)) continue;
      for (std::int64_t place = std::ssize(subscripts) - 1; place > 0; --place) {
        player.attempt(moves::transpose(image->access.buffer, place - 1, place));
      }
    }
  }
}

}  // namespace

void transform_filters(Player& player) {
  for (const std::string& statement : array_statements(player.program())) {
    // The transforms would make f32 of what a matrix unit is to take.
    if (!player.is_likely(statement) || !terms_of_units(player, player.assign(statement)).empty())
      continue;
    put_channels_first(player, player.assign(statement));
    if (!player.program().strict) transform_filter(player, player.assign(statement));
  }
}

}  // namespace dojo::expert
