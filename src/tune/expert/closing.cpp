#include "tune/expert/closing.h"

#include <algorithm>

#include "core/moves/array_statement.h"
#include "core/moves/build.h"
#include "tune/expert/simplify.h"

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

bool reduces(const Stmt& stmt) {
  return sums_products(stmt) || (stmt.as<Assign>() && has_reduction(stmt.as<Assign>()->value));
}

/// Says whether a statement makes its loop worth closing.
using Worth = bool (*)(const Stmt&);

double room_for_temporaries(const Player& player) {
  double largest = 0;
  for (const Parameter& parameter : player.program().parameters) {
    largest = std::max(largest, player.likely_bytes(parameter.buffer));
  }
  return std::max(kMostGrowth * largest, static_cast<double>(player.target().l2_bytes));
}

/// A scratch array that is declared outside would tie the iterations together.
void take_in_scratch(Player& player, const std::string& name) {
  const Loop loop = player.loop(name);
  const Names own = buffers_declared(loop.body);
  for (const std::string& array : buffers_written(loop.body)) {
    if (own.contains(array) || player.program().parameter(array)) continue;
    const std::vector<Use> uses = uses_of(array, loop.body);
    const auto moves_along = [&](const Use& use) { return depends_on(use.access, name); };
    if (std::ranges::none_of(uses, moves_along) &&
        uses.size() == uses_of(array, player.program().body).size()) {
      player.attempt(moves::shrink(array));
    }
  }
}

bool close_if_worthwhile(Player& player, const std::string& name, Worth worth) {
  if (std::ranges::none_of(player.loop(name).body, worth)) return false;
  Player trial = player;
  take_in_scratch(trial, name);
  const Loop loop = trial.loop(name);
  if (!trial.attempt(moves::close(name))) return false;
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

bool close_within(Player& player, const Block& block, const Names& kept, Worth worth) {
  bool any = false;
  for (const std::string& name : Player::loops_in(block)) {
    if (kept.contains(name)) continue;
    any |= close_within(player, player.loop(name).body, kept, worth);
    any |= close_if_worthwhile(player, name, worth);
  }
  return any;
}

Names statements_outside_loops(const Program& program) {
  Names names;
  for (const Stmt& stmt : program.body) {
    if (stmt.as<Assign>()) names.insert(stmt.as<Assign>()->name);
  }
  return names;
}

/// A loop's index comes first in what it closes, wherever it stands in the target. And a store that
/// a later iteration might have read may now be dead.
void tidy_closed(Player& player, const std::string& name) {
  if (player.attempt(moves::drop(name))) return;
  const Assign statement = player.assign(name);
  const auto is_triangular = [&](const Expr& part) {
    return part.as<Reduce>() &&
           std::ranges::any_of(part.as<Reduce>()->ranges, [&](const Range& range) {
             return intersects(variables_of(range.extent()), names_of(statement.ranges));
           });
  };
  if (any_expr(statement.value, is_triangular)) return;
  Words indices;
  for (const std::size_t position : order_in_memory(statement)) {
    indices.push_back(statement.ranges[position].name);
  }
  if (indices.size() > 1) player.attempt(moves::permute(name, indices));
}

/// A product that is only copied is better stored as the copy lies.
void compute_where_copied(Player& player, const std::string& name) {
  const Assign copy = player.assign(name);
  const auto* source = copy.value.as<Load>();
  if (!source || copy.accumulate) return;
  const std::string& temporary = source->access.buffer;
  const auto definition = definition_of(player.program(), temporary);
  if (definition && has_reduction(definition->value) &&
      uses_of(temporary, player.program().body).size() == 2 &&
      variables_of(copy.value) == names_of(copy.ranges)) {
    player.attempt(moves::inline_temporary(temporary));
  }
}

bool close_loops(Player& player, const Names& kept, Worth worth) {
  const Names whole = statements_outside_loops(player.program());
  if (!close_within(player, run_time_statements(player.program()), kept, worth)) return false;
  for (const std::string& statement : array_statements(player.program())) {
    if (!whole.contains(statement)) tidy_closed(player, statement);
  }
  for (const std::string& statement : array_statements(player.program())) {
    if (!whole.contains(statement) && find_assign(player.program().body, statement))
      compute_where_copied(player, statement);
  }
  return true;
}

}  // namespace

bool close_loops_of_products(Player& player, const Names& kept) {
  return close_loops(player, kept, sums_products);
}

void close_loops_of_reductions(Player& player) {
  // A tie shares its slope in one way along a chain of `max=`, and in another within one `max`.
  const auto may_tie = [](const Use& use) {
    return use.accumulate == Reduction::Max || use.accumulate == Reduction::Min;
  };
  Names kept;
  for (const Use& use : uses_in(player.program().body)) {
    if (may_tie(use)) kept.merge(names_of(use.ranges));
  }
  close_loops(player, kept, reduces);
}

}  // namespace dojo::expert
