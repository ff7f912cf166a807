#include "core/graph/simplify.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/graph/views.h"
#include "core/interpreter/scalar.h"
#include "support/half.h"

namespace dojo::graph {
namespace {

/// A formula of indices alone is written out where it is read, up to this many nodes.
constexpr int kLargestWrittenOut = 100;
constexpr std::int64_t kLongestUnrolledReduction = 16;

Expr stored_element(const Array& data, std::int64_t position) {
  return is_float(data.type()) ? real_constant(data.real(position), data.type())
                               : integer_constant(data.integer(position), data.type());
}

bool is_uniform(const Array& data) {
  const auto width = static_cast<std::size_t>(byte_size(data.type()));
  if (is_nibble(data.type()) && data.count() > 1 && data.integer(0) != data.integer(1))
    return false;
  return data.count() > 0 &&
         std::memcmp(data.data(), data.data() + width, data.bytes() - width) == 0;
}

std::optional<Expr> known_element(const Node& node, const Indices& subscripts) {
  const Stored& stored = *node.as<Stored>();
  if (stored.is_opaque) return std::nullopt;
  const auto place = fixed_shape(subscripts);
  if (!place)
    return is_uniform(stored.data) ? std::optional(stored_element(stored.data, 0)) : std::nullopt;
  for (std::size_t dimension = 0; dimension < place->size(); ++dimension) {
    const std::int64_t subscript = (*place)[dimension];
    if (subscript < 0 || subscript >= stored.data.shape()[dimension]) return std::nullopt;
  }
  return stored_element(stored.data, *flat_offset(subscripts, node.buffer.shape).as_constant());
}

bool may_lie_outside(const Indices& subscripts, const Indices& shape) {
  for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
    const Index& subscript = subscripts[dimension];
    const bool is_before = subscript.as_constant().value_or(0) < 0;
    const bool is_beyond =
        subscript.as_constant() && (subscript - shape[dimension]).as_constant().value_or(-1) >= 0;
    if (reads_data(subscript) || is_before || is_beyond) return true;
  }
  return false;
}

/// Whether a formula costs no more than reading its result would.
bool is_trivial(const Graph& graph, const Node& node) {
  const Expr& value = node.as<Formula>()->value;
  if (const auto* load = value.as<Load>()) {
    const bool widens_weights = node.is_constant && is_float(load->stored);
    const bool converts = load->stored != node.buffer.type && !widens_weights;
    return !converts && graph.find(load->access.buffer) != nullptr &&
           std::ranges::none_of(load->access.subscripts, reads_data);
  }
  if (!buffers_read(value).empty() || has_reduction(value)) return false;
  const bool is_single = product_of(node.buffer.shape) == 1;
  return size_of(value) <= kLargestWrittenOut &&
         (is_single || !is_float(value.type()) || !is_costly(value));
}

Expr fold_constants(Op op, const std::vector<Expr>& operands) {
  const Type type = operands.front().type();
  const Constant a = *operands.front().as<Constant>();
  const Constant b = *operands.back().as<Constant>();
  if (op == Op::Not) return truth(a.integer == 0);
  if (op == Op::IsNan) return truth(std::isnan(a.real));
  if (is_comparison(op)) {
    return truth(is_float(type) ? apply_comparison(op, a.real, b.real)
                                : apply_comparison(op, a.integer, b.integer));
  }
  return is_float(type) ? real_constant(apply_real(op, type, a.real, b.real), type)
                        : integer_constant(apply_integer(op, type, a.integer, b.integer), type);
}

class Simplifier {
 public:
  explicit Simplifier(const Graph& graph) : graph_(graph) {}

  Expr value(const Expr& expr, const Facts& facts) const {
    if (const auto* load = expr.as<Load>()) return element(*load, facts);
    if (const auto* apply = expr.as<Apply>()) return operation(*apply, facts);
    if (const auto* reduction = expr.as<Reduce>()) return reduced(*reduction, facts);
    if (const auto* index = expr.as<IndexValue>())
      return index_value(subscript(index->index, facts));
    const auto* conversion = expr.as<Cast>();
    if (!conversion) return expr;
    const Expr operand = value(conversion->operand, facts);
    if (operand.as<Constant>() && is_float(conversion->to)) {
      const double exact = cast(Type::F64, operand).as<Constant>()->real;
      return real_constant(round_to_type(exact, conversion->to), conversion->to);
    }
    return cast(conversion->to, operand);
  }

