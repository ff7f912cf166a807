// online_softmax STATEMENT BLOCK [ROWS] takes a maximum, and the later sums that weigh their terms
// by exp(score - maximum), in one pass over blocks of their index. It rests on
//
//     sum[j](exp(s[j] - new) * v[j]) == exp(old - new) * sum[j](exp(s[j] - old) * v[j])
//
// The statement's indices become loops, the last over tiles of ROWS. A temporary that only feeds
// the scores is computed a tile at a time, and what a mask sets to -inf for a whole tile is
// skipped. It names the loops over rows, the loop over blocks, the running maximum and sums, the
// tile, and then the rest.
//
//     top = max[j](s[j])           ->      top.running = -inf
//     y = sum[j](exp(s[j] - top))          y.running = 0
//                                          for top.j.outer in 0..N // 4:
//                                              top.grown = max(top.running, max[j](s[...]))
//                                              top.scale = exp(top.running - top.grown)
//                                              top.running = top.grown
//                                              top.tile[j] = exp(s[...] - top.grown)
//                                              y.running = y.running * top.scale +
//                                              sum[j](top.tile[j])
//                                          top = top.running
//                                          y = y.running
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/analysis/safety.h"
#include "core/moves/array_statement.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/masking.h"
#include "core/moves/nan_search.h"
#include "core/moves/ranges.h"
#include "core/moves/rename.h"
#include "core/moves/softmax.h"
#include "core/moves/softmax_repair.h"
#include "core/moves/sums.h"

namespace dojo {
namespace {

constexpr std::int64_t kMostRowsInTile = 1 << 16;

/// The names that a new index of an array statement must not have.
Names names_in_scope_of(const Softmax& softmax, const Program& program) {
  Names names = declared_names(program);
  const auto note_reduction = [&](const Expr& part) {
    if (const auto* reduction = part.as<Reduce>()) names.merge(names_of(reduction->ranges));
  };
  for_each_expr(softmax.score, note_reduction);
  for_each_expr(softmax.along.start, note_reduction);
  for_each_expr(softmax.along.stop, note_reduction);
  for (const WeightedSum& sum : softmax.sums) {
    for_each_expr(sum.term, note_reduction);
  }
  return names;
}

class OnlineSoftmax {
 public:
  OnlineSoftmax(Turn& turn, const Site& site, Softmax softmax)
      : turn_(turn),
        site_(site),
        softmax_(std::move(softmax)),
        stem_(site.stmt().as<Assign>()->name),
        type_(softmax_.score.type()),
        taken_(names_in_scope_of(softmax_, turn.program())),
        outside_(site.facts(turn.program())),
        facts_(outside_) {
    const Facts in_row = outside_.inside(softmax_.rows);
    const bool is_long = !short_count({&softmax_.along, 1}, in_row);
    total_type_ = is_long ? Type::F64 : type_;
  }

  Program play(std::int64_t block, std::int64_t rows) {
    plan_rows(rows);
    plan_blocks(block);
    Block start;
    top_ = running(stem_, {}, type_, minus_infinity(), start);
    for (const WeightedSum& sum : softmax_.sums) {
      const Expr zero = real_constant(0, total_type_);
      totals_.push_back(running(sum.statement, sum.columns, total_type_, zero, start));
    }
    append(start, nest({blocks_.outer}, one_block(), location()));
    for (std::size_t which = 0; which < totals_.size(); ++which) {
      if (!softmax_.sums[which].term.as<Load>()) add_repair(which, start);
    }

    Block result = site_.before();
    append(result, searches_);
    append(result, declarations_);
    append(result, nest(row_loops_, start, location()));
    append(result, readers());
    std::erase_if(result, [&](const Stmt& stmt) { return is_spent(stmt); });
    Program program = replace_block(turn_.program(), site_, result);
    program.body = with_indices_renamed(program.body, buffers_declared(program.body), program);
    for_each_stmt(searches_, [&](const Stmt& stmt) {
      if (stmt.as<Assign>()) early_readers_.insert(stmt.as<Assign>()->name);
    });
    if (!early_readers_.empty()) turn_.refuse_if(unwritten_read(program, early_readers_));
    return program;
  }

