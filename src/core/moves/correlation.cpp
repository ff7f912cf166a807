#include "core/moves/correlation.h"

#include <algorithm>

#include "core/analysis/contraction.h"
#include "core/moves/build.h"

namespace dojo {
namespace {

void collect_unconditional_sums(const Expr& value, std::vector<Expr>& sums) {
  if (const auto* reduction = value.as<Reduce>()) {
    if (reduction->reduction == Reduction::Sum && is_float(value.type())) sums.push_back(value);
  } else if (const auto* apply = value.as<Apply>(); apply && guard_of_operand(apply->op, 1)) {
    collect_unconditional_sums(apply->operands[0], sums);
  } else {
    const auto descend = [&](const Expr& child) { collect_unconditional_sums(child, sums); };
    for_each_child(value, descend, [](const Index&) {});
  }
}

bool form_a_box(const std::vector<Range>& ranges) {
  const Names indices = names_of(ranges);
  return std::ranges::all_of(ranges, [&](const Range& range) {
    return range.step == 1 && buffers_read(range).empty() &&
           !intersects(variables_of(range.start), indices) &&
           !intersects(variables_of(range.stop), indices);
  });
}

std::optional<Correlation> as_correlation(const Expr& sum, const Range& along) {
  const Reduce& reduction = *sum.as<Reduce>();
  const std::optional<Contraction> product = as_contraction(sum);
  if (!product || has_reduction(reduction.body)) return std::nullopt;
  const AxisRole role = product->sides().role_of(along.name);
  if (role == AxisRole::Batch) return std::nullopt;
  const Expr& input = role == AxisRole::Row ? product->first : product->second;
  const Expr& filter = role == AxisRole::Row ? product->second : product->first;
  for (const Range& taps : reduction.ranges) {
    if (!taps.extent().as_constant() || *taps.extent().as_constant() > INT32_MAX) continue;
    for (const int direction : {1, -1}) {
      if (!slides(input, along.name, taps.name, direction)) continue;
      std::vector<Range> terms = reduction.ranges;
      std::erase(terms, taps);
      return Correlation{sum, input, filter, along, taps, direction, terms};
    }
  }
  return std::nullopt;
}

}  // namespace

bool slides(const Expr& value, const std::string& along, const std::string& taps, int direction) {
  const Index position = Index::variable(along) + (Index::variable(taps) * direction);
  return depends_on(value, along) &&
         substitute(substitute(value, {{taps, 0}}), {{along, position}}) == value;
}

std::optional<Correlation> find_correlation(const Assign& statement, const std::string& index) {
  const auto along = std::ranges::find(statement.ranges, index, &Range::name);
  if (along == statement.ranges.end()) return std::nullopt;
  std::vector<Expr> sums;
  collect_unconditional_sums(statement.value, sums);
  for (const Expr& sum : sums) {
    std::vector<Range> ranges = statement.ranges;
    std::ranges::copy(sum.as<Reduce>()->ranges, std::back_inserter(ranges));
    if (!form_a_box(ranges)) continue;
    if (auto correlation = as_correlation(sum, *along)) return correlation;
  }
  return std::nullopt;
}

}  // namespace dojo
