// split_variance STATEMENT INDEX SIZE takes a mean and the squared deviations from it in one sweep
// of memory, in blocks of SIZE values of INDEX. It names the four arrays of the blocks' statistics.
//
//     m = sum[j](x[j]) / N             ->      s[b] = sum[k](x[b, k])
//     v = sum[j]((x[j] - m) ** 2)              p[b] = s[b] / n
//                                              r[b] = sum[k](x[b, k] - p[b])
//                                              q[b] = sum[k]((x[b, k] - p[b]) ** 2)
//                                              m = sum[b](s[b]) / N
//                                              v = sum[b](q[b] + d * (2 * r[b] + n * d))
//
// Here n is the block's length and d is p[b] - m. The identity holds for any p and m, so nothing is
// lost by how they round: without r, data far from 0 would lose most of its digits.
#include <algorithm>
#include <limits>

#include "core/analysis/safety.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/variance.h"

namespace dojo {
namespace {

/// The statistics of one block, and its number of terms, in f64.
struct Moments {
  Expr pivot;
  Expr drift;
  Expr squares;
  Expr count;
};

/// The block's sum of squared deviations from `centre`.
Expr squares_about(const Expr& centre, const Moments& block) {
  const auto number = [](double value) { return real_constant(value, Type::F64); };
  const Expr shift = operate(Op::Sub, {block.pivot, centre});
  const Expr slope = operate(Op::Add, {operate(Op::Mul, {number(2), block.drift}),
                                       operate(Op::Mul, {block.count, shift})});
  const Expr moved = operate(Op::Add, {block.squares, operate(Op::Mul, {shift, slope})});
  // A term that is not finite makes the pivot so too, and the pivot then stands for the block.
  // If finite terms have overflowed, only a NaN centre changes the infinity.
  const Expr not_finite =
      operate(Op::Select, {operate(Op::IsNan, {block.squares}), operate(Op::Mul, {shift, shift}),
                           operate(Op::Add, {block.squares, operate(Op::Abs, {centre})})});
  const Expr is_finite =
      operate(Op::Less, {block.squares, number(std::numeric_limits<double>::infinity())});
  return operate(Op::Select, {is_finite, operate(Op::Max, {moved, number(0)}), not_finite});
}

class VarianceSplitter {
 public:
  VarianceSplitter(Turn& turn, Site site, Variance variance)
      : turn_(turn),
        site_(std::move(site)),
        variance_(std::move(variance)),
        mean_(*variance_.mean_site.stmt().as<Assign>()),
        facts_(site_.facts(turn.program())),
        type_(variance_.sum.type()) {}

  Program play() {
    require_same_terms();
    const std::string stem = site_.stmt().as<Assign>()->name;
    Buffer sums{turn_.fresh(stem + ".sums"), type_};
    Buffer pivots{turn_.fresh(stem + ".pivots"), type_};
    Buffer drifts{turn_.fresh(stem + ".drifts"), type_};
    Buffer squares{turn_.fresh(stem + ".squares"), type_};
    cut_blocks();
    sums.shape = pivots.shape = drifts.shape = squares.shape = shape_of_statistics();

    const Index divisor = facts_.inside(each_block_).simplify(max(count_, 1));
    const Expr deviation = operate(Op::Sub, {term_, own(pivots)});
    define(sums, reduce(Reduction::Sum, within_, term_));
    define(pivots, operate(Op::Div, {own(sums), cast(type_, index_value(divisor))}));
    define(drifts, reduce(Reduction::Sum, within_, deviation));
    define(squares, reduce(Reduction::Sum, within_, operate(Op::Mul, {deviation, deviation})));

    // The centre may hold the sum, so the squares go first.
    Block block = site_.block();
    const Moments moments{wide(pivots), wide(drifts), wide(squares),
                          cast(Type::F64, index_value(count_))};
    replace_sum(block[site_.position()], variance_.squares, joined_squares(moments));
    const std::size_t first = variance_.mean_site.position();
    replace_sum(block[first], variance_.sum, reduce(Reduction::Sum, blocks_, wide(sums)));
    block.insert(block.begin() + static_cast<std::ptrdiff_t>(first), statistics_.begin(),
                 statistics_.end());
    Program result = replace_block(turn_.program(), site_, block);
    turn_.refuse_if(unwritten_read(result, {sums.name}));
    return result;
  }