  Block statements(const Block& block, const Facts& facts) const {
    Block simpler;
    for (const Stmt& stmt : block) {
      if (const auto* loop = stmt.as<Loop>()) {
        simpler.push_back(
            Stmt::make(Loop{loop->range, {}, statements(loop->body, facts.inside(loop->range))}));
      } else if (const auto* branch = stmt.as<If>()) {
        simpler.push_back(
            Stmt::make(If{value(branch->condition, facts), statements(branch->then_block, facts),
                          statements(branch->else_block, facts)}));
      } else if (const auto* original = stmt.as<Assign>()) {
        const Facts inside = facts.inside(original->ranges);
        Assign changed = *original;
        changed.target.subscripts = subscripts(changed.target.subscripts, inside);
        changed.value = value(changed.value, inside);
        simpler.push_back(Stmt::make(changed));
      } else {
        simpler.push_back(stmt);
      }
    }
    return simpler;
  }

 private:
  Index subscript(const Index& index, const Facts& facts) const {
    if (!reads_data(index)) return facts.simplify(index);
    return map_data(index, [&](const Expr& data) { return value(data, facts); });
  }

  Indices subscripts(Indices indices, const Facts& facts) const {
    for (Index& index : indices) {
      index = subscript(index, facts);
    }
    return indices;
  }

  Expr element(const Load& load, const Facts& facts) const {
    Indices at = subscripts(load.access.subscripts, facts);
    const Node* node = graph_.find(load.access.buffer);
    if (node == nullptr) return dojo::load({load.access.buffer, at}, load.stored);
    const Indices& shape = node->buffer.shape;
    if (at.size() != shape.size()) {
      fail("a tensor of shape {} is used as if it had {} dimensions", shape_text(shape), at.size());
    }
    // Such a subscript is tested against this tensor's own shape.
    if (may_lie_outside(at, shape)) return read(node->buffer, at);
    for (std::size_t dimension = 0; dimension < at.size(); ++dimension) {
      if (shape[dimension] == 1) at[dimension] = 0;
    }
    if (node->as<Stored>()) return known_element(*node, at).value_or(read(node->buffer, at));
    if (node->as<Formula>() && is_trivial(graph_, *node)) return value(value_at(*node, at), facts);
    if (const auto* view = node->as<View>()) {
      const Buffer& base = graph_.node(view->base).buffer;
      const auto there = reshaped_subscripts(at, shape, base.shape, facts);
      if (there) return value(read(base, *there), facts);
    }
    return read(node->buffer, at);
  }

  Expr operation(const Apply& apply, const Facts& facts) const {
    if (guard_of_operand(apply.op, 1)) return lazy_operation(apply, facts);
    std::vector<Expr> operands;
    for (const Expr& operand : apply.operands) {
      operands.push_back(value(operand, facts));
    }
    const Expr& a = operands.front();
    const Expr& b = operands.back();
    if (a.as<Constant>() && b.as<Constant>()) return fold_constants(apply.op, operands);
    if (const auto operand = unchanged_operand(apply.op, a, b)) return *operand;
    const Expr result = operate(apply.op, operands);
    if (!is_comparison(apply.op) || !as_index(a) || !as_index(b)) return result;
    if (a == b) return truth(apply_comparison(apply.op, 0, 0));
    if (facts.proves(result, true)) return truth(true);
    return facts.proves(result, false) ? truth(false) : result;
  }

  static std::optional<Expr> unchanged_operand(Op op, const Expr& a, const Expr& b) {
    if ((op == Op::Mul || op == Op::Div || op == Op::Pow) && is_constant(b, 1)) return a;
    if (op == Op::Mul && is_constant(a, 1)) return b;
    // Adding 0 turns -0 into 0, which a division shows. Adding -0 changes nothing.
    const auto is_neutral = [&](const Expr& term) {
      return is_constant(term, 0) &&
             (!is_float(term.type()) || std::signbit(term.as<Constant>()->real) == (op == Op::Add));
    };
    if ((op == Op::Add || op == Op::Sub) && is_neutral(b)) return a;
    if (op == Op::Add && is_neutral(a)) return b;
    return std::nullopt;
  }

