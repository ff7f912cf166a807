#include "core/moves/narrow_products.h"

#include <algorithm>

#include "core/analysis/value_limits.h"
#include "core/moves/build.h"

namespace dojo {

std::vector<Contraction> operand_products_in(const Assign& statement, Type sum) {
  std::vector<Contraction> products;
  for (const Expr& found : outermost_reductions(statement.value)) {
    const std::optional<Contraction> product = as_contraction(found);
    if (!product || found.type() != sum) continue;
    const auto is_operand = [&](const Expr& factor) {
      return intersects(variables_of(factor), names_of(product->terms)) &&
             !buffers_read(factor).empty() && !has_reduction(factor);
    };
    if (is_operand(product->first) && is_operand(product->second)) products.push_back(*product);
  }
  return products;
}

bool factor_fits(const Expr& factor, Type type) {
  if (factor.type() != compute_type(type)) return false;
  if (!is_float(type)) return limits_of_value(factor).fit(type);
  if (const Apply* choice = as_op(factor, Op::Select))
    return factor_fits(choice->operands[1], type) && factor_fits(choice->operands[2], type);
  if (const auto* conversion = factor.as<Cast>()) return conversion->to == type;
  return is_constant(factor, 0) || (factor.as<Load>() && factor.as<Load>()->stored == type);
}

std::optional<Contraction> find_short_products(const Assign& statement, const std::string& index,
                                               Type sum) {
  const auto is_short = [&](const Expr& factor) {
    return factor_fits(factor, is_float(sum) ? Type::BF16 : Type::I16) && depends_on(factor, index);
  };
  for (const Contraction& product : operand_products_in(statement, sum)) {
    if (names_of(product.terms).contains(index) && is_short(product.first) &&
        is_short(product.second)) {
      return product;
    }
  }
  return std::nullopt;
}

std::optional<OffsetFactor> as_offset_factor(const Expr& factor, const std::vector<Range>& terms) {
  OffsetFactor parts{factor, integer_constant(0, Type::I32)};
  if (const Apply* choice = as_op(factor, Op::Select)) {
    if (!is_constant(choice->operands[2], 0)) return std::nullopt;
    parts.is_inside = choice->operands[0];
    parts.x = choice->operands[1];
  }
  if (const Expr difference = parts.x; const Apply* apply = as_op(difference, Op::Sub)) {
    parts.x = apply->operands[0];
    parts.zero_point = apply->operands[1];
  }
  const auto* element = parts.x.as<Load>();
  const bool is_byte = element && (element->stored == Type::I8 || element->stored == Type::U8);
  if (!is_byte || intersects(variables_of(parts.zero_point), names_of(terms))) return std::nullopt;
  return parts;
}

std::vector<Range> ranges_used_by(const Expr& factor, const std::vector<Range>& ranges) {
  std::vector<Range> used;
  const auto add = [&](const auto& user) {
    for (const Range& range : ranges) {
      if (depends_on(user, range.name) && std::ranges::count(used, range) == 0)
        used.push_back(range);
    }
  };
  for_each_expr(factor, [&](const Expr& part) {
    if (part.as<Load>()) std::ranges::for_each(part.as<Load>()->access.subscripts, add);
  });
  add(factor);
  return used;
}

Buffer store_over(Turn& turn, const Site& site, const std::string& name, Type type,
                  const std::vector<Range>& box, const Expr& value, Block& statements) {
  if (!can_speculate(value, site.facts(turn.program()).inside(box), buffers_of(turn.program())))
    turn.refuse("a factor is not known to be in bounds throughout its ranges");
  Buffer buffer{turn.fresh(name), type};
  for (const Range& range : box) {
    buffer.shape.push_back(range.extent());
  }
  const Location location = site.stmt().location();
  const Assign fill{buffer.name, box, element(buffer, places_in(box)), std::nullopt, value};
  append(statements, {declare(buffer, location), Stmt::make(fill, location)});
  return buffer;
}

std::vector<Index> places_in(const std::vector<Range>& box) {
  std::vector<Index> places;
  places.reserve(box.size());
  for (const Range& range : box) {
    places.push_back(index_of(range) - range.start);
  }
  return places;
}

}  // namespace dojo