 private:
  Location location() const { return site_.stmt().location(); }
  Expr minus_infinity() const { return identity(Reduction::Max, type_); }

  std::string loop_name(const Range& range, const char* suffix = "") {
    return turn_.fresh(stem_ + "." + written_name(range.name) + suffix);
  }

  void plan_rows(std::int64_t rows) {
    if (rows > 1 && softmax_.rows.empty()) turn_.refuse("there is only one row");
    for (const Range& row : softmax_.rows) {
      Range range = substitute(row, values_);
      if (rows > 1 && &row == &softmax_.rows.back()) {
        const std::string index = claim_name(written_name(row.name), taken_);
        const Tiling tiling = tile(range, rows, loop_name(row, ".outer"), index, facts_);
        range = tiling.outer;
        tile_rows_ = {tiling.inner};
        values_[row.name] = tiling.value;
      } else {
        range.name = loop_name(row);
        values_[row.name] = index_of(range);
      }
      row_loops_.push_back(range);
      facts_ = facts_.inside(range);
    }
  }

  /// A range that holds those of all the tile's rows.
  std::optional<Range> hull_of(const Range& range) const {
    const Facts facts = facts_.inside(tile_rows_);
    const Names rows = names_of(tile_rows_);
    const auto varies = [&](const Index& bound) { return intersects(variables_of(bound), rows); };
    const auto start = varies(range.start) ? facts.lower_bound(range.start, rows) : range.start;
    const auto stop = varies(range.stop) ? facts.upper_bound(range.stop, rows) : range.stop;
    if (!start || !stop) return std::nullopt;
    return Range{range.name, facts_.simplify(*start), facts_.simplify(*stop)};
  }

  void plan_blocks(std::int64_t size) {
    const Range along = substitute(softmax_.along, values_);
    masking_ =
        find_masking(substitute(softmax_.score, values_), along, facts_.inside(tile_rows_), true);
    if (masking_ && (masking_->masked != minus_infinity() || !hull_of(masking_->range))) {
      masking_.reset();
    }
    const auto hull = hull_of(masking_ ? masking_->range : along);
    if (!hull) turn_.refuse("the rows of a tile have no common bounds; take one at a time");
    const std::string index = claim_name(written_name(along.name), taken_);
    blocks_ = tile(*hull, size, loop_name(along, ".outer"), index, facts_);
    facts_ = facts_.inside(blocks_.outer);
    values_[along.name] = blocks_.value;
    terms_ = within_block(along.start, along.stop);
    for (const Range& range : tile_rows_) {
      tile_shape_.push_back(*room_for(range.extent(), facts_, facts_.range_names()));
    }
    block_length_ = std::min(size, facts_.constant_upper_bound(hull->extent()).value_or(size));
  }

  /// The part of the block from `start` to `stop`, counted from the block's first element.
  Range within_block(const Index& start, const Index& stop) const {
    const Facts facts = facts_.inside(tile_rows_);
    const Index first = blocks_.value - index_of(blocks_.inner);
    const Index count = blocks_.inner.stop;
    return {blocks_.inner.name, facts.proves_at_most(start, first) ? 0 : max(start - first, 0),
            facts.proves_at_most(count, stop - first) ? count : min(stop - first, count)};
  }

  /// The statement that sets the element which `target` reads, throughout the tile.
  Stmt set(std::string name, const Expr& target, const Expr& value,
           const std::vector<Range>& more = {}) const {
    const Access& access = target.as<Load>()->access;
    return at(site_, Assign{std::move(name), followed_by(tile_rows_, more), access, {}, value});
  }

  /// The columns under the names that they have in the tile's statements.
  std::vector<Range> in_tile(std::vector<Range> columns) {
    for (Range& column : columns) {
      if (!values_.contains(column.name)) {
        values_[column.name] = Index::variable(claim_name(written_name(column.name), taken_));
      }
      column.name = *values_.at(column.name).as_variable();
    }
    return columns;
  }

