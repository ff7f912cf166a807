#include "frontend/notation/expressions.h"

#include <algorithm>
#include <optional>

#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "frontend/notation/callees.h"
#include "frontend/notation/complex.h"
#include "frontend/notation/limits.h"
#include "frontend/notation/ranges.h"
#include "frontend/notation/size_functions.h"
#include "frontend/notation/source.h"
#include "frontend/notation/views.h"
#include "support/suggest.h"

namespace dojo::notation {
namespace {

const std::map<std::string, Op>& functions() {
  static const std::map<std::string, Op> by_name = [] {
    std::map<std::string, Op> table;
    for (int code = 0; code <= static_cast<int>(Op::IsNan); ++code) {
      const auto op = static_cast<Op>(code);
      if (op != Op::Select && operator_for(op) == nullptr) table.emplace(op_name(op), op);
    }
    return table;
  }();
  return by_name;
}

std::vector<std::string> reduction_names() {
  std::vector<std::string> names;
  for (int code = 0; code <= static_cast<int>(Reduction::ArgMin); ++code) {
    names.emplace_back(reduction_name(static_cast<Reduction>(code)));
  }
  return names;
}

std::optional<Reduction> reduction_named(const std::string& name) {
  const std::vector<std::string> names = reduction_names();
  for (std::size_t code = 0; code < names.size(); ++code) {
    if (names[code] == name) return static_cast<Reduction>(code);
  }
  return std::nullopt;
}

std::vector<Number> read_operands(Context& context, const Node& node) {
  std::vector<Number> values;
  values.reserve(node.operands.size());
  for (const NodePtr& operand : node.operands) {
    values.push_back(read_number(context, *operand));
  }
  return values;
}

Number read_reference(Context& context, const Node& node) {
  if (is_bare_name(node)) {
    const Symbol& symbol = context.scope.get(node.name, node.location);
    if (const auto* index = symbol.as<IndexName>()) {
      return {{index_value(Index::variable(index->variable)), true}};
    }
    if (const auto* size = symbol.as<SizeName>()) {
      return {{index_value(context.budget.copy(size->value, node.location)), true}};
    }
    if (const auto* constant = symbol.as<Expr>()) return {{*constant}};
  }
  const View view = subscripted_view(context, node);
  return load_element(view, read_subscripts(context, node), node.location);
}

void demand_arguments(const Node& call, std::size_t count, bool or_more = false) {
  const std::size_t given = call.operands.size();
  if (given == count || (or_more && given > count)) return;
  const std::string hint = or_more ? fmt::format("; to reduce, write {}[j](...)", call.name) : "";
  fail_at(call.location, "'{}' takes {}{}, not {}{}", call.name, or_more ? "at least " : "",
          counted(count, "argument"), given, hint);
}

Number read_cast(Context& context, Type type, const Node& operand) {
  if (!is_complex(type)) return {{cast(type, read_value(context, operand).expr)}};
  const Number number = read_number(context, operand);
  const Expr imaginary = number.imaginary ? number.imaginary->expr : real_constant(0, Type::F64);
  return {{cast(part_type(type), number.real.expr)}, Value{cast(part_type(type), imaginary)}};
}

bool is_part_function(const std::string& name) {
  return std::ranges::count(part_function_names(), name) > 0;
}

Number read_call(Context& context, const Node& node) {
  if (const std::optional<Type> type = type_named(node.name)) {
    demand_arguments(node, 1);
    return read_cast(context, *type, *node.operands[0]);
  }
  if (is_part_function(node.name)) {
    demand_arguments(node, 1);
    return apply_part_function(node.name, read_number(context, *node.operands[0]), node.location);
  }
  if (node.name == "complex") {
    demand_arguments(node, 2);
    const Value real = read_value(context, *node.operands[0]);
    return complex_number(real, read_value(context, *node.operands[1]), node.location);
  }
  if (context.library != nullptr && is_size_function(node.name)) {
    demand_arguments(node, 1);
    return {
        {apply_size_function(node.name, read_size(context, *node.operands[0], "a size")), true}};
  }
  const auto function = functions().find(node.name);
  if (function == functions().end()) unknown_function(context, node);
  const Op op = function->second;
  const bool chains = op == Op::Min || op == Op::Max;
  demand_arguments(node, static_cast<std::size_t>(arity(op)), chains);

  const std::vector<Number> arguments = read_operands(context, node);
  if (!chains) return operate_on_numbers(context, op, arguments, node.location);
  Number result = arguments[0];
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    result = operate_on_numbers(context, op, {result, arguments[i]}, node.location);
  }
  return result;
}

/// Over nothing, `max` and `min` of narrow elements give the ends of their type, not of I32.
Expr within_narrow_range(const Expr& result, const Node& written, const Expr& body) {
  const auto* element = written.kind == NodeKind::Reference ? body.as<Load>() : nullptr;
  const Type type = element ? element->stored : body.type();
  const Reduction reduction = result.as<Reduce>()->reduction;
  if (is_float(type) || byte_size(type) >= 4 ||
      (reduction != Reduction::Max && reduction != Reduction::Min)) {
    return result;
  }
  const std::int64_t end =
      reduction == Reduction::Max ? lowest_integer(type) : highest_integer(type);
  return operate(combiner(reduction), {result, integer_constant(end, result.type())});
}

Number read_reduction(Context& context, const Node& node) {
  const std::optional<Reduction> reduction = reduction_named(node.name);
  if (!reduction) {
    const std::string suggestion = did_you_mean(node.name, reduction_names());
    fail_at(node.location, "unknown reduction '{}'{}", node.name,
            suggestion.empty() ? "; there are " + comma_separated(reduction_names()) : suggestion);
  }
  if (is_arg_reduction(*reduction) && node.binders.size() > 1) {
    fail_at(node.binders[1].location, "'{}' takes one index", node.name);
  }
  const Scope::Nested nested(context.scope);
  std::vector<Range> ranges = bind_indices(context, node.binders, node.operands);
  const Number term = read_number(context, *node.operands[0]);
  if (term.imaginary) {
    if (reduction == Reduction::Sum) return complex_sum(ranges, term, node.location);
    fail_at(node.location, "'{}' does not take complex numbers; use a 'for' block", node.name);
  }
  const Value result = reduce_over(*reduction, std::move(ranges), term.real);
  return {{within_narrow_range(result.expr, *node.operands[0], term.real.expr), result.weak}};
}

/// Both parts of a complex operand appear in both parts of a product, so nested ones grow fast.
void count_parts(Context& context, const Number& number, Location location) {
  std::size_t size = 0;
  for_each_expr(number.real.expr, [&](const Expr&) { ++size; });
  if (size > kMaxComplexOperations) {
    fail_at(location,
            "this complex expression becomes more than the limit of {} real operations; "
            "split it with a temporary",
            kMaxComplexOperations);
  }
  context.budget.count_operations(size, location);
}

std::string range_hint(const std::string& name) {
  return fmt::format("; an index must be on the left, in a 'for', or reduced as in sum[{}](...)",
                     name);
}

}  // namespace

