// group_terms STATEMENT INDEX UNIT takes a sum over INDEX in groups of as many terms as a matrix
// unit does, and stores the factors that are not yet in its types and its order. A window's operand
// is stored once, with its border. It names the index within a group, and then the temporaries.
//
//     y[i, j] = sum[k in 0..K]((a[i, k] - z) * b[j, k])
//
//     a.terms[i, k in 0..2 * ((K + 1) // 2)] = a[i, k] - z if k < K else 0
//     b.terms[j, k in 0..2 * ((K + 1) // 2)] = b[j, k] if k < K else 0
//     y[i, j] = sum[k, k.term in 0..2](a.terms[i, 2 * k + k.term] * b.terms[j, 2 * k + k.term])
#include <algorithm>

#include "core/analysis/value_limits.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/narrow_products.h"
#include "core/moves/windowed_operand.h"
#include "core/target/units.h"

namespace dojo {
namespace {

/// To store a value as bf16 is to round it.
Expr without_rounding(const Expr& factor) {
  if (const Apply* choice = as_op(factor, Op::Select)) {
    return operate(Op::Select, {choice->operands[0], without_rounding(choice->operands[1]),
                                without_rounding(choice->operands[2])});
  }
  const auto* conversion = factor.as<Cast>();
  return conversion && conversion->operand.type() == Type::F32 && conversion->to == Type::BF16
             ? without_rounding(conversion->operand)
             : factor;
}

/// Stored whole, it would be larger than what it comes from. It is left for `pack`.
bool is_dequantised(const Expr& factor) {
  return factor.as<Cast>() && is_float(factor.type()) && any_expr(factor, [](const Expr& part) {
           return part.as<Load>() && byte_size(part.as<Load>()->stored) == 1;
         });
}

class TermGrouper {
 public:
  TermGrouper(Turn& turn, const Site& site, const Contraction& product, const MatrixUnit& unit)
      : turn_(turn),
        site_(site),
        unit_(unit),
        outside_(site.facts(turn.program())),
        ranges_(site.stmt().as<Assign>()->ranges),
        grouped_(*std::ranges::find(product.terms, turn.word(1), &Range::name)),
        groups_{grouped_.name, 0, ceil_div(grouped_.extent(), unit.terms)},
        term_{turn.fresh(grouped_.name + ".term"), 0, unit.terms} {
    if (!ranges_.empty()) last_axis_ = ranges_.back().name;
    std::ranges::remove_copy(product.terms, std::back_inserter(other_terms_), grouped_);
    ranges_.insert(ranges_.end(), product.terms.begin(), product.terms.end());
    const auto is_apart = [&](const Range& other) {
      return other == grouped_ || is_box({grouped_, other});
    };
    if (!is_box({grouped_}) || !std::ranges::all_of(ranges_, is_apart))
      turn.refuse("its ranges are not a box");
  }

  Expr grouped(const Contraction& product) {
    Expr first = product.first;
    Expr second = product.second;
    // Lanes will run along the last axis, and only what they load can be widened on the way.
    if (depends_on(first, last_axis_) && !depends_on(second, last_axis_)) std::swap(first, second);
    if (!fit(first, second)) std::swap(first, second);
    if (!fit(first, second)) {
      turn_.refuse("its factors are not known to fit {} and {}", type_name(unit_.first),
                   type_name(unit_.second));
    }
    // The second is the one that rows share, so the first stays next to its reader.
    const Expr right = laid_out(second, unit_.second, /*may_run_over=*/false);
    const Expr left = laid_out(first, unit_.first, /*may_run_over=*/!is_float(unit_.sum));
    std::vector<Range> terms = other_terms_;
    terms.insert(terms.end(), {groups_, term_});
    return reduce(Reduction::Sum, terms, operate(Op::Mul, {left, right}));
  }

  const Block& statements() const { return statements_; }

 private:
  bool fit(const Expr& first, const Expr& second) const {
    return factor_fits(first, unit_.first) && factor_fits(second, unit_.second);
  }

  bool has_whole_groups() const {
    return outside_.proves_equal(floor_mod(grouped_.extent(), unit_.terms), 0);
  }

  Index position() const { return (index_of(groups_) * unit_.terms) + index_of(term_); }

  /// A matrix in lanes is packed in panels, from any layout. So is what could not be stored here.
  bool will_be_packed(const Expr& factor) const {
    return depends_on(factor, last_axis_) && (other_terms_.empty() || !is_box(ranges_));
  }

  /// If the other factor is 0 past the last term, an integer may be anything there.
  Expr laid_out(const Expr& factor, Type wanted, bool may_run_over) {
    const bool is_in_lanes = depends_on(factor, last_axis_);
    const bool may_widen = is_in_lanes && wanted == Type::I16;
    const Type type = may_widen ? limits_of_value(factor).narrowest_type() : wanted;
    const auto* plain = factor.as<Load>();
    if (plain && plain->stored == type && has_whole_groups()) {
      const bool is_contiguous = stride_of(plain->access.subscripts.back(), grouped_.name) == 1;
      if (is_contiguous || will_be_packed(factor))
        return substitute(factor, {{grouped_.name, grouped_.start + position()}});
    }
    if (is_dequantised(factor) && is_in_lanes && has_whole_groups())
      return substitute(factor, {{grouped_.name, grouped_.start + position()}});
    if (!is_box(ranges_)) turn_.refuse("its ranges are not a box");
    const std::optional<WindowedOperand> taps = may_run_over ? along_taps(factor) : std::nullopt;
    const Expr unrounded = is_float(type) ? without_rounding(factor) : factor;
    return stored(taps ? *taps : with_terms_last(unrounded), type,
                  array_along_terms(factor).buffer);
  }