  /// Declares what a reduction has come to so far, and adds its first value to `start`.
  Buffer running(const std::string& stem, const std::vector<Range>& columns, Type type,
                 const Expr& first, Block& start) {
    Buffer buffer{turn_.fresh(stem + ".running"), type};
    const std::vector<Range> ranges = followed_by(softmax_.rows, columns);
    for (const Range& range : ranges) {
      const auto room = room_for(range.extent(), outside_.inside(ranges), names_of(ranges));
      if (!room) turn_.refuse("the sizes set no limit to {}", written_name(range.name));
      buffer.shape.push_back(*room);
    }
    declarations_.push_back(declare(buffer, location()));
    const std::vector<Range> named = in_tile(columns);
    start.push_back(set(buffer.name, element_for(buffer, ranges, values_), first, named));
    return buffer;
  }

  /// Declares a value for each row of the tile, or for each term too.
  Expr local(const char* suffix, Type type, bool per_term, Block& block) {
    Buffer buffer{turn_.fresh(stem_ + suffix), type, tile_shape_};
    std::vector<Index> subscripts;
    std::ranges::transform(tile_rows_, std::back_inserter(subscripts), index_of);
    if (per_term) {
      buffer.shape.emplace_back(std::max<std::int64_t>(block_length_, 0));
      subscripts.push_back(index_of(terms_));
    }
    block.push_back(declare(buffer, location()));
    return read(buffer, subscripts);
  }

  /// Returns what gives a score. A costly one is stored in `tile` first.
  Expr add_scores(const Expr& tile, Block& block) {
    const Expr whole = substitute(softmax_.score, values_);
    const Expr live = masking_ ? substitute(masking_->live, values_) : whole;
    const Expr score = tile_rows_.empty() ? live : whole;
    if (!is_costly(score)) return score;
    const std::string name = turn_.fresh(stem_ + ".scores");
    const Facts facts = facts_.inside(tile_rows_).inside(terms_);
    if (score == live || !has_reduction(live) ||
        !can_speculate(live, facts, buffers_of(turn_.program()))) {
      block.push_back(set(name, tile, score, {terms_}));
      return tile;
    }
    // A product is fastest over a whole rectangle, so its masked corners are overwritten.
    early_readers_.insert(name);
    block.push_back(set(name, tile, live, {terms_}));
    const Range along = substitute(softmax_.along, values_);
    for (const Range& corner : {within_block(along.start, min(masking_->range.start, along.stop)),
                                within_block(max(masking_->range.stop, along.start), along.stop)}) {
      if (!facts_.inside(tile_rows_).allows({corner.extent() - 1})) continue;
      const Facts in_row = facts_.inside(tile_rows_);
      const Range range{corner.name, in_row.simplify(corner.start), in_row.simplify(corner.stop)};
      block.push_back(set(turn_.fresh(stem_ + ".masked"), tile, minus_infinity(), {range}));
    }
    return tile;
  }

  Block one_block() {
    Block block;
    const Expr tile = local(".tile", type_, true, block);
    const Expr score = add_scores(tile, block);
    const auto name_of = [](const Expr& value) { return value.as<Load>()->access.buffer; };

    const Expr top = element_for(top_, softmax_.rows, values_);
    const Expr grown = local(".grown", type_, false, block);
    const Expr highest = reduce(Reduction::Max, {terms_}, score);
    block.push_back(set(name_of(grown), grown, operate(Op::Max, {top, highest})));
    // While every score is -inf, a finite shift keeps the weights 0 instead of NaN.
    const double lowest = type_ == Type::F32 ? std::numeric_limits<float>::lowest()
                                             : std::numeric_limits<double>::lowest();
    const Expr shift = operate(Op::Max, {grown, real_constant(lowest, type_)});
    const Expr scale = local(".scale", total_type_, false, block);
    const Expr fall = operate(Op::Sub, {cast(total_type_, top), cast(total_type_, shift)});
    block.push_back(set(name_of(scale), scale, operate(Op::Exp, {fall})));
    block.push_back(set(turn_.fresh(stem_ + ".block"), top, grown));

    const Expr weight = operate(Op::Exp, {operate(Op::Sub, {score, shift})});
    block.push_back(set(turn_.fresh(stem_ + ".weights"), tile, weight, {terms_}));
    for (std::size_t which = 0; which < totals_.size(); ++which) {
      block.push_back(add_block_to(totals_[which], softmax_.sums[which], tile, scale));
    }
    return block;
  }

