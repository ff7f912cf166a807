#include "tune/expert/filters.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/contraction.h"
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

/// The time with the identity over the time without.
double transformed_cost(const Player& player, const Assign& statement, const Correlation& found,
                        int tile) {
  double terms = 1;
  for (const Range& range : found.terms) {
    terms *= player.likely_extent(range, {});
  }
  const double filters = likely_uses(player, statement.ranges, found.input);
  const double places = likely_uses(player, statement.ranges, found.filter);
  const bool bakes = is_baked(player, found);
  const double overhead =
      kTransformCost * ((1 / terms) + (1 / filters) + (bakes ? 0 : tile / places));
  const double results = player.likely_extent(found.along, {});
  const int points = tile + found.tap_count() - 1;
  const double lanes =
      static_cast<double>(player.target().vector_bytes) / byte_size(found.sum.type());
  // For each weight: its multiply-adds, unless fetching it takes longer.
  const double fetch = bakes ? kCostOfFetchingAWeight * lanes : 0;
  const double uses = std::ceil(results / tile) * places / results;
  return points * std::max(uses * (1 + overhead), fetch) /
         (found.tap_count() * std::max(places, fetch));
}

void transform_filter(Player& player, const Assign& statement) {
  // The first index that slides is the outermost, so the transforms run along whole rows.
  const auto slides_along = [&](const Range& range) {
    return find_correlation(statement, range.name).has_value();
  };
  const auto along = std::ranges::find_if(statement.ranges, slides_along);
  if (along == statement.ranges.end()) return;
  const Correlation found = *find_correlation(statement, along->name);
  if (feeds_fragile_operation(player.program().body, found.sum)) return;
  // A model's filter is constant, or else its features come last.
  const bool is_usual =
      is_baked(player, found) || !depends_on(found.input, statement.ranges.back().name);
  std::vector<Alternative> tiles{{"no"}};
  for (int tile = 2; tile + found.tap_count() - 1 <= kMostToomCookPoints; tile += 2) {
    const double cost = transformed_cost(player, statement, found, tile);
    if (cost >= kWorthTransforming) continue;
    tiles.push_back({std::to_string(tile), cost});
    const bool is_accurate = tile + found.tap_count() - 1 <= kMostPointsByRule;
    if (is_usual && is_accurate && cost < std::min(kClearGain, tiles.front().cost)) {
      std::swap(tiles.front(), tiles.back());
    }
  }
  const double rules_cost = tiles.front().cost;
  for (Alternative& alternative : tiles) {
    alternative.cost /= rules_cost;
  }
  const std::string tile = player.choose("winograd " + statement.name, tiles);
  if (tile == "no") return;
  player.attempt_all([&] {
    const Words made = player.play(moves::winograd(statement.name, along->name, std::stoll(tile)));
    player.attempt(moves::bake(made.front()));
  });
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
