#include "core/interpreter/reference/plan.h"

#include <cmath>
#include <utility>

#include "core/interpreter/scalar.h"
#include "core/ir/control.h"
#include "core/ir/match.h"
#include "core/ir/traverse.h"

namespace dojo::reference {
namespace {

Node linear(std::int64_t constant, std::vector<Multiple> multiples = {}) {
  Node node{.kind = Node::Kind::Linear, .constant = {.integer = constant}};
  for (const Multiple& multiple : multiples) {
    node.uses |= variable_set(multiple.variable);
  }
  node.multiples = std::move(multiples);
  return node;
}

bool is_number(const Node& node) {
  return node.kind == Node::Kind::Linear && node.multiples.empty();
}

Node with_operands(Node node, std::vector<Node> operands) {
  for (const Node& operand : operands) {
    node.uses |= operand.uses;
  }
  node.operands = std::move(operands);
  return node;
}

Node applied(Op op, Type type, std::vector<Node> operands) {
  return with_operands({.kind = Node::Kind::Apply, .type = type, .op = op}, std::move(operands));
}

Node widened(Node integer) {
  if (integer.type == Type::I64) return integer;
  return with_operands({.kind = Node::Kind::Cast, .type = Type::I64}, {std::move(integer)});
}

Node truth(bool value) { return {.type = Type::Bool, .constant = {.integer = value ? 1 : 0}}; }

/// An operation on two indices, which stays Linear where it can.
Node combined(Op op, Node a, Node b) {
  if (is_number(a) && is_number(b)) {
    return linear(apply_integer(op, Type::I64, a.constant.integer, b.constant.integer));
  }
  if (op == Op::Mul && is_number(b)) std::swap(a, b);
  if (op == Op::Mul && is_number(a) && a.constant.integer == 1) return b;
  const bool both_linear = a.kind == Node::Kind::Linear && b.kind == Node::Kind::Linear;
  if (op == Op::Add && both_linear) {
    a.multiples.insert(a.multiples.end(), b.multiples.begin(), b.multiples.end());
    return linear(wrapping_add(a.constant.integer, b.constant.integer), a.multiples);
  }
  if (op == Op::Add && is_number(a) && a.constant.integer == 0) return b;
  if (op == Op::Mul && both_linear && is_number(a)) {
    for (Multiple& multiple : b.multiples) {
      multiple.coefficient = wrapping_multiply(multiple.coefficient, a.constant.integer);
    }
    return linear(wrapping_multiply(a.constant.integer, b.constant.integer), b.multiples);
  }
  return applied(op, Type::I64, {std::move(a), std::move(b)});
}

void note_reads(const Node& node, Step& step);

void note_reads(const std::vector<Node>& nodes, Step& step) {
  for (const Node& node : nodes) {
    note_reads(node, step);
  }
}

void note_reads(const std::vector<Span>& spans, Step& step) {
  for (const Span& span : spans) {
    note_reads(span.bounds, step);
  }
}

void note_reads(const Node& node, Step& step) {
  if (node.kind == Node::Kind::Load) step.reads.insert(node.buffer);
  if (node.kind == Node::Kind::Reduce) step.reduces = true;
  note_reads(node.operands, step);
  note_reads(node.spans, step);
}

std::optional<std::vector<Coordinate>> invert(const Step& step) {
  std::set<int> unseen;
  for (const Span& span : step.spans) {
    unseen.insert(span.variable);
  }
  const std::set<int> own = unseen;
  std::vector<Coordinate> coordinates;
  for (const Node& subscript : step.target.operands) {
    if (subscript.kind != Node::Kind::Linear) return std::nullopt;
    int variable = kNoVariable;
    std::vector<Multiple> outer;
    for (const Multiple& multiple : subscript.multiples) {
      if (!own.contains(multiple.variable)) {
        outer.push_back(multiple);
        continue;
      }
      const bool is_new = unseen.erase(multiple.variable) == 1;
      if (!is_new || variable != kNoVariable || multiple.coefficient != 1) return std::nullopt;
      variable = multiple.variable;
    }
    coordinates.push_back({variable, linear(subscript.constant.integer, outer)});
  }
  if (!unseen.empty()) return std::nullopt;
  return coordinates;
}

class EvaluationPlanner {
 public:
  explicit EvaluationPlanner(const Sizes& sizes) : sizes_(sizes) {}

  Plan plan(const Program& program) {
    for (const auto& [name, buffer] : buffers_of(program)) {
      plan_.buffer_slots[name] = static_cast<int>(plan_.buffer_types.size());
      plan_.buffer_types.push_back(buffer.type);
    }
    plan_.steps = steps(program.body);
    return std::move(plan_);
  }

 private:
  /// Brings the ranges' indices into scope, until leave().
  std::vector<Span> enter(const std::vector<Range>& ranges) {
    std::vector<Span> spans;
    for (const Range& range : ranges) {
      const int variable = static_cast<int>(scope_.size());
      spans.push_back({variable, {node(range.start), node(range.stop)}, range.step});
      scope_.push_back(range.name);
      plan_.variables = std::max(plan_.variables, variable + 1);
    }
    return spans;
  }

  void leave(const std::vector<Span>& spans) { scope_.resize(scope_.size() - spans.size()); }

