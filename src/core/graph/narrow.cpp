//     sum[k](f32(a[i, k] - za) * sa * (f32(b[k, j] - zb) * sb[j]))
//     f32(sum[k]((a[i, k] - za) * (b[k, j] - zb))) * (sa * sb[j])
//
// The second sum is exact, since it is taken only where it cannot overflow. Nor can the scales.
#include <algorithm>
#include <cmath>

#include "core/analysis/contraction.h"
#include "core/analysis/value_limits.h"
#include "core/graph/functions.h"
#include "core/graph/passes.h"
#include "core/graph/structure.h"

namespace dojo::graph {
namespace {

/// A factor as `f32(integer) * scale`, or as the integer alone.
struct QuantisedFactor {
  Expr integer;
  std::optional<Expr> scale;
  /// The factor, with the formula of the tensor that it reads in place of that read.
  Expr written_out;
  /// The scale may be out of bounds where a test switches the factor off.
  bool has_guarded_scale = false;
};

bool is_byte_less_zero_point(const Expr& value) {
  const Apply* difference = as_op(value, Op::Sub);
  const Expr& element = difference ? difference->operands[0] : value;
  return value.type() == Type::I32 && element.as<Load>() &&
         byte_size(element.as<Load>()->stored) == 1 && limits_of_value(value).fit(Type::I16);
}

/// Whether it is constant, and reads a tensor of its own shape, element for element.
bool is_table(const Graph& graph, const Node& node) {
  const Indices axes = indices_of(axes_of(node.buffer.shape));
  return node.is_constant && std::ranges::any_of(reads_in(node), [&](const Use& use) {
           return use.access.subscripts == axes && use.guards.empty() &&
                  graph.node(use.access.buffer).buffer.shape == node.buffer.shape;
         });
}

std::optional<QuantisedFactor> as_quantised(const Graph& graph, const Expr& factor) {
  if (const Apply* choice = as_op(factor, Op::Select)) {
    std::optional<QuantisedFactor> inside = as_quantised(graph, choice->operands[1]);
    if (!inside || !is_constant(choice->operands[2], 0)) return std::nullopt;
    const Expr& is_inside = choice->operands[0];
    return {{choose(is_inside, inside->integer, 0), inside->scale,
             choose(is_inside, inside->written_out, 0),
             inside->scale && !variables_of(*inside->scale).empty()}};
  }
  const auto* load = factor.as<Load>();
  if (!load) return std::nullopt;
  const Node& node = graph.node(load->access.buffer);
  if (!node.as<Formula>() || graph.kept.contains(node.buffer.name)) return std::nullopt;
  // Such a subscript must still be tested against this shape, which only stored elements keep.
  const bool gathers_rows = std::ranges::any_of(load->access.subscripts, reads_data);
  if (gathers_rows && !is_table(graph, node)) return std::nullopt;
  const Expr value = value_at(node, load->access.subscripts);
  if (as_op(value, Op::Sub) && is_byte_less_zero_point(value)) return {{value, {}, value}};
  const Apply* product = as_op(value, Op::Mul);
  const auto* widened = product ? product->operands[0].as<Cast>() : nullptr;
  if (!widened || widened->to != Type::F32 || !is_byte_less_zero_point(widened->operand) ||
      !product->operands[1].as<Load>()) {
    return std::nullopt;
  }
  return {{widened->operand, product->operands[1], value}};
}

/// A convolution by channel has no such axis. It would gain nothing, and its weights are few.
bool has_rows_or_columns(const Node& node, const Contraction& product) {
  const Sides sides = product.sides();
  const std::vector<Range> axes = axes_of(node.buffer.shape);
  const auto has_role = [&](AxisRole role) {
    return std::ranges::any_of(axes,
                               [&](const Range& each) { return sides.role_of(each.name) == role; });
  };
  const bool is_window = product.terms.size() > 1;
  return has_role(AxisRole::Column) || (!is_window && has_role(AxisRole::Row));
}

/// Whether a scale is known, and so near 1 that no order of the products overflows or underflows.
bool is_moderate(const Graph& graph, const Expr& scale) {
  constexpr double kFarthest = 0x1p45;
  const auto* stored = graph.node(graph.storage_of(scale.as<Load>()->access.buffer)).as<Stored>();
  for (std::int64_t position = 0; stored && position < stored->data.count(); ++position) {
    const double size = std::abs(stored->data.real(position));
    if (std::isnan(size) || size > kFarthest || (size > 0 && size < 1 / kFarthest)) return false;
  }
  return stored != nullptr;
}

bool can_sum_exactly(const Graph& graph, const Contraction& product, const QuantisedFactor& first,
                     const QuantisedFactor& second) {
  auto most = static_cast<double>(limits_of_value(first.integer).magnitude() *
                                  limits_of_value(second.integer).magnitude());
  for (const Range& range : product.terms) {
    const std::optional<std::int64_t> count = graph.facts().constant_upper_bound(range.extent());
    if (!count) return false;
    most *= static_cast<double>(*count);
  }
  const auto leaves_sum = [&](const QuantisedFactor& factor) {
    return factor.scale && !factor.has_guarded_scale &&
           !intersects(variables_of(*factor.scale), names_of(product.terms)) &&
           is_moderate(graph, *factor.scale);
  };
  return most <= static_cast<double>(highest_integer(Type::I32)) && leaves_sum(first) &&
         leaves_sum(second);
}

/// Where weights have a scale for each group of terms, the sum goes group by group, so that the
/// innermost loop reads each scale once.
Expr in_groups(const Graph& graph, const std::vector<Range>& terms, const Expr& body,
               const Load& scale) {
  const Range& range = terms.back();
  const Indices& shape = graph.node(scale.access.buffer).buffer.shape;
  const std::int64_t count = range.extent().as_constant().value_or(0);
  for (std::size_t dimension = 0; dimension < shape.size() && terms.size() == 1; ++dimension) {
    const std::int64_t groups = shape[dimension].as_constant().value_or(0);
    if (groups < 2 || count <= groups || count % groups != 0 || range.start != 0 ||
        scale.access.subscripts[dimension] != floor_div(index_of(range), count / groups)) {
      continue;
    }
    const Range within{range.name + ".within", 0, count / groups};
    const Index term = (index_of(range) * within.stop) + index_of(within);
    return reduce(Reduction::Sum, {{range.name, 0, groups}, within},
                  substitute(body, {{range.name, term}}));
  }
  return reduce(Reduction::Sum, terms, body);
}

Expr narrowed(const Graph& graph, const Node& node, const Contraction& product) {
  const std::optional<QuantisedFactor> first = as_quantised(graph, product.first);
  const auto* rounding = product.second.as<Cast>();
  const bool is_rounded = rounding && rounding->to == Type::BF16;
  std::optional<QuantisedFactor> second =
      as_quantised(graph, is_rounded ? rounding->operand : product.second);
  if (second && is_rounded) second->written_out = cast(Type::BF16, second->written_out);
  const bool gains = has_rows_or_columns(node, product);
  if (first && second && !is_rounded && gains && !graph.strict &&
      can_sum_exactly(graph, product, *first, *second)) {
    const Expr sum = reduce(Reduction::Sum, product.terms, first->integer * second->integer);
    return cast(Type::F32, sum) * (*first->scale * *second->scale);
  }
  const auto operand = [&](const Expr& factor, const std::optional<QuantisedFactor>& quantised) {
    const bool is_worth =
        quantised && (!quantised->scale || (gains && is_of_constants(graph, factor)));
    return is_worth ? quantised->written_out : factor;
  };
  const Expr body = operand(product.first, first) * operand(product.second, second);
  const bool has_weights =
      second && second->scale && gains && is_of_constants(graph, product.second);
  return has_weights ? in_groups(graph, product.terms, body, *second->scale->as<Load>())
                     : reduce(Reduction::Sum, product.terms, body);
}

Expr narrowed_part(const Graph& graph, const Node& node, const Expr& part) {
  if (const std::optional<Contraction> product = as_contraction(part))
    return narrowed(graph, node, *product);
  const auto* element = part.as<Load>();
  if (!element || std::ranges::none_of(element->access.subscripts, reads_data)) return part;
  const std::optional<QuantisedFactor> row = as_quantised(graph, part);
  return row ? row->written_out : part;
}

/// A positive scale keeps the order, so a pool can compare the integers.
Expr narrowed_maximum(Graph& graph, const Node& node) {
  const Expr& value = node.as<Formula>()->value;
  const Reduce& pool = *value.as<Reduce>();
  const Apply* choice = as_op(pool.body, Op::Select);
  if (choice && !is_constant(choice->operands[2], -kInfinity)) return value;
  const auto element = as_quantised(graph, choice ? choice->operands[1] : pool.body);
  if (!element || !element->scale || !variables_of(*element->scale).empty()) return value;
  const std::string& scales = element->scale->as<Load>()->access.buffer;
  const auto* stored = graph.node(graph.storage_of(scales)).as<Stored>();
  if (!stored || stored->data.count() != 1 || !std::isnormal(stored->data.real(0)) ||
      stored->data.real(0) < 0) {
    return value;
  }
  const auto nothing = static_cast<double>(lowest_integer(Type::I16));
  const Expr term =
      choice ? choose(choice->operands[0], element->integer, nothing) : element->integer;
  graph.start_layer(node.layer);
  const Buffer tops = graph.define(Type::I32, node.buffer.shape, [&](const Indices&) {
    return reduce(Reduction::Max, pool.ranges, term);
  });
  const Expr top = read(tops, indices_of(axes_of(node.buffer.shape)));
  return choose(at_most(top, nothing), -kInfinity, cast(Type::F32, top) * *element->scale);
}

/// `x / scale` as `x * (1 / scale)`, where x comes from a sum that its own scales have left. Beside
/// a matrix unit, the division would take longer than the sum.
Expr with_scale_inverted(const Graph& graph, const Expr& part, const Names& rescaled) {
  const Apply* ratio = as_op(part, Op::Div);
  if (!ratio || !ratio->operands[0].as<Load>() || !ratio->operands[1].as<Load>()) return part;
  const Expr& scale = ratio->operands[1];
  const bool follows_sum =
      rescaled.contains(graph.storage_of(ratio->operands[0].as<Load>()->access.buffer));
  if (!follows_sum || !is_moderate(graph, scale)) return part;
  return ratio->operands[0] * (real_constant(1, scale.type()) / scale);
}

bool has_integer_sum(const Expr& value) {
  return any_expr(value,
                  [](const Expr& part) { return part.as<Reduce>() && part.type() == Type::I32; });
}

}  // namespace

void keep_products_narrow(Graph& graph) {
  // Those sums, and what comes of adding a bias to them or clipping them.
  Names rescaled;
  for (const std::string& name : graph.live_tensors()) {
    const Node& node = graph.node(name);
    if (!node.as<Formula>() || node.is_constant) continue;
    const Expr before = node.as<Formula>()->value;
    const bool is_pool = before.as<Reduce>() && before.as<Reduce>()->reduction == Reduction::Max;
    const auto narrow = [&](const Expr& part) {
      return with_scale_inverted(graph, narrowed_part(graph, node, part), rescaled);
    };
    const Expr after = is_pool ? narrowed_maximum(graph, node) : rewrite(before, narrow);
    const bool is_light =
        as_op(before, Op::Add) || as_op(before, Op::Max) || as_op(before, Op::Min);
    if ((has_integer_sum(after) && !has_integer_sum(before)) ||
        (is_light && intersects(buffers_read(before), rescaled))) {
      rescaled.insert(name);
    }
    if (after != before) graph.redefine(name, after);
  }
}

}  // namespace dojo::graph
