#include "tune/expert/online.h"

#include <algorithm>
#include <cmath>

#include "core/moves/narrow_products.h"
#include "core/moves/softmax.h"
#include "tune/expert/simplify.h"

namespace dojo::expert {
namespace {

/// Every usual height of a register tile divides this.
constexpr std::int64_t kUnitOfTerms = 24;
constexpr double kTileShareOfFirstCache = 0.75;
/// A block of one row stays in the first cache between its two passes.
constexpr std::int64_t kTermsOfOneRow = 2048;
/// Along a mask's edge half a tile is wasted, so a narrow one is used in rows of few tiles.
constexpr double kFewTiles = 16;

/// A softmax at the likely sizes.
struct SoftmaxSizes {
  double length = 1;
  bool may_be_long = false;
  /// The rows that could share a tile, and all of them.
  double tiled_rows = 1;
  double rows = 1;
  /// What each row keeps beside its scores: the operand of its product, and its sums' columns.
  double row_elements = 0;
  /// The rows of a tile would read the same operand of a product.
  bool shares_operands = false;
  /// The score or the range is cut off at a place that moves with the row.
  bool is_triangular = false;
  bool is_ragged = false;
  /// The scores are read from an array in which neighbouring rows lie side by side.
  bool has_adjacent_rows = false;
  int element_bytes = 4;
};

void note_operands(const Expr& product, const Softmax& softmax, SoftmaxSizes& sizes) {
  for_each_expr(product, [&](const Expr& part) {
    sizes.shares_operands |= part.as<Load>() && !softmax.rows.empty() &&
                             depends_on(part, softmax.along.name) &&
                             !depends_on(part, softmax.rows.back().name);
  });
}

void note_score(const Player& player, const Softmax& softmax, SoftmaxSizes& sizes) {
  const std::string row = softmax.rows.empty() ? "" : softmax.rows.back().name;
  sizes.is_ragged = depends_on(softmax.along, row);
  for_each_expr(softmax.score, [&](const Expr& part) {
    if (const auto* product = part.as<Reduce>()) {
      double terms = 1;
      for (const Range& range : product->ranges) {
        terms *= player.likely_extent(range, {});
      }
      sizes.row_elements += terms;
      note_operands(part, softmax, sizes);
    } else if (const Apply* choice = as_op(part, Op::Select)) {
      const Expr& condition = choice->operands[0];
      sizes.is_triangular |= depends_on(condition, row) && buffers_read(condition).empty();
    } else if (const auto* use = part.as<Load>(); use && depends_on(part, softmax.along.name)) {
      sizes.has_adjacent_rows |= stride_of(use->access.subscripts.back(), row) == 1;
    }
  });
}

SoftmaxSizes sizes_of(const Player& player, const Softmax& softmax, const Facts& outside) {
  SoftmaxSizes sizes{.element_bytes = byte_size(softmax.score.type())};
  const std::vector<Range> around = outside.inside(softmax.rows).ranges();
  sizes.length = player.likely_extent(softmax.along, around);
  sizes.may_be_long = player.is_guess(softmax.along.extent());
  for (const Range& row : softmax.rows) {
    sizes.tiled_rows = player.likely_extent(row, around);
  }
  for (const Range& range : around) {
    sizes.rows *= player.likely_extent(range, around);
  }
  note_score(player, softmax, sizes);
  for (const WeightedSum& sum : softmax.sums) {
    double columns = 1;
    for (const Range& column : sum.columns) {
      columns *= player.likely_extent(column, around);
    }
    sizes.row_elements += columns;
    if (!sum.columns.empty()) note_operands(sum.term, softmax, sizes);
  }
  return sizes;
}

/// Whether to play the move by rule, and the guessed cost of doing otherwise.
struct OnlineVerdict {
  bool pays = false;
  double other_cost = 1;
};

class OnlinePlanner {
 public:
  OnlinePlanner(const Player& player, const Softmax& softmax, const Facts& outside)
      : target_(player.target()),
        sizes_(sizes_of(player, softmax, outside)),
        lanes_(target_.vector_bytes / sizes_.element_bytes),
        keeps_weights_(softmax.keeps_weights) {}

  bool runs_across_rows() const {
    // Rows that leave half the lanes idle do better as the rows of a thin product.
    if (sizes_.shares_operands) return sizes_.tiled_rows > static_cast<double>(lanes_) / 2;
    return sizes_.has_adjacent_rows && sizes_.tiled_rows >= static_cast<double>(lanes_);
  }

  /// Nothing if the move has no chance.
  std::optional<OnlineVerdict> verdict() const {
    if (runs_across_rows() && sizes_.shares_operands) return verdict_on_products();
    const double rows_at_once = runs_across_rows() ? static_cast<double>(rows()) : 1;
    const double bytes = sizes_.length * sizes_.element_bytes * rows_at_once;
    if (bytes <= static_cast<double>(target_.l1_bytes)) return std::nullopt;
    // The blocks of a row go in order, so only whole rows can keep threads busy.
    const bool feeds_threads = sizes_.rows / rows_at_once >= target_.threads;
    return OnlineVerdict{feeds_threads && bytes > static_cast<double>(target_.l2_bytes), 1.1};
  }

  std::int64_t rows() const {
    if (!runs_across_rows()) return 1;
    std::int64_t vectors = target_.vector_registers >= 32 ? 3 : 4;
    if (sizes_.is_triangular && sizes_.length < kFewTiles * static_cast<double>(vectors * lanes_)) {
      vectors = 2;
    }
    if (!sizes_.shares_operands) vectors = 16;
    const auto all = ceil_div(static_cast<std::int64_t>(sizes_.tiled_rows), lanes_);
    return lanes_ * std::min(vectors, *all.as_constant());
  }