  Stmt add_block_to(const Buffer& buffer, const WeightedSum& sum, const Expr& weight,
                    const Expr& scale) {
    const Expr term = with_weight(substitute(sum.term, values_), weight);
    const Expr total = element_for(buffer, followed_by(softmax_.rows, sum.columns), values_);
    const Expr added = cast(total_type_, reduce(Reduction::Sum, {terms_}, term));
    const Expr value = operate(Op::Add, {operate(Op::Mul, {total, scale}), added});
    return set(turn_.fresh(sum.statement + ".block"), total, value, in_tile(sum.columns));
  }

  void add_repair(std::size_t which, Block& block) {
    const WeightedSum& sum = softmax_.sums[which];
    Substitution rows;
    for (const Range& row : softmax_.rows) {
      rows[row.name] = values_.at(row.name);
    }
    const FinishedTile finished_tile{softmax_, tile_rows_, rows, outside_.inside(row_loops_),
                                     element_for(top_, softmax_.rows, rows)};
    RunningSum repaired{sum,
                        element_for(totals_[which], followed_by(softmax_.rows, sum.columns), rows)};
    if (masking_) {
      repaired.masked_factors =
          add_search_of_masked_factors(turn_, softmax_, sum, outside_, searches_);
    }
    if (sum.divisor) {
      const Buffer own{turn_.fresh(sum.statement + ".divisor"), type_, top_.shape};
      declarations_.push_back(declare(own, location()));
      divisors_[which] = own;
      repaired.divisor = element_for(own, softmax_.rows, rows);
      const Expr total = cast(type_, element_for(totals_[*sum.divisor], softmax_.rows, rows));
      const Stmt copy = assign(own.name, repaired.divisor->as<Load>()->access, total, location());
      append(block, opened_nest(turn_, own.name, tile_rows_, {copy}, finished_tile.facts));
    }
    append(block, repair_of(turn_, finished_tile, repaired));
  }

  /// What stands for a sum in its own statement.
  Expr finished(std::size_t which) const {
    const WeightedSum& sum = softmax_.sums[which];
    const std::vector<Range> ranges = followed_by(softmax_.rows, sum.columns);
    Expr value = cast(type_, element_for(totals_[which], ranges, sum.indices));
    if (sum.divisor) {
      const Buffer& divisors =
          divisors_.contains(which) ? divisors_.at(which) : totals_[*sum.divisor];
      const Expr divisor = element_for(divisors, softmax_.rows, sum.indices);
      value = operate(Op::Div, {value, cast(type_, divisor)});
    }
    // A row of -inf has weights of exp(-inf + inf), unless it has no terms at all.
    const Expr top = element_for(top_, softmax_.rows, sum.indices);
    const Expr has_score = operate(Op::Greater, {top, minus_infinity()});
    value = operate(Op::Select, {has_score, value, real_constant(std::nan(""), type_)});
    if (outside_.inside(softmax_.rows).proves_nonnegative(softmax_.along.extent() - 1))
      return value;
    const Index count = sum.original.as<Reduce>()->ranges.front().extent();
    const Expr has_terms = operate(Op::Greater, {index_value(count), index_value(0)});
    return operate(Op::Select, {has_terms, value, real_constant(0, type_)});
  }