  Expr lazy_operation(const Apply& apply, const Facts& facts) const {
    const Expr first = value(apply.operands[0], facts);
    const auto later = [&](std::size_t position) {
      const bool guard = *guard_of_operand(apply.op, position);
      return value(apply.operands[position], facts.given(first, guard));
    };
    if (apply.op == Op::Select) {
      if (first.as<Constant>()) return later(is_constant(first, 1) ? 1 : 2);
      const Expr yes = later(1);
      const Expr no = later(2);
      return yes == no ? yes : operate(Op::Select, {first, yes, no});
    }
    const double decisive = apply.op == Op::Or ? 1 : 0;
    if (is_constant(first, decisive)) return first;
    const Expr second = later(1);
    if (first.as<Constant>() || is_constant(second, decisive)) return second;
    return second.as<Constant>() ? first : operate(apply.op, {first, second});
  }

  Expr reduced(const Reduce& reduction, const Facts& facts) const {
    const bool finds_index = is_arg_reduction(reduction.reduction);
    std::vector<Range> ranges;
    Substitution only_values;
    for (const Range& written : reduction.ranges) {
      Range range = substitute(written, only_values);
      range.start = subscript(range.start, facts.inside(ranges));
      range.stop = subscript(range.stop, facts.inside(ranges));
      if (range.extent().as_constant().value_or(1) <= 0) {
        return finds_index ? index_value(-1) : identity(reduction.reduction, reduction.body.type());
      }
      if (range.extent() == 1) {
        only_values[range.name] = range.start;
      } else {
        ranges.push_back(range);
      }
    }
    if (ranges.empty() && finds_index) return index_value(only_values.begin()->second);
    const Expr body = value(substitute(reduction.body, only_values), facts.inside(ranges));
    if (ranges.empty()) return body;
    const Reduce simpler{reduction.reduction, ranges, body};
    return is_of_sizes(simpler) ? unrolled(simpler, facts)
                                : reduce(reduction.reduction, ranges, body);
  }

  /// As is the product of a shape.
  static bool is_of_sizes(const Reduce& reduction) {
    const std::optional<std::int64_t> extent = reduction.ranges.front().extent().as_constant();
    return reduction.ranges.size() == 1 && !is_arg_reduction(reduction.reduction) &&
           reduction.body.type() == Type::I64 && buffers_read(reduction.body).empty() && extent &&
           *extent <= kLongestUnrolledReduction;
  }

  Expr unrolled(const Reduce& reduction, const Facts& facts) const {
    const Range& range = reduction.ranges.front();
    const auto term = [&](std::int64_t position) {
      return substitute(reduction.body, {{range.name, dojo::value_at(range, position)}});
    };
    Expr total = term(0);
    for (std::int64_t position = 1; position < *range.extent().as_constant(); ++position) {
      total = operate(combiner(reduction.reduction), {total, term(position)});
    }
    return value(total, facts);
  }

  const Graph& graph_;
};

}  // namespace

Expr simplify(const Graph& graph, const Expr& value, const Facts& facts) {
  return Simplifier(graph).value(value, facts);
}

Block simplify(const Graph& graph, const Block& block, const Facts& facts) {
  return Simplifier(graph).statements(block, facts);
}

std::vector<Expr> elements_of(const Graph& graph, const Buffer& tensor) {
  const Node& node = graph.node(graph.storage_of(tensor.name));
  const std::vector<std::int64_t> shape = fixed_shape(node.buffer.shape).value();
  const std::int64_t count = *product_of(node.buffer.shape).as_constant();
  std::vector<Expr> elements;
  for (std::int64_t position = 0; position < count; ++position) {
    Indices at(shape.size());
    std::int64_t rest = position;
    for (std::size_t dimension = shape.size(); dimension-- > 0;) {
      at[dimension] = rest % shape[dimension];
      rest /= shape[dimension];
    }
    if (const auto* stored = node.as<Stored>()) {
      elements.push_back(stored_element(stored->data, position));
      continue;
    }
    const Expr element = node.as<Formula>() ? value_at(node, at) : read(node.buffer, at);
    elements.push_back(simplify(graph, element, graph.facts()));
  }
  return elements;
}

int size_of(const Expr& value) {
  int size = 0;
  for_each_expr(value, [&](const Expr&) { ++size; });
  return size;
}

}  // namespace dojo::graph
