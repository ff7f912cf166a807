#include <algorithm>
#include <cmath>

#include "core/analysis/contraction.h"
#include "core/graph/passes.h"
#include "core/graph/structure.h"

namespace dojo::graph {
namespace {

/// Fewer stay in the first cache, so to round them would gain nothing.
constexpr std::int64_t kFewestRounded = 4096;
constexpr std::int64_t kFewestRowsOfDequantised = 32;

/// It is narrower already.
bool is_quantised(Type type) { return is_integer(type) && byte_size(type) == 1; }

/// Null unless the factor is an element, perhaps with a border of zeros.
const Load* element_of(const Expr& factor) {
  const Apply* choice = as_op(factor, Op::Select);
  return choice && is_constant(choice->operands[2], 0) ? element_of(choice->operands[1])
                                                       : factor.as<Load>();
}

class OperandRounder {
 public:
  OperandRounder(Graph& graph, const Rounding& rounding) : graph_(graph), rounding_(rounding) {}

  /// Returns whether it changed.
  bool round_in(const std::string& name) {
    const Node node = graph_.node(name);
    if (!node.as<Formula>() || node.is_constant) return false;
    if (!rounding_.is_asked && !graph_.roundable.contains(name)) return false;
    graph_.start_layer(node.layer);
    const Expr before = node.as<Formula>()->value;
    const Expr after = rewrite(before, [&](const Expr& part) {
      const std::optional<Contraction> product = as_contraction(part);
      return product ? rounded(node, *product) : without_division(part);
    });
    const Apply* sum = as_op(before, Op::Add);
    if (sum && (is_inexact(sum->operands[0]) || is_inexact(sum->operands[1])))
      inexact_.insert(name);
    if (after != before) graph_.redefine(name, after);
    return after != before;
  }

 private:
  Expr rounded(const Node& node, const Contraction& product) {
    if (rounding_.has_unit && gains_by_dequantising(node, product)) {
      return reduce(Reduction::Sum, product.terms,
                    for_unit(product.first) * cast(Type::BF16, product.second));
    }
    if (!rounding_.is_asked) return product.sum;
    // Such a sum only passes on a NaN. It reads the same copy as the product beside it.
    if (rounding_.has_unit && is_constant(product.first, 0) && is_plain_float(product.second))
      return reduce(Reduction::Sum, product.terms, product.first * for_unit(product.second));
    if (rounding_.has_unit && has_rows_and_columns(product, axes_of(node.buffer.shape)) &&
        is_plain_float(product.first) && is_plain_float(product.second)) {
      inexact_.insert(node.buffer.name);
      return on_unit(product);
    }
    if (product.terms.size() > 1) return product.sum;
    const Expr first = for_memory(product.first);
    return reduce(Reduction::Sum, product.terms, first * for_memory(product.second));
  }

  /// Quantised weights become bf16 at each call, a panel at a time, which takes many rows to repay.
  bool gains_by_dequantising(const Node& node, const Contraction& product) const {
    const auto* weights = product.second.as<Load>();
    if (!weights || product.terms.size() > 1 || !graph_.node(weights->access.buffer).is_constant ||
        comes_from_floats(weights->access.buffer) || !is_plain_float(product.first)) {
      return false;
    }
    std::int64_t rows = 1;
    for (const Range& axis : axes_of(node.buffer.shape)) {
      if (!depends_on(product.second, axis.name))
        rows *= evaluate(axis.extent(), rounding_.typical).value_or(1);
    }
    return rows >= kFewestRowsOfDequantised;
  }

  /// A softmax's weights are rounded before their division, which then is one for each result.
  Expr on_unit(const Contraction& product) {
    const std::vector<Expr> ratio = operands_behind(graph_, product.first, Op::Div);
    const bool is_softmax = !ratio.empty() && !operands_behind(graph_, ratio[0], Op::Exp).empty() &&
                            !intersects(variables_of(ratio[1]), names_of(product.terms)) &&
                            totals(ratio[1], ratio[0]);
    const Expr first = for_unit(is_softmax ? ratio[0] : product.first);
    const Expr sum = reduce(Reduction::Sum, product.terms, first * for_unit(product.second));
    return is_softmax ? sum / ratio[1] : sum;
  }

  /// Whether the first is a sum of the second's tensor, which is the exponential of a difference.
  bool totals(const Expr& total, const Expr& weight) const {
    const auto* load = total.as<Load>();
    const auto* formula = load ? graph_.node(load->access.buffer).as<Formula>() : nullptr;
    const auto* sum = formula ? formula->value.as<Reduce>() : nullptr;
    return sum && buffers_read(sum->body) == buffers_read(weight) &&
           as_op(operands_behind(graph_, weight, Op::Exp).front(), Op::Sub);
  }