Number read_number(Context& context, const Node& node) {
  context.budget.count_operations(1, node.location);
  switch (node.kind) {
    case NodeKind::Reference: return read_reference(context, node);
    case NodeKind::Call: return read_call(context, node);
    case NodeKind::Reduction: return read_reduction(context, node);
    case NodeKind::Operation:
      return operate_on_numbers(context, node.op, read_operands(context, node), node.location);
    case NodeKind::Literal: break;
  }
  const Value literal{node.literal.value(), true};
  if (!node.is_imaginary) return {literal};
  return {{real_constant(0, Type::F64), true}, literal};
}

Value read_value(Context& context, const Node& node) {
  const Number number = read_number(context, node);
  if (number.imaginary)
    fail_at(node.location, "this is complex, but must be real; take real(...) or abs(...)");
  return number.real;
}

Number operate_on_numbers(Context& context, Op op, const std::vector<Number>& operands,
                          Location location) {
  std::vector<Value> reals;
  for (const Number& operand : operands) {
    if (!operand.imaginary) reals.push_back(operand.real);
  }
  if (reals.size() < operands.size()) {
    Number result = operate_on_complex(op, operands, location);
    if (op != Op::Add && op != Op::Sub) count_parts(context, result, location);
    return result;
  }
  if (reals.size() == 2)
    context.budget.count_arithmetic(op, reals[0].expr, reals[1].expr, location);
  return {operate_on(op, reals, location)};
}

