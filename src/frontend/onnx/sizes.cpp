#include "frontend/onnx/sizes.h"

#include <cmath>

#include "core/graph/data_sizes.h"
#include "core/ir/print.h"

namespace dojo::onnx {
namespace {

/// Later sizes are solved for, so that those of the first inputs remain.
void solve_for_a_size(const graph::Graph& graph, const Index& a, const Index& b) {
  for (std::size_t position = graph.sizes().size(); position-- > 0;) {
    const std::string& size = graph.sizes()[position];
    if (a == Index::variable(size) && !depends_on(b, size)) throw Discovery{size, b};
    if (b == Index::variable(size) && !depends_on(a, size)) throw Discovery{size, a};
  }
}

/// A slice `[:n]` of 512 elements that must be `n` long shows that `n` is at most 512.
void resolve_an_extreme(const graph::Graph& graph, const Index& difference) {
  const std::optional<Cases> cases = cases_of(difference);
  if (!cases || std::ranges::count(cases->values, Index(0)) == 0) return;
  for (const Index& value : cases->values) {
    const Index margin = cases->kind == AtomKind::Min ? value : -value;
    if (!graph.facts().proves_nonnegative(margin)) throw Discovery{"", margin};
  }
}

std::optional<Index> rounded_quotient(const Expr& value, bool rounds_up) {
  const auto* apply = value.as<Apply>();
  if (!apply || (apply->op != Op::Div && apply->op != Op::Mul)) return as_size(value);
  const auto dividend = as_size(apply->operands[0]);
  auto divisor = as_size(apply->operands[1]);
  if (apply->op == Op::Mul) {
    const auto* factor = apply->operands[1].as<Constant>();
    if (divisor || !factor) return as_size(value);
    divisor = as_size(real_constant(1 / factor->real, Type::F64));
  }
  if (!dividend || !divisor) return std::nullopt;
  return rounds_up ? -floor_div(-*dividend, *divisor) : floor_div(*dividend, *divisor);
}

std::optional<Index> size_arithmetic(const Apply& apply) {
  if (apply.op == Op::Floor || apply.op == Op::Ceil) {
    return rounded_quotient(apply.operands[0], apply.op == Op::Ceil);
  }
  const auto a = as_size(apply.operands.front());
  const auto b = as_size(apply.operands.back());
  if (!a || !b) return std::nullopt;
  switch (apply.op) {
    case Op::Add: return *a + *b;
    case Op::Sub: return *a - *b;
    case Op::Mul: return *a * *b;
    case Op::Neg: return -*a;
    case Op::Min: return min(*a, *b);
    case Op::Max: return max(*a, *b);
    case Op::FloorDiv: return floor_div(*a, *b);
    case Op::Mod: return floor_mod(*a, *b);
    default: return std::nullopt;
  }
}

}  // namespace

Index unify(graph::Graph& graph, const Index& a, const Index& b) {
  if (a == b) return a;
  if ((a - b).as_constant()) fail("dimensions of {} and {} do not match", to_text(a), to_text(b));
  // Otherwise it need not hold of every call, or cannot be tested before one.
  if (!graph.is_inner && !graph::has_found_size(graph, {a, b})) {
    solve_for_a_size(graph, a, b);
    resolve_an_extreme(graph, a - b);
  }
  graph.require(graph::same(a, b));
  return b.as_constant() ? b : a;
}

std::optional<Index> as_size(const Expr& value) {
  if (const auto index = as_index(value)) return index;
  if (const auto* constant = value.as<Constant>()) {
    if (!is_float(value.type())) return Index(constant->integer);
    const bool is_whole =
        std::abs(constant->real) < 0x1p53 && constant->real == std::floor(constant->real);
    return is_whole ? std::optional(Index(static_cast<std::int64_t>(constant->real)))
                    : std::nullopt;
  }
  if (const auto* conversion = value.as<Cast>(); conversion && byte_size(conversion->to) >= 4) {
    return as_size(conversion->operand);
  }
  return value.as<Apply>() ? size_arithmetic(*value.as<Apply>()) : std::nullopt;
}

}  // namespace dojo::onnx