  bool is_inexact(const Expr& value) const {
    return value.as<Load>() && inexact_.contains(value.as<Load>()->access.buffer);
  }

  /// A rounded product has no last bit to keep, and to divide it can take longer than to sum it.
  Expr without_division(const Expr& value) const {
    const Apply* ratio = as_op(value, Op::Div);
    const auto* divisor = ratio ? ratio->operands[1].as<Constant>() : nullptr;
    if (!divisor || !is_inexact(ratio->operands[0]) ||
        !std::isnormal(static_cast<float>(1 / divisor->real))) {
      return value;
    }
    return ratio->operands[0] * real_constant(1 / divisor->real, value.type());
  }

  bool comes_from_floats(const std::string& tensor) const {
    return std::ranges::none_of(graph_.needed_by({tensor}), [&](const std::string& source) {
      return is_quantised(graph_.node(source).buffer.type);
    });
  }

  bool is_plain_float(const Expr& factor) const {
    const Load* element = element_of(factor);
    if (!element || factor.type() != Type::F32) return false;
    const Node& node = graph_.node(graph_.storage_of(element->access.buffer));
    if (node.is_constant) return comes_from_floats(node.buffer.name);
    return std::ranges::none_of(sources_of(node), [&](const std::string& source) {
      return is_quantised(graph_.node(source).buffer.type);
    });
  }

  Expr for_unit(const Expr& factor) {
    if (element_of(factor)->stored == Type::BF16) return factor;
    // An image is stored with its border anyway, and is rounded on the way.
    return factor.as<Load>() ? stored_as_bf16(*factor.as<Load>()) : cast(Type::BF16, factor);
  }

  Expr for_memory(const Expr& factor) {
    const auto* element = factor.as<Load>();
    if (!element || element->stored != Type::F32) return factor;
    const Node& weights = graph_.node(element->access.buffer);
    const bool gains = weights.is_constant &&
                       product_of(weights.buffer.shape).as_constant() >= kFewestRounded &&
                       comes_from_floats(weights.buffer.name);
    return gains ? stored_as_bf16(*element) : factor;
  }

  /// Behind any view, so that the kernel which computes the tensor can round it too.
  Expr stored_as_bf16(const Load& element) {
    const Indices shape = graph_.node(element.access.buffer).buffer.shape;
    const Buffer wide = graph_.node(graph_.storage_of(element.access.buffer)).buffer;
    if (!copies_.contains(wide.name)) {
      const auto rule = [&](const Indices& at) { return cast(Type::BF16, read(wide, at)); };
      copies_[wide.name] = graph_.rounded(graph_.define(Type::BF16, wide.shape, rule));
    }
    return read(graph_.reshape(copies_.at(wide.name), shape), element.access.subscripts);
  }

  Graph& graph_;
  const Rounding& rounding_;
  /// The rounded products, and their sums with a bias.
  Names inexact_;
  Buffers copies_;
};

}  // namespace

bool round_operands_to_bf16(Graph& graph, const Rounding& rounding) {
  if (graph.strict || (!rounding.is_asked && graph.roundable.empty())) return false;
  if (rounding.is_asked && rounding.has_unit) bare_products(graph);
  OperandRounder rounder(graph, rounding);
  bool has_rounded = false;
  for (const std::string& name : graph.live_tensors()) {
    has_rounded |= rounder.round_in(name);
  }
  return has_rounded;
}

Program with_operands_in_bf16(Program kernel) {
  kernel.body = rewrite_stmts(kernel.body, [](const Stmt& stmt) -> Block {
    if (!stmt.as<Assign>()) return {stmt};
    Assign statement = *stmt.as<Assign>();
    statement.value = rewrite(statement.value, [&](const Expr& part) {
      const std::optional<Contraction> product = as_contraction(part);
      if (!product || part.type() != Type::F32 || !has_rows_and_columns(*product, statement.ranges))
        return part;
      const auto rounded = [](const Expr& factor) {
        const Load* element = element_of(factor);
        return element && element->stored == Type::BF16 ? factor : cast(Type::BF16, factor);
      };
      return reduce(Reduction::Sum, product->terms,
                    rounded(product->first) * rounded(product->second));
    });
    return {Stmt::make(statement, stmt.location())};
  });
  return kernel;
}

}  // namespace dojo::graph
