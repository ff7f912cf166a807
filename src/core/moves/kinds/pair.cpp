// pair STATEMENT INDEX stores each two neighbouring factors of an i32 sum in one i32, so that one
// instruction takes two terms. It names the two temporaries.
//
//     y[i, j] = sum[k](a[i, k] * b[k, j])
//
//     b.pairs[k, j] = b[2 * k, j] & 65535 | b[2 * k + 1, j] << 16
//     a.pairs[i, k] = a[i, 2 * k] & 65535 | a[i, 2 * k + 1] << 16
//     y[i, j] = sum[k](dot_halves(a.pairs[i, k], b.pairs[k, j]))
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/narrow_products.h"

namespace dojo {
namespace {

class Pairer {
 public:
  Pairer(Turn& turn, const Site& site, const Reduce& sum)
      : turn_(turn),
        site_(site),
        outside_(site.facts(turn.program())),
        ranges_(site.stmt().as<Assign>()->ranges),
        terms_(*std::ranges::find(sum.ranges, turn.word(1), &Range::name)),
        pairs_{terms_.name, 0, ceil_div(terms_.extent(), 2)} {
    ranges_.insert(ranges_.end(), sum.ranges.begin(), sum.ranges.end());
    if (!is_box(ranges_)) turn.refuse("its ranges are not a box");
    *std::ranges::find(ranges_, terms_.name, &Range::name) = pairs_;
  }

  Expr paired(Reduce sum) {
    const std::vector<Expr> factors = sum.body.as<Apply>()->operands;
    // The right factor is the one that rows share, so the left stays next to its reader.
    const Expr right = store(factors[1]);
    const Expr left = store(factors[0]);
    *std::ranges::find(sum.ranges, terms_.name, &Range::name) = pairs_;
    return reduce(Reduction::Sum, sum.ranges, operate(Op::DotHalves, {left, right}));
  }

  const Block& statements() const { return statements_; }

 private:
  Expr both_halves(const Expr& factor) const {
    const auto number = [](std::int64_t value) { return integer_constant(value, Type::I32); };
    const Index first = terms_.start + (index_of(pairs_) * 2);
    const Expr low = substitute(factor, {{terms_.name, first}});
    Expr high = substitute(factor, {{terms_.name, first + 1}});
    if (!outside_.proves_equal(floor_mod(terms_.extent(), 2), 0)) {
      const Expr exists = operate(Op::Less, {index_value(first + 1), index_value(terms_.stop)});
      high = operate(Op::Select, {exists, high, number(0)});
    }
    return operate(Op::BitOr, {operate(Op::BitAnd, {low, number(0xFFFF)}),
                               operate(Op::ShiftLeft, {high, number(16)})});
  }

  Expr store(const Expr& factor) {
    const std::vector<Range> ranges = ranges_used_by(factor, ranges_);
    const Buffer pairs = store_over(turn_, site_, *buffers_read(factor).begin() + ".pairs",
                                    Type::I32, ranges, both_halves(factor), statements_);
    return read(pairs, places_in(ranges));
  }

  Turn& turn_;
  const Site& site_;
  Facts outside_;
  /// The statement's and the sum's, with the pairs in place of the terms.
  std::vector<Range> ranges_;
  Range terms_;
  Range pairs_;
  Block statements_;
};

Program pair(Turn& turn) {
  const Site site = turn.assign(0);
  Assign statement = *site.stmt().as<Assign>();
  const std::optional<Contraction> product =
      find_short_products(statement, turn.word(1), Type::I32);
  if (!product)
    turn.refuse("it has no i32 sum over {} of factors that are known to fit 16 bits", turn.word(1));
  const Reduce& sum = *product->sum.as<Reduce>();
  Pairer pairer(turn, site, sum);
  statement.value = with_reduction_replaced(statement.value, product->sum, pairer.paired(sum));
  Block block = pairer.statements();
  block.push_back(at(site, statement));
  return replace(turn.program(), site, block);
}

}  // namespace

const MoveKind kPair{
    .name = "pair",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}, {"INDEX"}},
               "stores two neighbouring factors of a sum in one `i32`, so that `dot_halves` "
               "takes two terms at once",
               "it is no `i32` sum of products; the types, sums and differences in a factor do "
               "not show that it fits 16 bits; a factor may be out of bounds; its ranges are not"
               " a box"}},
    .play = pair,
    .offer = offer_reduced_indices,
    .traits = {.reads_early = true},
};

}  // namespace dojo