  Node node(const Atom& atom) {
    if (atom->kind == AtomKind::Data) return widened(node(*atom->data));
    if (atom->kind == AtomKind::Variable) {
      const auto found = std::find(scope_.rbegin(), scope_.rend(), atom->name);
      if (found == scope_.rend()) return linear(sizes_.at(atom->name));
      return linear(0, {{static_cast<int>(scope_.rend() - found) - 1, 1}});
    }
    Node result = node(atom->operands.front());
    for (std::size_t i = 1; i < atom->operands.size(); ++i) {
      result = combined(op_of(atom->kind), std::move(result), node(atom->operands[i]));
    }
    return result;
  }

  Node node(const Index& index) {
    Node sum = linear(index.constant_term());
    for (const Term& term : index.terms()) {
      Node product = linear(term.coefficient);
      for (const Atom& factor : term.factors) {
        product = combined(Op::Mul, std::move(product), node(factor));
      }
      sum = combined(Op::Add, std::move(sum), std::move(product));
    }
    return sum;
  }

  template <class T>
  std::vector<Node> nodes(const std::vector<T>& items) {
    std::vector<Node> result;
    result.reserve(items.size());
    for (const T& item : items) {
      result.push_back(node(item));
    }
    return result;
  }

  Node element(const std::string& buffer, const std::vector<Index>& subscripts) {
    const int slot = plan_.buffer_slots.at(buffer);
    const Type type = compute_type(plan_.buffer_types[slot]);
    return with_operands({.kind = Node::Kind::Load, .type = type, .buffer = slot},
                         nodes(subscripts));
  }

  Node node(const Expr& expr) {
    return std::visit([&](const auto& value) { return node(value, expr.type()); },
                      expr.node().value);
  }

  static Node node(const Constant& constant, Type type) {
    if (std::isnan(constant.real)) return {.type = type, .constant = Estimate::unknown()};
    return {.type = type, .constant = {constant.real, constant.integer}};
  }

  Node node(const IndexValue& value, Type /*type*/) { return node(value.index); }

  Node node(const Load& load, Type /*type*/) {
    return element(load.access.buffer, load.access.subscripts);
  }

  Node node(const Cast& cast, Type /*type*/) {
    return with_operands({.kind = Node::Kind::Cast, .type = cast.to}, {node(cast.operand)});
  }

  Node node(const Apply& apply, Type type) {
    const std::vector<Expr>& given = apply.operands;
    const bool is_square = (apply.op == Op::Pow && is_constant(given[1], 2)) ||
                           (apply.op == Op::Mul && given[0] == given[1]);
    if (is_square) return applied(Op::Mul, type, {node(given[0])});

    std::vector<Node> operands = nodes(given);
    switch (apply.op) {
      case Op::And: return applied(Op::Select, type, {operands[0], operands[1], truth(false)});
      case Op::Or: return applied(Op::Select, type, {operands[0], truth(true), operands[1]});
      case Op::Not: return applied(Op::Select, type, {operands[0], truth(false), truth(true)});
      default: return applied(apply.op, type, std::move(operands));
    }
  }

  Node node(const Reduce& reduce, Type type) {
    Node result{.kind = Node::Kind::Reduce, .type = type, .reduction = reduce.reduction};
    if (reduce.reduction != Reduction::ArgMax && reduce.reduction != Reduction::ArgMin) {
      result.constant = node(identity(reduce.reduction, type)).constant;
    }
    result.spans = enter(reduce.ranges);
    for (const Span& span : result.spans) {
      result.uses |= span.bounds[0].uses | span.bounds[1].uses;
    }
    Node body = node(reduce.body);
    leave(result.spans);
    return with_operands(std::move(result), {std::move(body)});
  }

  std::vector<Step> steps(const Block& block) {
    std::vector<Step> result;
    for (const Stmt& stmt : block) {
      match(
          stmt,
          [&](const Declare& declare) {
            result.push_back({.target = element(declare.buffer.name, declare.buffer.shape)});
          },
          [&](const Assign& assign) { result.push_back(step(assign)); },
          [&](const Loop& loop) {
            result.push_back(step(loop));
            if (as_while(loop)) result.back().kind = Step::Kind::While;
          },
          [&](const If& branch) {
            result.push_back({.kind = Step::Kind::If,
                              .value = node(branch.condition),
                              .body = steps(branch.then_block),
                              .else_body = steps(branch.else_block)});
          },
          [](const Prefetch&) {},
          [&](const Raise&) { result.push_back({.kind = Step::Kind::Raise}); });
    }
    return result;
  }

  Step step(const Assign& assign) {
    Step result{.kind = Step::Kind::Assign, .accumulate = assign.accumulate};
    result.spans = enter(assign.ranges);
    result.target = element(assign.target.buffer, assign.target.subscripts);
    result.value = node(assign.value);
    leave(result.spans);
    result.inverse = invert(result);
    if (result.inverse && assign.accumulate) {
      // With no two values for one element, `+=` is an ordinary assignment.
      result.value = applied(combiner(*assign.accumulate), assign.value.type(),
                             {result.target, std::move(result.value)});
      result.accumulate.reset();
    }
    note_reads(result.spans, result);
    note_reads(result.target.operands, result);
    note_reads(result.value, result);
    return result;
  }

  Step step(const Loop& loop) {
    Step result{.kind = Step::Kind::Loop};
    result.spans = enter({loop.range});
    result.body = steps(loop.body);
    leave(result.spans);
    return result;
  }

  const Sizes& sizes_;
  /// The name of each variable, by slot.
  std::vector<std::string> scope_;
  Plan plan_;
};

}  // namespace

Plan make_plan(const Program& program, const Sizes& sizes) {
  return EvaluationPlanner(sizes).plan(program);
}

}  // namespace dojo::reference
