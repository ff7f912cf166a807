// split_floats STATEMENT writes each f32 factor of a matrix product as three bf16 parts, which add
// up to it exactly, and sums the six largest of their nine products, the smallest first. The other
// three come to a unit in the last place of a product at most. It names the two factors' flags,
// their parts, and the plain statement, which runs if a flag is set.
//
//     c[i, j] = sum[k](a[i, k] * b[k, j])
//
//     a.wild = max[i, k](1 if a[i, k] is too large, too small or not finite, else 0)
//     if max(a.wild, b.wild) == 0:
//         a.parts[0..3, i, k] = the last, the middle and the first 8 bits of a[i, k]
//         c[i, j] = sum[p in 0..3, q in 2 - p..3, k](a.parts[q, i, k] * b.parts[p, k, j])
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/narrow_products.h"

namespace dojo {
namespace {

constexpr int kParts = 3;
/// Between this and its inverse no part or product overflows, and none that matters is subnormal.
constexpr double kLargestSplit = 0x1p50;

std::optional<Contraction> find_float_product(const Assign& statement) {
  for (const Contraction& product : operand_products_in(statement, Type::F32)) {
    const bool is_narrow =
        factor_fits(product.first, Type::BF16) && factor_fits(product.second, Type::BF16);
    if (product.terms.size() == 1 && !is_narrow) return product;
  }
  return std::nullopt;
}

Expr is_wild(const Expr& factor) {
  const auto number = [](double value) { return real_constant(value, Type::F32); };
  const Expr size = operate(Op::Abs, {factor});
  const Expr is_moderate =
      operate(Op::And, {operate(Op::LessEqual, {size, number(kLargestSplit)}),
                        operate(Op::GreaterEqual, {size, number(1 / kLargestSplit)})});
  const Expr is_tame = operate(Op::Or, {is_moderate, operate(Op::Equal, {size, number(0)})});
  return cast(Type::I32, operate(Op::Not, {is_tame}));
}

/// What is left of the value once the parts above this one are taken off. The store rounds it.
Expr part_of(const Expr& value, const Range& part) {
  Expr rest = value;
  Expr chosen = value;
  for (int number = kParts - 2; number >= 0; --number) {
    rest = operate(Op::Sub, {rest, cast(Type::BF16, rest)});
    const Expr is_it = operate(Op::Equal, {index_value(index_of(part)), index_value(number)});
    chosen = operate(Op::Select, {is_it, rest, chosen});
  }
  return chosen;
}

class FloatSplitter {
 public:
  FloatSplitter(Turn& turn, const Site& site, Contraction product)
      : turn_(turn),
        site_(site),
        statement_(*site.stmt().as<Assign>()),
        product_(std::move(product)),
        terms_(product_.terms.front()),
        ranges_(statement_.ranges) {
    ranges_.push_back(terms_);
    if (!is_box(ranges_)) turn.refuse("its ranges are not a box");
  }

  Block rewritten() {
    Block block;
    const Expr first_flag = flag_of(product_.first, block);
    const Expr flags = operate(Op::Max, {first_flag, flag_of(product_.second, block)});
    const Block in_parts = product_of_parts();
    Assign direct = statement_;
    direct.name = turn_.fresh(statement_.name + ".direct");
    const Expr is_tame = operate(Op::Equal, {flags, integer_constant(0, Type::I32)});
    block.push_back(at(site_, If{is_tame, in_parts, {at(site_, direct)}}));
    return block;
  }

 private:
  static std::string source_of(const Expr& factor) { return *buffers_read(factor).begin(); }

  Expr flag_of(const Expr& factor, Block& block) {
    const std::vector<Range> box = ranges_used_by(factor, ranges_);
    return read(store_over(turn_, site_, source_of(factor) + ".wild", Type::I32, {},
                           reduce(Reduction::Max, box, is_wild(factor)), block));
  }

  /// Units take terms in pairs, so an odd sum gets one more, which is 0.
  Range even_terms() const { return {terms_.name, 0, 2 * ceil_div(terms_.extent(), 2)}; }

  Expr stored_part(const Expr& factor, const Range& part, Block& block) {
    std::vector<Range> box = ranges_used_by(factor, ranges_);
    std::ranges::replace(box, terms_, even_terms());
    box.insert(box.begin(), {part.name, 0, kParts});
    Expr value = substitute(factor, {{terms_.name, terms_.start + index_of(terms_)}});
    if (!site_.facts(turn_.program()).proves_equal(even_terms().stop, terms_.extent())) {
      const Expr exists =
          operate(Op::Less, {index_value(index_of(terms_)), index_value(terms_.extent())});
      value = operate(Op::Select, {exists, value, real_constant(0, Type::F32)});
    }
    return read(store_over(turn_, site_, source_of(factor) + ".parts", Type::BF16, box,
                           part_of(value, part), block),
                places_in(box));
  }

  Block product_of_parts() {
    // Lanes will run along the last axis. Its factor's parts are packed, so they change slowest.
    Expr rows = product_.first;
    Expr lanes = product_.second;
    if (!statement_.ranges.empty() && depends_on(rows, statement_.ranges.back().name))
      std::swap(rows, lanes);
    Names taken = names_of(turn_.program());
    taken.merge(names_of(ranges_));
    const Range outer{claim_name("part", taken), 0, kParts};
    const Range inner{claim_name("other_part", taken), kParts - 1 - index_of(outer), kParts};
    Block block;
    const Expr right = stored_part(lanes, outer, block);
    const Expr term = operate(Op::Mul, {stored_part(rows, inner, block), right});
    Assign split = statement_;
    split.value = with_reduction_replaced(
        statement_.value, product_.sum, reduce(Reduction::Sum, {outer, inner, even_terms()}, term));
    block.push_back(at(site_, split));
    return block;
  }

  Turn& turn_;
  const Site& site_;
  const Assign& statement_;
  Contraction product_;
  Range terms_;
  /// The statement's and the sum's.
  std::vector<Range> ranges_;
};

Program split_floats(Turn& turn) {
  turn.refuse_if_strict();
  const Site site = turn.assign(0);
  const std::optional<Contraction> product = find_float_product(*site.stmt().as<Assign>());
  if (!product) turn.refuse("it has no `sum[...]`, over one index, of products of f32");
  return replace(turn.program(), site, FloatSplitter(turn, site, *product).rewritten());
}

Offers offers_to_split_floats(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  return statement && find_float_product(*statement) ? Offers{{statement->name}} : Offers{};
}

}  // namespace

const MoveKind kSplitFloats{
    .name = "split_floats",
    .forms = {{MoveGroup::Identities,
               {{"STATEMENT"}},
               "multiplies `f32` matrices as [three `bf16` parts](narrow-types.md#f32-on-a-unit) "
               "each, in six products",
               "it has no sum of such products over one index; a factor may be out of bounds; its "
               "ranges are not a box"}},
    .play = split_floats,
    .offer = offers_to_split_floats,
    .traits = {.only_for = Hardware::Cpu, .reads_early = true},
};

}  // namespace dojo
