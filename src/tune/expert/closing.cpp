#include "tune/expert/closing.h"

#include <algorithm>

#include "core/moves/build.h"

namespace dojo::expert {
namespace {

/// The temporaries of all iterations may together be this many times the largest array.
constexpr double kMostGrowth = 3;

bool multiplies_arrays(const Expr& value) {
  return any_expr(value, [](const Expr& part) {
    const Apply* product = as_op(part, Op::Mul);
    return product && std::ranges::none_of(product->operands, [](const Expr& factor) {
             return buffers_read(factor).empty();
           });
  });
}

bool sums_products(const Stmt& stmt) {
  const auto* statement = stmt.as<Assign>();
  if (!statement || !holds_array_code({stmt})) return false;
  if (statement->accumulate == Reduction::Sum) return multiplies_arrays(statement->value);
  return any_expr(statement->value, [](const Expr& part) {
    const auto* sum = part.as<Reduce>();
    return sum && sum->reduction == Reduction::Sum && multiplies_arrays(sum->body);
  });
}

double room_for_temporaries(const Player& player) {
  double largest = 0;
  for (const Parameter& parameter : player.program().parameters) {
    largest = std::max(largest, player.likely_bytes(parameter.buffer));
  }
  return std::max(kMostGrowth * largest, static_cast<double>(player.target().l2_bytes));
}

bool close_if_worthwhile(Player& player, const std::string& name) {
  const Loop loop = player.loop(name);
  Player trial = player;
  if (std::ranges::none_of(loop.body, sums_products) || !trial.attempt(moves::close(name)))
    return false;
  const Buffers buffers = buffers_of(trial.program());
  double bytes = 0;
  for (const std::string& temporary : buffers_declared(loop.body)) {
    if (player.is_guess(loop.range.extent())) return false;
    bytes += trial.likely_bytes(buffers.at(temporary));
  }
  if (bytes > room_for_temporaries(player) || !player.choose_whether("close " + name, true, 1.3)) {
    return false;
  }
  player = trial;
  return true;
}

bool close_within(Player& player, const Block& block, const Names& kept) {
  bool any = false;
  for (const std::string& name : Player::loops_in(block)) {
    if (kept.contains(name)) continue;
    any |= close_within(player, player.loop(name).body, kept);
    any |= close_if_worthwhile(player, name);
  }
  return any;
}

}  // namespace

bool close_loops_of_products(Player& player, const Names& kept) {
  return close_within(player, run_time_statements(player.program()), kept);
}

}  // namespace dojo::expert
