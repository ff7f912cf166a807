// take_out_zero_point STATEMENT ARRAY TYPE leaves the factor that reads ARRAY a plain u8 or i8, in
// an i32 sum of products. If the array has the other type, 128 joins the zero point. All of this is
// exact, even where sums wrap. It names the total of the other factor.
//
//     y[i, j] = sum[k]((a[i, k] - z) * b[k, j])
//
//     b.total[j] = sum[k](b[k, j])
//     y[i, j] = sum[k](a[i, k] * b[k, j]) - z * b.total[j]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/narrow_products.h"

namespace dojo {
namespace {

struct OffsetProduct {
  Contraction product;
  bool is_first = true;
  OffsetFactor factor;

  const Expr& other() const { return is_first ? product.second : product.first; }
  const Load& array() const { return *factor.x.as<Load>(); }
};

std::vector<OffsetProduct> offset_products_in(const Assign& statement) {
  std::vector<OffsetProduct> found;
  for (const Contraction& product : operand_products_in(statement, Type::I32)) {
    for (const bool is_first : {true, false}) {
      const auto factor =
          as_offset_factor(is_first ? product.first : product.second, product.terms);
      if (factor) found.push_back({product, is_first, *factor});
    }
  }
  return found;
}

/// Adds the same to an element and to its zero point, so that it has the other signedness.
OffsetFactor as_type(OffsetFactor factor, Type type) {
  if (factor.x.as<Load>()->stored == type) return factor;
  const std::int64_t shift = type == Type::U8 ? 128 : -128;
  const auto shifted = [&](const Expr& value) {
    if (const auto* constant = value.as<Constant>())
      return integer_constant(wrap_integer(constant->integer + shift, Type::I32), Type::I32);
    return operate(Op::Add, {value, integer_constant(shift, Type::I32)});
  };
  return {shifted(factor.x), shifted(factor.zero_point), factor.is_inside};
}

Program take_out_zero_point(Turn& turn) {
  const Site site = turn.assign(0);
  Assign statement = *site.stmt().as<Assign>();
  const std::optional<Type> type = type_named(turn.word(2));
  if (type != Type::U8 && type != Type::I8) turn.refuse("the type must be u8 or i8");
  const std::vector<OffsetProduct> all = offset_products_in(statement);
  const auto found = std::ranges::find_if(
      all, [&](const OffsetProduct& each) { return each.array().access.buffer == turn.word(1); });
  if (found == all.end())
    turn.refuse("no factor of an i32 sum is a byte of that array, less a zero point");
  const auto [x, zero_point, is_inside] = as_type(found->factor, *type);
  if (is_constant(zero_point, 0)) turn.refuse("it has no zero point");
  const Facts facts = site.facts(turn.program()).inside(statement.ranges);
  if (!is_box(statement.ranges) || !can_speculate(zero_point, facts, buffers_of(turn.program())))
    turn.refuse("its ranges are not a box, or the zero point may be out of bounds");

  const std::vector<Range>& terms = found->product.terms;
  const Expr total = reduce(Reduction::Sum, terms, found->other());
  const std::vector<Range> box = ranges_used_by(total, statement.ranges);
  Block block;
  const Buffer totals = store_over(turn, site, *buffers_read(found->other()).begin() + ".total",
                                   Type::I32, box, total, block);
  // A border of zeros becomes one of the zero point.
  const Expr plain = is_inside ? operate(Op::Select, {*is_inside, x, zero_point}) : x;
  const Expr term = operate(Op::Mul, found->is_first ? std::vector{plain, found->other()}
                                                     : std::vector{found->other(), plain});
  const Expr correction = operate(Op::Mul, {zero_point, read(totals, places_in(box))});
  statement.value =
      with_reduction_replaced(statement.value, found->product.sum,
                              operate(Op::Sub, {reduce(Reduction::Sum, terms, term), correction}));
  block.push_back(at(site, statement));
  return replace(turn.program(), site, block);
}

Offers offers_to_take_out_zero_point(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement) return {};
  Offers offers;
  for (const OffsetProduct& found : offset_products_in(*statement)) {
    for (const char* type : {"u8", "i8"}) {
      offers.push_back({statement->name, found.array().access.buffer, type});
    }
  }
  return offers;
}

}  // namespace

const MoveKind kTakeOutZeroPoint{
    .name = "take_out_zero_point",
    .forms = {{MoveGroup::Identities,
               {{"STATEMENT"}, {"ARRAY"}, {"TYPE"}},
               "`sum((a - z) * b)` becomes `sum(a * b) - z * sum(b)`, in which `a` is a `u8` or an "
               "`i8` as `TYPE` says. It is exact",
               "no factor of an `i32` sum is a byte of `ARRAY` less a zero point; a factor may be "
               "out of bounds; its ranges are not a box"}},
    .play = take_out_zero_point,
    .offer = offers_to_take_out_zero_point,
    .traits = {.reads_early = true},
};

}  // namespace dojo