  /// The maximum's statement and those after it, which now read the running values.
  Block readers() const {
    Assign maximum = *site_.stmt().as<Assign>();
    Substitution indices;
    for (std::size_t row = 0; row < maximum.ranges.size(); ++row) {
      indices[softmax_.rows[row].name] = index_of(maximum.ranges[row]);
    }
    maximum.value = element_for(top_, softmax_.rows, indices);
    Block block{at(site_, maximum)};
    for (const Stmt& stmt : site_.after()) {
      const auto* statement = stmt.as<Assign>();
      const auto replacement = [&](const Expr& reduction) -> std::optional<Expr> {
        for (std::size_t which = 0; which < totals_.size(); ++which) {
          const WeightedSum& sum = softmax_.sums[which];
          if (sum.statement == statement->name && sum.original == reduction) return finished(which);
        }
        return std::nullopt;
      };
      block.push_back(statement ? with_reductions(stmt, replacement) : stmt);
    }
    return block;
  }

  bool is_spent(const Stmt& stmt) const {
    if (const auto* declaration = stmt.as<Declare>()) {
      return softmax_.spent.contains(declaration->buffer.name);
    }
    return stmt.as<Assign>() && softmax_.spent.contains(stmt.as<Assign>()->target.buffer);
  }

  Turn& turn_;
  const Site& site_;
  Softmax softmax_;
  std::string stem_;
  Type type_;
  Type total_type_;
  Names taken_;
  /// What is known at the maximum, and inside the loops planned so far.
  Facts outside_;
  Facts facts_;
  /// What each index of the softmax is in the tile's statements.
  Substitution values_;
  std::vector<Range> row_loops_;
  /// The rows of one tile: one range, or none if they go one at a time.
  std::vector<Range> tile_rows_;
  std::vector<Index> tile_shape_;
  std::optional<Masking> masking_;
  Tiling blocks_;
  std::int64_t block_length_ = 0;
  /// A row's terms in one block.
  Range terms_;
  Buffer top_;
  std::vector<Buffer> totals_;
  Block declarations_;
  /// For each sum that is divided by another: what it is divided by in the end.
  std::map<std::size_t, Buffer> divisors_;
  Block searches_;
  /// The statements that may read what the source would have skipped.
  Names early_readers_;
};

Program online_softmax(Turn& turn) {
  const Site site = turn.assign(0);
  const std::int64_t block = turn.number(1, 1, kLongestShortSum);
  const std::int64_t rows = turn.argument_count() > 2 ? turn.number(2, 1, kMostRowsInTile) : 1;
  turn.refuse_if_strict();
  if (!is_plain_maximum(site.stmt())) turn.refuse("it is not a maximum of floats over one index");
  auto softmax = find_softmax(turn.program(), site);
  if (!softmax) {
    turn.refuse(
        "no later sum over the same range is of exp(score - {}) times what is known before it",
        site.stmt().as<Assign>()->target.buffer);
  }
  return OnlineSoftmax(turn, site, std::move(*softmax)).play(block, rows);
}

Offers offers_of_online_softmax(const Site& site) {
  if (!is_plain_maximum(site.stmt())) return {};
  const Assign& statement = *site.stmt().as<Assign>();
  Offers offers{{statement.name, "4"}, {statement.name, "1024"}};
  if (!statement.ranges.empty()) {
    offers.push_back({statement.name, "16", "4"});
    offers.push_back({statement.name, "128", "32"});
  }
  return offers;
}

}  // namespace

const MoveKind kOnlineSoftmax{
    .name = "online_softmax",
    .forms = {{MoveGroup::Identities,
               {{"STATEMENT"}, {"BLOCK"}, {"ROWS", Need::Optional}},
               "takes a maximum, and the sums that it weighs, in one pass over blocks, so that "
               "the scores are never all stored",
               "it is not a maximum over one index; no later sum is of `exp(score - maximum)` "
               "times what is known before it"}},
    .play = online_softmax,
    .offer = offers_of_online_softmax,
};

}  // namespace dojo