Index read_index(Context& context, const Node& node, std::string_view role) {
  const Expr value = read_value(context, node).expr;
  if (!is_integer(value.type())) {
    const bool divides = node.kind == NodeKind::Operation && node.op == Op::Div;
    fail_at(node.location, "{} must be an integer, but this is {}; {}", role,
            type_name(value.type()), divides ? "divide with '//'" : "convert it with i64(...)");
  }
  return context.budget.expand(value, node.location);
}

Index read_size(Context& context, const Node& node, std::string_view role) {
  Index size = read_index(context, node, role);
  if (reads_data(size)) {
    fail_at(node.location, "{} may use only + - * // % min max, on sizes and loop indices", role);
  }
  return size;
}

std::vector<Index> read_shape(Context& context, const Nodes& dimensions) {
  std::vector<Index> shape;
  for (const NodePtr& dimension : dimensions) {
    shape.push_back(read_size(context, *dimension, "a dimension"));
  }
  return shape;
}

const View& view_of(const Context& context, const Node& reference) {
  const Symbol& symbol = context.scope.get(reference.name, reference.location);
  const View* view = symbol.as<View>();
  if (view == nullptr) {
    fail_at(reference.location, "'{}' is {} (see {}), not an array", reference.name, symbol.kind(),
            place(symbol.location));
  }
  return *view;
}

View subscripted_view(const Context& context, const Node& reference) {
  View view = view_of(context, reference);
  const bool is_interleaved = is_complex(view.type) && view.imaginary.empty();
  if (is_interleaved && reference.operands.size() == view.shape.size() + 1) {
    view.type = part_type(view.type);
    view.shape.emplace_back(2);
  }
  if (reference.operands.size() != view.shape.size()) {
    fail_at(reference.location, "'{}' has {} (see {}), but {} here", reference.name,
            counted(view.shape.size(), "dimension"),
            place(context.scope.get(reference.name, reference.location).location),
            counted(reference.operands.size(), "subscript"));
  }
  return view;
}

void demand_writable(const View& view, const Node& reference) {
  if (view.writable) return;
  fail_at(reference.location, "'{0}' is an input; to write it, declare it as 'inout {0}'",
          reference.name);
}

std::vector<Index> read_subscripts(Context& context, const Node& reference) {
  for (const Index& leading : view_of(context, reference).leading) {
    context.budget.copy(leading, reference.location);
  }
  std::vector<Index> subscripts;
  for (const NodePtr& subscript : reference.operands) {
    if (is_bare_name(*subscript)) {
      context.scope.get(subscript->name, subscript->location, range_hint(subscript->name));
    }
    subscripts.push_back(read_index(context, *subscript, "a subscript"));
  }
  return subscripts;
}

bool is_built_in(const std::string& name) {
  return functions().contains(name) || type_named(name).has_value() || is_part_function(name) ||
         name == "complex";
}

void unknown_function(const Context& context, const Node& call) {
  const std::string& name = call.name;
  if (names_kernel(context, name)) {
    fail_at(call.location, "a call of the kernel '{0}' must stand alone, as in y = {0}(x)", name);
  }
  if (reduction_named(name)) fail_at(call.location, "'{0}' needs indices: {0}[j](...)", name);
  if (name == context.kernel->name) fail_at(call.location, "a kernel cannot call itself");
  if (const Symbol* symbol = context.scope.find(name)) {
    fail_at(call.location, "'{}' is {}, not a function; subscripts go in square brackets", name,
            symbol->kind());
  }
  std::vector<std::string> candidates = type_names();
  for (const auto& entry : functions()) {
    candidates.push_back(entry.first);
  }
  for (const auto& entry : context.callees) {
    candidates.push_back(entry.first);
  }
  for (const std::vector<std::string>& names : {part_function_names(), library_names()}) {
    candidates.insert(candidates.end(), names.begin(), names.end());
  }
  const std::string suggestion = did_you_mean(name, candidates);
  fail_at(call.location, "unknown function '{}'{}", name,
          suggestion.empty() ? "; it is neither built in nor an earlier kernel" : suggestion);
}

}  // namespace dojo::notation