  std::vector<std::int64_t> other_rows() const {
    if (!runs_across_rows()) return {};
    if (!sizes_.shares_operands) return {rows() / 4, rows() * 4};
    std::vector<std::int64_t> others{2 * lanes_, 3 * lanes_, 4 * lanes_, 8 * lanes_};
    std::erase_if(others, [&](std::int64_t rows) {
      return static_cast<double>(rows - lanes_) >= sizes_.tiled_rows;
    });
    return others;
  }

  std::int64_t terms(std::int64_t rows) const {
    if (rows == 1) return kTermsOfOneRow;
    const double fitting = kTileShareOfFirstCache * static_cast<double>(target_.l1_bytes) /
                           static_cast<double>(rows * sizes_.element_bytes);
    // A last block of a few terms would cost as much to add in as a whole one.
    const bool takes_all = !sizes_.may_be_long && sizes_.length <= 1.25 * fitting;
    const double units =
        takes_all ? std::ceil(sizes_.length / kUnitOfTerms) : fitting / kUnitOfTerms;
    return kUnitOfTerms * std::max<std::int64_t>(static_cast<std::int64_t>(units), 1);
  }

  std::vector<std::int64_t> other_terms(std::int64_t usual) const {
    if (static_cast<double>(usual) >= sizes_.length && !sizes_.may_be_long) return {usual / 2};
    return {usual / 2, usual * 2};
  }

 private:
  /// A tile reads the shared operands once, so what it keeps for its own rows must stay in cache.
  std::optional<OnlineVerdict> verdict_on_products() const {
    if (keeps_weights_) return std::nullopt;
    const double kept = sizes_.row_elements * sizes_.element_bytes * static_cast<double>(rows());
    const bool fits = kept <= static_cast<double>(target_.l2_bytes) / 2;
    const double shared = sizes_.row_elements * sizes_.element_bytes * sizes_.length;
    const bool is_long = sizes_.may_be_long || shared > static_cast<double>(target_.l2_bytes);
    return OnlineVerdict{fits && !sizes_.is_ragged, is_long ? 1.5 : 1.05};
  }

  const Target& target_;
  SoftmaxSizes sizes_;
  std::int64_t lanes_;
  bool keeps_weights_;
};

/// Moves ahead of the maximum what later sums need and can be computed without it.
void bring_factors_ahead(Player& player, const std::string& maximum) {
  const Program program = player.program();
  const Site site = *find_assign(program.body, maximum);
  Names derived = buffers_written({site.stmt()});
  Words waiting;
  for (const Stmt& stmt : site.after()) {
    const auto* statement = stmt.as<Assign>();
    if (!statement) continue;
    if (!intersects(buffers_read(statement->value), derived)) {
      waiting.push_back(statement->name);
      continue;
    }
    derived.insert(statement->target.buffer);
    if (!has_reduction(statement->value)) continue;
    for (const std::string& name : std::exchange(waiting, {})) {
      player.attempt(moves::reorder(name, maximum));
    }
  }
}

/// An online pass has its lanes across rows, and so could not give the scores to a unit's tiles.
bool has_scores_for_tiles(const Target& target, const Softmax& softmax) {
  const MatrixUnit* unit = bf16_unit_of(target);
  return unit && unit->tile_side > 0 && any_expr(softmax.score, [](const Expr& part) {
           const std::optional<Contraction> product = as_contraction(part);
           return product && factor_fits(product->first, Type::BF16) &&
                  factor_fits(product->second, Type::BF16);
         });
}

std::optional<OnlinePass> take_online(Player& player, const std::string& maximum) {
  Player trial = player;
  bring_factors_ahead(trial, maximum);
  const auto softmax = find_softmax(trial.program(), *find_assign(trial.program().body, maximum));
  if (!softmax) return std::nullopt;
  if (has_scores_for_tiles(player.target(), *softmax)) return std::nullopt;
  const OnlinePlanner planner(trial, *softmax, trial.facts_at(maximum));
  const auto verdict = planner.verdict();
  if (!verdict || !trial.choose_whether("online " + maximum, verdict->pays, verdict->other_cost)) {
    return std::nullopt;
  }
  OnlinePass pass{maximum};
  pass.rows = trial.choose_number("online_rows " + maximum, planner.rows(), planner.other_rows());
  const std::int64_t usual = planner.terms(pass.rows);
  const std::int64_t terms =
      trial.choose_number("online_terms " + maximum, usual, planner.other_terms(usual));
  Words made;
  if (!trial.attempt_all(
          [&] { made = trial.play(moves::online_softmax(maximum, terms, pass.rows)); })) {
    return std::nullopt;
  }
  const auto blocks = made.begin() + std::ssize(softmax->rows);
  pass.row_loops.assign(made.begin(), blocks);
  pass.block_loop = *blocks;
  const auto tile = blocks + 2 + std::ssize(softmax->sums);
  pass.running.assign(blocks + 1, tile);
  pass.tile = *tile;
  player = trial;
  return pass;
}

}  // namespace

std::vector<OnlinePass> take_softmaxes_online(Player& player) {
  std::vector<OnlinePass> passes;
  if (player.program().strict) return passes;
  for (const std::string& statement : array_statements(player.program())) {
    const auto site = find_assign(player.program().body, statement);
    if (!site || !is_plain_maximum(site->stmt())) continue;
    if (const auto pass = take_online(player, statement)) passes.push_back(*pass);
  }
  return passes;
}

}  // namespace dojo::expert
