#include "tune/expert/units.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/tensorised.h"
#include "core/analysis/value_limits.h"
#include "core/moves/integer_products.h"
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
  return any_expr(factor, [&](const Expr& part) {
    const auto* element = part.as<Load>();
    return element && std::ranges::any_of(element->access.subscripts, [&](const Index& subscript) {
             const bool is_row = &subscript == &element->access.subscripts.back() &&
                                 stride_of(subscript, index) == 1 && as_op(factor, Op::Select);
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
    const std::optional<Contraction> found = find_short_products(statement, range.name);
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

void group_for(Player& player, const Assign& statement, const Contraction& product,
               const std::string& index, const MatrixUnit& unit) {
  // Weights come second, and else what has a sign, since a unit's second operand always has.
  const auto rank = [&](const Expr& factor) {
    const bool is_constant = reads_only_constants(player, factor);
    return std::pair(is_constant, limits_of_value(factor).fit(Type::I8));
  };
  const bool is_turned = rank(product.first) > rank(product.second);
  const Expr& first = is_turned ? product.second : product.first;
  const Expr& second = is_turned ? product.first : product.second;
  // In this order, the total that the first's zero point multiplies is of the weights as stored.
  fit_factor(player, statement, product, second, unit.second);
  fit_factor(player, statement, product, first, unit.first);
  const Words made = player.play(moves::group_terms(statement.name, index, unit));
  bake_all(player, {made.begin() + 1, made.end()});
}

void group_in_statement(Player& player, const Assign& statement) {
  for (const Contraction& product : integer_products_in(statement)) {
    const std::optional<std::string> index = index_to_group(player, statement, product);
    if (!index || !gains_from_units(player, statement, product)) continue;
    std::map<std::string, Player> outcomes{{"no", player}};
    std::vector<Alternative> alternatives;
    for (const MatrixUnit* unit : units_of(player.target())) {
      Player trial = player;
      if (!trial.attempt_all([&] { group_for(trial, statement, product, *index, *unit); }))
        continue;
      alternatives.push_back({std::string(unit->name), alternatives.empty() ? 1 : 1.5});
      outcomes.emplace(unit->name, trial);
    }
    if (alternatives.empty()) continue;
    alternatives.push_back({"no", 2});
    player = outcomes.at(player.choose("unit " + statement.name, alternatives));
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
    if (player.is_likely(statement)) group_in_statement(player, player.assign(statement));
  }
}

Names terms_of_units(const Player& player, const Assign& statement) {
  Names indices;
  for (const Contraction& product : integer_products_in(statement)) {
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
}

}  // namespace dojo::expert
