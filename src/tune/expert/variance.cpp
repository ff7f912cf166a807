#include "tune/expert/variance.h"

#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/variance.h"
#include "tune/expert/joining.h"
#include "tune/expert/order.h"
#include "tune/expert/simplify.h"

namespace dojo::expert {
namespace {

/// Long enough to repay three sums across lanes, and short enough that memory never falls idle.
constexpr std::int64_t kVarianceBlockBytes = 4096;

std::optional<Variance> variance_in(const Player& player, const std::string& statement) {
  return find_variance(*find_assign(player.program().body, statement));
}

/// The bytes of one variance's terms. A size that could be anything counts as 1.
double known_bytes(const Player& player, const Variance& variance) {
  const std::vector<Range>& ranges = variance.squares.as<Reduce>()->ranges;
  double bytes = byte_size(variance.term.type());
  for (const Range& range : ranges) {
    if (!player.is_guess(range.extent())) bytes *= player.likely_extent(range, ranges);
  }
  return bytes;
}

bool sums_along_memory(const Variance& variance) {
  const std::string& index = variance.squares.as<Reduce>()->ranges.back().name;
  return any_expr(variance.term, [&](const Expr& part) {
    const auto* term = part.as<dojo::Load>();
    return term && !term->access.subscripts.empty() &&
           depends_on(term->access.subscripts.back(), index);
  });
}

bool wants_blocks(const Player& player, const std::string& statement, const Variance& variance) {
  const double bytes = known_bytes(player, variance);
  if (bytes <= static_cast<double>(player.target().l1_bytes) || is_costly(variance.term)) {
    return false;
  }
  const bool rule =
      bytes > static_cast<double>(player.target().l2_bytes) && sums_along_memory(variance);
  return player.choose_whether("variance " + statement, rule, rule ? 1.25 : 1.05);
}

Words split_one_variance(Player& player, const std::string& statement, const std::string& mean) {
  merge_contiguous_reductions(player, mean);
  merge_contiguous_reductions(player, statement);
  const auto variance = variance_in(player, statement);
  if (!variance) throw Refusal("the mean and the variance are merged differently");
  const std::int64_t terms = kVarianceBlockBytes / byte_size(variance->term.type());
  const auto chosen = static_cast<double>(
      player.choose_number("variance_block " + statement, terms, {terms / 2, terms * 4}));
  return player.play(moves::split_variance(
      statement, blocks_of_about(player, variance->squares.as<Reduce>()->ranges, chosen)));
}

/// Fuses the nests of two assignments, from the outside in.
void join_nests(Player& player, const std::string& first, const std::string& second) {
  for (std::size_t depth = 0;; ++depth) {
    const Words upper = loops_around(player, first);
    const Words lower = loops_around(player, second);
    if (depth >= std::min(upper.size(), lower.size())) return;
    if (upper[depth] != lower[depth]) join_loops(player, upper[depth], lower[depth]);
  }
}

/// The assignment that takes the terms of an opened statement's sum.
std::string accumulation_of(const Player& player, const std::string& statement) {
  const Names totals = buffers_read(player.assign(statement).value);
  for (const Use& use : uses_in(player.program().body)) {
    if (use.accumulate && totals.contains(use.access.buffer)) return use.stmt.as<Assign>()->name;
  }
  return statement;
}

}  // namespace

std::vector<BlockStatistics> split_variances(Player& player) {
  std::vector<BlockStatistics> split;
  if (player.program().strict) return split;
  for (const std::string& statement : array_statements(player.program())) {
    const auto variance = variance_in(player, statement);
    if (!variance || !wants_blocks(player, statement, *variance)) continue;
    const std::string mean = variance->mean_site.stmt().as<Assign>()->name;
    player.attempt_all([&] {
      const Words names = split_one_variance(player, statement, mean);
      split.push_back({names[0], names[1], names[2], names[3]});
    });
  }
  return split;
}

void join_block_passes(Player& player, const std::vector<BlockStatistics>& variances) {
  for (const BlockStatistics& block : variances) {
    for (const std::string& later : {block.pivots, block.drifts, block.squares}) {
      player.attempt_all([&] { join_nests(player, block.sums, later); });
    }
    player.attempt_all([&] {
      join_nests(player, accumulation_of(player, block.drifts),
                 accumulation_of(player, block.squares));
    });
  }
}

}  // namespace dojo::expert