 private:
  /// The blocks are summed where the mean was, and must serve the variance too.
  void require_same_terms() const {
    const auto start = site_.block().begin();
    const Block between(start + static_cast<std::ptrdiff_t>(variance_.mean_site.position()),
                        start + static_cast<std::ptrdiff_t>(site_.position()));
    if (intersects(buffers_written(between), buffers_read(variance_.sum))) {
      turn_.refuse("the terms change between the mean and the variance");
    }
    if (!can_speculate(variance_.sum, facts_.inside(mean_.ranges), buffers_of(turn_.program()))) {
      turn_.refuse("the terms may be out of bounds");
    }
    const Facts inside = facts_.inside(site_.stmt().as<Assign>()->ranges);
    for (const Range& own_range : mean_.ranges) {
      if (!variance_.mean_indices.contains(own_range.name)) continue;
      const Range range = substitute(own_range, variance_.mean_indices);
      const Index& index = variance_.mean_indices.at(range.name);
      if (reads_data(index) || !inside.proves_at_most(range.start, index) ||
          !inside.proves_at_most(index + 1, range.stop)) {
        turn_.refuse("it may use a mean that {} does not compute", mean_.name);
      }
    }
  }

  /// A block has one value of each index before INDEX, and all values of those after it.
  void cut_blocks() {
    const std::vector<Range>& named = variance_.squares.as<Reduce>()->ranges;
    const auto position = std::ranges::find(named, turn_.word(1), &Range::name) - named.begin();
    if (position == std::ssize(named)) turn_.refuse("its variance is not over {}", turn_.word(1));
    const std::int64_t size = turn_.number(2, 1, std::int64_t{1} << 30);
    const Reduce& sum = *variance_.sum.as<Reduce>();
    const auto cut = sum.ranges.begin() + position;
    const auto is_from_data = [](const Range& range) { return !buffers_read(range).empty(); };
    if (std::ranges::any_of(sum.ranges, is_from_data) ||
        std::ranges::any_of(mean_.ranges, is_from_data)) {
      turn_.refuse("its bounds are read from data");
    }

    blocks_.assign(sum.ranges.begin(), cut);
    const std::string outer_name = turn_.fresh(cut->name + ".block");
    const Tiling tiling = tile(*cut, size, outer_name, turn_.fresh(cut->name + ".within"),
                               facts_.inside(mean_.ranges).inside(blocks_));
    blocks_.push_back(tiling.outer);
    each_block_ = mean_.ranges;
    each_block_.insert(each_block_.end(), blocks_.begin(), blocks_.end());

    const Substitution value{{cut->name, tiling.value}};
    term_ = substitute(sum.body, value);
    within_ = {tiling.inner};
    count_ = tiling.inner.extent();
    for (auto later = cut + 1; later != sum.ranges.end(); ++later) {
      const Range range = substitute(*later, value);
      if (intersects(variables_of(range.extent()), names_of(within_))) {
        turn_.refuse("the length of {} changes within a block", range.name);
      }
      within_.push_back(range);
      count_ = count_ * facts_.inside(each_block_).simplify(max(range.extent(), 0));
    }
  }

  std::vector<Index> shape_of_statistics() const {
    std::vector<Index> shape;
    for (const Range& range : each_block_) {
      const auto room = room_for(range.extent(), facts_.inside(each_block_), names_of(each_block_));
      if (!room || range.step != 1) turn_.refuse("{} has a step, or no limit", range.name);
      shape.push_back(*room);
    }
    return shape;
  }

