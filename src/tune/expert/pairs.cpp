#include "tune/expert/pairs.h"

#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/short_products.h"
#include "tune/expert/simplify.h"

namespace dojo::expert {
namespace {

/// Storing a factor in pairs pays once each is used this often.
constexpr double kUsesWorthPairing = 8;

/// A window would be stored once for each of its places.
bool reads_a_window(const Expr& factor, const std::vector<Range>& ranges) {
  return any_expr(factor, [&](const Expr& part) {
    const auto is_shared = [&](const Index& subscript) {
      const auto moves_it = [&](const Range& range) { return depends_on(subscript, range.name); };
      return std::ranges::count_if(ranges, moves_it) > 1;
    };
    return part.as<Load>() && std::ranges::any_of(part.as<Load>()->access.subscripts, is_shared);
  });
}

bool is_worth_pairing(const Player& player, const Assign& statement, const Reduce& sum) {
  std::vector<Range> ranges = statement.ranges;
  ranges.insert(ranges.end(), sum.ranges.begin(), sum.ranges.end());
  return std::ranges::all_of(sum.body.as<Apply>()->operands, [&](const Expr& factor) {
    return likely_uses(player, ranges, factor) >= kUsesWorthPairing &&
           !reads_a_window(factor, ranges);
  });
}

void pair_in_statement(Player& player, const Assign& statement) {
  for (const Expr& reduction : outermost_reductions(statement.value)) {
    const Reduce& sum = *reduction.as<Reduce>();
    const std::string& index = sum.ranges.back().name;
    if (find_short_products(statement, index) != reduction ||
        !is_worth_pairing(player, statement, sum) ||
        !player.choose_whether("pair " + statement.name, true, 1.5)) {
      continue;
    }
    player.attempt_all([&] {
      for (const std::string& pairs : player.play(moves::pair(statement.name, index))) {
        player.attempt(moves::bake(pairs));
      }
    });
  }
}

}  // namespace

void pair_short_products(Player& player) {
  if (!player.target().is(Architecture::X86)) return;
  for (const std::string& statement : array_statements(player.program())) {
    if (player.is_likely(statement)) pair_in_statement(player, player.assign(statement));
  }
}

}  // namespace dojo::expert