  /// Where the terms are a window's taps along a row, a group is neighbours in that row.
  std::optional<WindowedOperand> along_taps(const Expr& factor) const {
    const Access access = array_along_terms(factor);
    const Index& last = access.subscripts.back();
    if (stride_of(last, grouped_.name) != 1 || variables_of(last).size() < 2) return std::nullopt;
    std::vector<Range> ranges = ranges_;
    std::ranges::find(ranges, grouped_)->stop = grouped_.start + (groups_.extent() * unit_.terms);
    auto restated = restate_window(factor, access, ranges, outside_, names_of(turn_.program()));
    if (!restated || !can_speculate(restated->value, outside_.inside(restated->ranges),
                                    buffers_of(turn_.program()))) {
      return std::nullopt;
    }
    for (Index& subscript : restated->subscripts) {
      subscript = substitute(subscript, {{grouped_.name, grouped_.start + position()}});
    }
    return restated;
  }

  Access array_along_terms(const Expr& factor) const {
    for (const Use& use : uses_in({assign("", {}, factor, {})})) {
      if (depends_on(use.access, grouped_.name)) return use.access;
    }
    turn_.refuse("a factor reads no array along {}", grouped_.name);
  }

  /// The factor over the dimensions that it is stored with, of which the last is that of the terms,
  /// unless it will be packed.
  WindowedOperand with_terms_last(const Expr& factor) const {
    std::vector<Range> others = ranges_;
    std::erase(others, grouped_);
    Access access = array_along_terms(factor);
    std::erase_if(access.subscripts,
                  [&](const Index& subscript) { return depends_on(subscript, grouped_.name); });
    auto restated = restate_window(factor, access, others, outside_, names_of(turn_.program()));
    if (!restated) {
      const std::vector<Range> used = ranges_used_by(factor, others);
      restated = {factor, used, places_in(used)};
    }
    const bool keeps_columns_last =
        will_be_packed(factor) && !restated->ranges.empty() &&
        !depends_on(array_along_terms(factor).subscripts.back(), grouped_.name);
    const std::ptrdiff_t from_end = keeps_columns_last ? 1 : 0;
    restated->ranges.insert(restated->ranges.end() - from_end,
                            {grouped_.name, 0, groups_.extent() * unit_.terms});
    restated->subscripts.insert(restated->subscripts.end() - from_end, position());
    const Index old_index = grouped_.start + index_of(grouped_);
    restated->value = substitute(restated->value, {{grouped_.name, old_index}});
    if (!has_whole_groups()) {
      const Expr exists = operate(Op::Less, {index_value(old_index), index_value(grouped_.stop)});
      restated->value =
          operate(Op::Select, {exists, restated->value, integer_constant(0, unit_.sum)});
    }
    return *restated;
  }

  Expr stored(const WindowedOperand& operand, Type type, const std::string& source) {
    return read(store_over(turn_, site_, source + ".terms", type, operand.ranges, operand.value,
                           statements_),
                operand.subscripts);
  }

  Turn& turn_;
  const Site& site_;
  const MatrixUnit& unit_;
  Facts outside_;
  /// The statement's and the sum's.
  std::vector<Range> ranges_;
  std::string last_axis_;
  std::vector<Range> other_terms_;
  Range grouped_;
  Range groups_;
  Range term_;
  Block statements_;
};

Program group_terms(Turn& turn) {
  const Site site = turn.assign(0);
  Assign statement = *site.stmt().as<Assign>();
  const MatrixUnit* unit = unit_named(turn.word(2));
  if (!unit) turn.refuse("there is no such unit; the units are {}", fmt::join(unit_names(), ", "));
  if (is_float(unit->sum)) turn.refuse_if_strict();
  const std::optional<Contraction> product =
      find_short_products(statement, turn.word(1), unit->sum);
  if (!product) {
    turn.refuse("it has no {} `sum[{}]` of factors that are known to fit 16 bits",
                type_name(unit->sum), turn.word(1));
  }
  TermGrouper grouper(turn, site, *product, *unit);
  statement.value =
      with_reduction_replaced(statement.value, product->sum, grouper.grouped(*product));
  Block block = grouper.statements();
  block.push_back(at(site, statement));
  return replace(turn.program(), site, block);
}

Offers offers_to_group_terms(const Site& site) {
  Offers offers;
  for (const std::vector<std::string>& place : offer_reduced_indices(site)) {
    for (const MatrixUnit& unit : unit_table()) {
      // It would store nibbles side by side, and a unit needs them in halves of different bytes.
      if (is_nibble(unit.first)) continue;
      if (find_short_products(*site.stmt().as<Assign>(), place[1], unit.sum))
        offers.push_back({place[0], place[1], std::string(unit.name)});
    }
  }
  return offers;
}

}  // namespace

const MoveKind kGroupTerms{
    .name = "group_terms",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}, {"INDEX"}, {"UNIT"}},
               "takes a sum in groups of as many terms as a "
               "[matrix unit](narrow-types.md#matrix-units) does, and stores its factors in the "
               "unit's types",
               "it is no sum of products of the unit's type; the factors are not known to fit its "
               "types; one may be out of bounds; its ranges are not a box; they are floats, and "
               "the kernel is `strict`"}},
    .play = group_terms,
    .offer = offers_to_group_terms,
    .traits = {.only_for = Hardware::Cpu, .reads_early = true},
};

}  // namespace dojo
