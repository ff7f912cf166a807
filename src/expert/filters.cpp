#include "expert/filters.h"

#include <algorithm>
#include <cmath>

#include "expert/simplify.h"
#include "moves/correlation.h"
#include "moves/toom_cook.h"

namespace dojo::expert {
namespace {

/// What transforming, storing and loading one element costs, in multiply-adds.
constexpr double kTransformCost = 12;
constexpr double kWorthTransforming = 0.95;

double product_of_extents(const Player& player, const std::vector<Range>& ranges,
                          const Expr& unused_by) {
  double points = 1;
  for (const Range& range : ranges) {
    if (!depends_on(unused_by, range.name)) points *= player.likely_extent(range, {});
  }
  return points;
}

/// The time with the identity over the time without.
double transformed_cost(const Player& player, const Assign& statement, const Correlation& found,
                        int tile) {
  double terms = 1;
  for (const Range& range : found.terms) {
    terms *= player.likely_extent(range, {});
  }
  const double filters = product_of_extents(player, statement.ranges, found.input);
  const double places = product_of_extents(player, statement.ranges, found.filter);
  const double overhead = kTransformCost * ((1 / terms) + (1 / filters) + (tile / places));
  const double results = player.likely_extent(found.along, {});
  const double products = std::ceil(results / tile) * (tile + found.tap_count() - 1);
  return products * (1 + overhead) / (results * found.tap_count());
}

void transform_filter(Player& player, const Assign& statement) {
  // The first index that slides is the outermost, so the transforms run along whole rows.
  const auto slides_along = [&](const Range& range) {
    return find_correlation(statement, range.name).has_value();
  };
  const auto along = std::ranges::find_if(statement.ranges, slides_along);
  if (along == statement.ranges.end()) return;
  const Correlation found = *find_correlation(statement, along->name);
  std::vector<Alternative> tiles{{"no"}};
  for (int tile = 2; tile + found.tap_count() - 1 <= kMostToomCookPoints; tile += 2) {
    const double cost = transformed_cost(player, statement, found, tile);
    if (cost < kWorthTransforming) tiles.push_back({std::to_string(tile), cost});
  }
  const std::string tile = player.choose("winograd " + statement.name, tiles);
  if (tile == "no") return;
  player.attempt_all([&] {
    const Words made = player.play("winograd", statement.name, along->name, tile);
    player.attempt("bake", made.front());
  });
}

}  // namespace

void transform_filters(Player& player) {
  if (player.program().strict) return;
  for (const std::string& statement : array_statements(player.program())) {
    if (player.is_likely(statement)) transform_filter(player, player.assign(statement));
  }
}

}  // namespace dojo::expert
