#include "tune/expert/units.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/analysis/tensorised.h"
#include "core/analysis/value_limits.h"
#include "core/moves/build.h"
#include "core/moves/narrow_products.h"
#include "tune/expert/order.h"
#include "tune/expert/simplify.h"

namespace dojo::expert {
namespace {

/// Storing a factor in a unit's layout pays once each element is used this often.
constexpr double kUsesWorthStoring = 8;

bool reads_only_constants(const Player& player, const Expr& value) {
  return std::ranges::includes(constant_work_of(player.program()).arrays, buffers_read(value));
}

/// Whether a window slides along the index, other than over a row that has a border. Its operand
/// would be stored once for each tap.
bool slides_across_rows(const Expr& factor, const std::string& index, const Names& axes) {
  const bool has_border = as_op(factor, Op::Select) && !is_float(factor.type());
  return any_expr(factor, [&](const Expr& part) {
    const auto* element = part.as<Load>();
    return element && std::ranges::any_of(element->access.subscripts, [&](const Index& subscript) {
             const bool is_row = &subscript == &element->access.subscripts.back() &&
                                 stride_of(subscript, index) == 1 && has_border;
             return !is_row && depends_on(subscript, index) &&
                    intersects(variables_of(subscript), axes);
           });
  });
}

/// The index whose groups are the fullest, and then the longest. That is the one over channels,
/// unless there are as few as an image has.
std::optional<std::string> index_to_group(const Player& player, const Assign& statement,
                                          const Contraction& product) {
  constexpr double kUsualGroup = 4;
  const Names axes = names_of(statement.ranges);
  std::optional<std::string> best;
  std::pair<double, double> best_rank;
  for (const Range& range : product.terms) {
    const double extent = player.likely_extent(range, {});
    const std::pair rank{extent / (std::ceil(extent / kUsualGroup) * kUsualGroup), extent};
    const std::optional<Contraction> found =
        find_short_products(statement, range.name, product.sum.type());
    if (extent > 1 && rank > best_rank && found && found->sum == product.sum &&
        !slides_across_rows(product.first, range.name, axes) &&
        !slides_across_rows(product.second, range.name, axes)) {
      best = range.name;
      best_rank = rank;
    }
  }
  return best;
}

bool gains_from_units(const Player& player, const Assign& statement, const Contraction& product) {
  const auto is_cheap_to_store = [&](const Expr& factor) {
    return likely_uses(player, statement.ranges, factor) >= kUsesWorthStoring ||
           reads_only_constants(player, factor);
  };
  return is_cheap_to_store(product.first) && is_cheap_to_store(product.second);
}

void bake_all(Player& player, const Words& temporaries) {
  for (const std::string& temporary : temporaries) {
    player.attempt(moves::bake(temporary));
  }
}

/// Makes a factor fit a unit's type, if its zero point is all that stands in the way. Constants
/// lose theirs in any case, so that they stay one byte each.
void fit_factor(Player& player, const Assign& statement, const Contraction& product,
                const Expr& factor, Type wanted) {
  const std::optional<OffsetFactor> offset = as_offset_factor(factor, product.terms);
  if (!offset) return;
  const Load& element = *offset->x.as<Load>();
  const bool stays_narrow = wanted == Type::I16 && reads_only_constants(player, offset->x);
  const Type type = stays_narrow ? element.stored : wanted;
  if (limits_of_value(factor).fit(type)) return;
  bake_all(player,
           player.play(moves::take_out_zero_point(statement.name, element.access.buffer, type)));
}

/// The factors in the order in which a unit will take them. Weights come second, and else what has
/// a sign, since a unit's second operand always has. On tiles it is what the lanes read.
UnitOperands in_order(const Player& player, const Assign& statement, const Contraction& product,
                      const MatrixUnit& unit) {
  const auto rank = [&](const Expr& factor) {
    const bool is_in_lanes = unit.tile_side > 0 && depends_on(factor, statement.ranges.back().name);
    return std::tuple(reads_only_constants(player, factor), is_in_lanes,
                      factor_fits(factor, Type::I8));
  };
  if (rank(product.first) > rank(product.second)) return {product.second, product.first};
  return {product.first, product.second};
}

/// A factor is stored as it is computed.
void join_its_sources(Player& player, const std::string& temporary) {
  for (const std::string& source : buffers_read(player.assign(temporary).value)) {
    const auto definition = definition_of(player.program(), source);
    const bool has_one_reader = uses_of(source, player.program().body).size() == 2;
    if (definition && !has_reduction(definition->value) && has_one_reader)
      player.attempt(moves::inline_temporary(source));
  }
}

/// Rows of attention's weights can go straight into their product only if nothing stands between.
void clear_the_way(Player& player, const std::string& product) {
  const Program program = player.program();
  const Site site = *find_assign(program.body, product);
  const auto is_parameter = [&](const std::string& name) { return program.parameter(name); };
  for (const Stmt& stmt : site.block() | std::views::take(site.position())) {
    const auto* earlier = stmt.as<Assign>();
    if (!earlier || !std::ranges::all_of(buffers_read(earlier->value), is_parameter)) continue;
    const Block before(site.block().begin(), site.block().begin() + site.position());
    if (!buffers_read(before).contains(earlier->target.buffer)) move_up(player, earlier->name);
  }
}

void group_for(Player& player, const Assign& statement, const Contraction& product,
               const std::string& index, const MatrixUnit& unit) {
  const auto [first, second] = in_order(player, statement, product, unit);
  if (!is_float(unit.sum)) {
    // In this order, the total that the first's zero point multiplies is of the weights as stored.
    fit_factor(player, statement, product, second, unit.second);
    fit_factor(player, statement, product, first, unit.first);
  }
  const Words made = player.play(moves::group_terms(statement.name, index, unit));
  for (const std::string& temporary : made | std::views::drop(1)) {
    if (!player.attempt(moves::bake(temporary))) join_its_sources(player, temporary);
  }
  const auto is_computed = [&](const std::string& name) {
    return !player.program().parameter(name);
  };
  if (std::ranges::any_of(buffers_read(first), is_computed)) clear_the_way(player, statement.name);
}

/// The target's units for a product, the likeliest first.
std::vector<const MatrixUnit*> units_for(const Player& player, const Assign& statement,
                                         const Contraction& product) {
  const bool is_matrix = has_rows_and_columns(product, statement.ranges);
  if (is_float(product.sum.type())) {
    const MatrixUnit* unit = bf16_unit_of(player.target());
    const bool gains = unit && ((is_matrix && is_box(statement.ranges)) || unit->tile_side == 0);
    return gains ? std::vector{unit} : std::vector<const MatrixUnit*>{};
  }
  std::vector<const MatrixUnit*> units = units_of(player.target());
  std::erase_if(units, [&](const MatrixUnit* unit) {
    return is_float(unit->sum) || is_nibble(unit->first) || (unit->tile_side > 0 && !is_matrix);
  });
  // Of two that are as fast, one may take the rows as they are stored.
  sort_by(units, [&](const MatrixUnit* unit) {
    const auto rows =
        as_offset_factor(in_order(player, statement, product, *unit).first, product.terms);
    const bool converts = !rows || rows->x.as<Load>()->stored != unit->first;
    return std::tuple(-unit->tile_side, -unit->terms, converts);
  });
  return units;
}

void group_product(Player& player, const Assign& statement, const Contraction& product) {
  const std::optional<std::string> index = index_to_group(player, statement, product);
  if (!index || !gains_from_units(player, statement, product)) return;
  std::map<std::string, Player> outcomes{{"no", player}};
  std::vector<Alternative> alternatives;
  for (const MatrixUnit* unit : units_for(player, statement, product)) {
    Player trial = player;
    if (!trial.attempt_all([&] { group_for(trial, statement, product, *index, *unit); })) continue;
    alternatives.push_back({std::string(unit->name), alternatives.empty() ? 1 : 1.5});
    outcomes.emplace(unit->name, trial);
  }
  if (alternatives.empty()) return;
  alternatives.push_back({"no", 2});
  player = outcomes.at(player.choose("unit " + statement.name, alternatives));
}

std::vector<Contraction> products_in(const Assign& statement) {
  std::vector<Contraction> products = operand_products_in(statement, Type::I32);
  std::ranges::move(operand_products_in(statement, Type::F32), std::back_inserter(products));
  return products;
}

void group_in_statement(Player& player, const std::string& name) {
  const Assign statement = player.assign(name);
  // Several would share their loops, and a unit's loop holds one.
  const std::vector<Contraction> products = products_in(statement);
  if (products.size() == 1) group_product(player, statement, products.front());
}

/// The time of a product in three parts over its time on FMAs, by the units' published peaks.
double cost_in_parts(const Player& player, const Assign& statement, const Contraction& product,
                     const MatrixUnit& unit) {
  constexpr double kProducts = 6;
  constexpr double kShareOfPeak = 0.65;
  /// In cycles: to test, split and pack an element of a factor, and to finish one of the result.
  constexpr double kSplitting = 2;
  constexpr double kFinishing = 0.5;
  const Target& target = player.target();
  const double on_unit = kShareOfPeak * unit.tile_side * unit.tile_side * unit.terms;
  const double on_vectors =
      static_cast<double>(target.operations_per_cycle * target.vector_bytes) / sizeof(float);
  const double cycles = (kProducts / on_unit) +
                        (kSplitting / likely_uses(player, statement.ranges, product.first)) +
                        (kSplitting / likely_uses(player, statement.ranges, product.second)) +
                        (kFinishing / player.likely_extent(product.terms.front(), {}));
  return cycles * on_vectors;
}

void split_floats_in(Player& player, const Assign& statement, const MatrixUnit& unit) {
  constexpr double kClearGain = 0.8;
  constexpr double kWorthTrying = 1.5;
  const std::vector<Contraction> products = operand_products_in(statement, Type::F32);
  if (products.size() != 1 || !has_rows_and_columns(products[0], statement.ranges)) return;
  const Contraction& product = products[0];
  // Weights would be kept in parts and also whole, in 2.5 times their bytes.
  if (reads_only_constants(player, product.first) || reads_only_constants(player, product.second))
    return;
  const double cost = cost_in_parts(player, statement, product, unit);
  Player trial = player;
  if (cost > kWorthTrying || !trial.attempt(moves::split_floats(statement.name))) return;
  group_in_statement(trial, statement.name);
  if (!terms_of_units(trial, trial.assign(statement.name)).empty() &&
      player.choose_whether("split_floats " + statement.name, cost < kClearGain,
                            std::max(cost, 1 / cost))) {
    player = trial;
  }
}

/// The fastest unit of the target's that does one loop of such terms.
const MatrixUnit* unit_for(const Target& target, const Range& terms, const Expr& product) {
  for (const MatrixUnit* unit : units_of(target)) {
    if (terms.extent() == unit->terms && operands_for(*unit, product)) return unit;
  }
  return nullptr;
}

}  // namespace

void group_terms_for_units(Player& player) {
  if (units_of(player.target()).empty()) return;
  for (const std::string& statement : array_statements(player.program())) {
    if (player.is_likely(statement)) group_in_statement(player, statement);
  }
}

void split_floats_for_units(Player& player) {
  const MatrixUnit* unit = bf16_unit_of(player.target());
  if (!unit || unit->tile_side == 0) return;
  for (const std::string& statement : array_statements(player.program())) {
    if (player.is_likely(statement)) split_floats_in(player, player.assign(statement), *unit);
  }
}

Names terms_of_units(const Player& player, const Assign& statement) {
  Names indices;
  for (const Contraction& product : products_in(statement)) {
    const Range& last = product.terms.back();
    if (product.terms.size() > 1 && unit_for(player.target(), last, product.sum.as<Reduce>()->body))
      indices.insert(last.name);
  }
  return indices;
}

void tensorise_loops(Player& player, const Words& names) {
  for (const std::string& name : names) {
    if (!find_loop(player.program().body, name)) continue;
    const Loop loop = player.loop(name);
    const auto* sum = loop.body.size() == 1 ? loop.body.front().as<Assign>() : nullptr;
    if (const MatrixUnit* unit = sum ? unit_for(player.target(), loop.range, sum->value) : nullptr)
      player.attempt(moves::tensorise(name, *unit));
  }
  // A unit works in all its lanes, so the sums that a mask drops are taken too.
  for (const std::string& name : names) {
    while (find_loop(player.program().body, name) && player.attempt(moves::speculate(name))) {
    }
  }
}

}  // namespace dojo::expert
