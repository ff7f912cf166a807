#include "core/analysis/contraction.h"

#include <algorithm>
#include <set>

namespace dojo {

AxisRole Sides::role_of(const std::string& axis) const {
  if (first.contains(axis) == second.contains(axis)) return AxisRole::Batch;
  return first.contains(axis) ? AxisRole::Row : AxisRole::Column;
}

std::optional<Expr> Contraction::factor_beside(const Expr& factor) const {
  if (factor == first) return second;
  return factor == second ? std::optional(first) : std::nullopt;
}

std::optional<Contraction> as_contraction(const Expr& value) {
  const auto* sum = value.as<Reduce>();
  if (sum == nullptr || sum->reduction != Reduction::Sum) return std::nullopt;
  const Apply* product = as_op(sum->body, Op::Mul);
  if (product == nullptr) return std::nullopt;
  return Contraction{value, sum->ranges, product->operands[0], product->operands[1]};
}

std::vector<Contraction> contractions_in(const Stmt& stmt) {
  std::vector<Contraction> found;
  for_each_expr(stmt, [&](const Expr& part) {
    if (std::optional<Contraction> contraction = as_contraction(part))
      found.push_back(std::move(*contraction));
  });
  return found;
}

bool has_rows_and_columns(const Contraction& product, const std::vector<Range>& axes) {
  const Sides sides = product.sides();
  const auto has_role = [&](AxisRole role) {
    return std::ranges::any_of(axes, [&](const Range& axis) {
      return axis.extent() != 1 && sides.role_of(axis.name) == role;
    });
  };
  return has_role(AxisRole::Row) && has_role(AxisRole::Column);
}

bool reuses_operands(const Reduce& reduction, const Names& axes) {
  // With a longer stride, neighbouring windows hardly overlap.
  constexpr std::int64_t kDistantStride = 4;
  const Names terms = names_of(reduction.ranges);
  const auto slides = [&](const Index& subscript) {
    const Names indices = variables_of(subscript);
    return intersects(indices, terms) && std::ranges::any_of(indices, [&](const std::string& name) {
             return axes.contains(name) &&
                    stride_of(subscript, name).value_or(0).as_constant() < kDistantStride;
           });
  };
  std::set<Access> operands;
  bool has_window = false;
  for_each_expr(reduction.body, [&](const Expr& part) {
    const auto* load = part.as<Load>();
    if (!load || !intersects(variables_of(part), terms)) return;
    operands.insert(load->access);
    has_window = has_window || std::ranges::any_of(load->access.subscripts, slides);
  });
  return has_window || operands.size() > 1;
}

}  // namespace dojo