  Expr own(const Buffer& statistic) const {
    std::vector<Index> subscripts;
    subscripts.reserve(each_block_.size());
    for (const Range& range : each_block_) {
      subscripts.push_back(index_of(range) - range.start);
    }
    return read(statistic, subscripts);
  }

  Expr wide(const Buffer& statistic) const { return cast(Type::F64, own(statistic)); }

  void define(const Buffer& statistic, const Expr& value) {
    const Access target = own(statistic).as<Load>()->access;
    statistics_.push_back(at(site_, Declare{statistic}));
    statistics_.push_back(
        at(site_, Assign{statistic.name, each_block_, target, std::nullopt, value}));
  }

  /// The sum of the blocks' squares, in the indices of the variance's statement.
  Expr joined_squares(Moments moments) {
    const std::vector<Range>& named = variance_.squares.as<Reduce>()->ranges;
    Substitution values = variance_.mean_indices;
    std::vector<Range> ranges;
    for (const Range& range : blocks_) {
      const bool is_last = &range == &blocks_.back();
      const std::string name = is_last ? turn_.fresh(range.name) : named[ranges.size()].name;
      ranges.push_back(substitute(range, values));
      ranges.back().name = name;
      values[range.name] = Index::variable(name);
    }
    for (Expr* part : {&moments.pivot, &moments.drift, &moments.squares, &moments.count}) {
      *part = substitute(*part, values);
    }
    Expr term = squares_about(cast(Type::F64, variance_.centre), moments);
    if (within_.size() > 1 && !facts_.inside(each_block_).proves_nonnegative(count_ - 1)) {
      const Expr zero = real_constant(0, Type::F64);
      term = operate(Op::Select, {operate(Op::Greater, {moments.count, zero}), term, zero});
    }
    return reduce(Reduction::Sum, ranges, term);
  }

  void replace_sum(Stmt& stmt, const Expr& sum, const Expr& wide_sum) const {
    Assign statement = *stmt.as<Assign>();
    statement.value = replace_parts(statement.value, [&](const Expr& part) -> std::optional<Expr> {
      return part == sum ? std::optional(cast(type_, wide_sum)) : std::nullopt;
    });
    stmt = Stmt::make(statement, stmt.location());
  }

  Turn& turn_;
  Site site_;
  Variance variance_;
  const Assign& mean_;
  Facts facts_;
  Type type_;
  /// The indices that pick a block, without and with the mean's own, and those within a block.
  std::vector<Range> blocks_;
  std::vector<Range> each_block_;
  std::vector<Range> within_;
  Expr term_ = variance_.term;
  Index count_;
  Block statistics_;
};

Program split_variance(Turn& turn) {
  const Site site = turn.assign(0);
  turn.refuse_if_strict();
  const auto variance = find_variance(site);
  if (!variance) turn.refuse("it sums no squared deviations from a mean of the same terms");
  return VarianceSplitter(turn, site, *variance).play();
}

Offers offers_to_split_variance(const Site& site) {
  const auto variance = find_variance(site);
  if (!variance) return {};
  Offers offers;
  for (const Range& range : variance->squares.as<Reduce>()->ranges) {
    for (const char* size : {"4", "1024"}) {
      offers.push_back({site.stmt().as<Assign>()->name, range.name, size});
    }
  }
  return offers;
}

}  // namespace

const MoveKind kSplitVariance{
    .name = "split_variance",
    .forms = {{MoveGroup::Identities,
               {{"STATEMENT"}, {"INDEX"}, {"SIZE"}},
               "takes a mean and its variance in one pass over memory, block by block",
               "it sums no squared deviations from a mean of the same terms; the terms change in"
               " between"}},
    .play = split_variance,
    .offer = offers_to_split_variance,
};

}  // namespace dojo
