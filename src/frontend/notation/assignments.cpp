#include "frontend/notation/assignments.h"

#include <algorithm>

#include "core/analysis/facts.h"
#include "core/ir/print.h"
#include "frontend/notation/expressions.h"
#include "frontend/notation/ranges.h"

namespace dojo::notation {
namespace {

void append(Context& context, Assign assign, Location location, Block& out) {
  assign.name = context.labels.take(assign.name.empty() ? assign.target.buffer : assign.name);
  out.push_back(Stmt::make(std::move(assign), location));
}

/// The reduction that an update such as `+=` accumulates with. `/=` is a plain assignment.
std::optional<Reduction> accumulation(std::optional<Op> update) {
  if (update == Op::Add || update == Op::Sub) return Reduction::Sum;
  if (update == Op::Mul) return Reduction::Product;
  if (update == Op::Max) return Reduction::Max;
  if (update == Op::Min) return Reduction::Min;
  return std::nullopt;
}

Expr stored_value(Context& context, const Assignment& assignment, Type stored) {
  const Node& target = *assignment.targets.front();
  Value value = read_value(context, *assignment.value);
  if (assignment.update == Op::Div) {
    value = operate_on(Op::Div, {read_value(context, target), value}, target.location);
  }
  const Expr converted = assigned(value, stored, target.name, assignment.value->location);
  return assignment.update == Op::Sub ? operate(Op::Neg, {converted}) : converted;
}

void assign_existing(Context& context, const Assignment& assignment, Location location,
                     Block& out) {
  const NodePtr& target = assignment.targets.front();
  const View& view = subscripted_view(context, *target);
  demand_writable(view, *target);
  if (assignment.update && view.type == Type::Bool) {
    fail_at(location, "'{}' holds bool, which cannot accumulate; use '=' with 'and' or 'or'",
            target->name);
  }
  const std::vector<Binder> binders = statement_binders(context, assignment);
  const Scope::Nested nested(context.scope);
  append(context,
         {.name = assignment.label,
          .ranges = bind_indices(context, binders, {target, assignment.value}),
          .target = read_access(context, *target),
          .accumulate = accumulation(assignment.update),
          .value = stored_value(context, assignment, view.type),
          .stream = assignment.stream},
         location, out);
}

/// The end of the range of `index`, at its furthest over the statement's other indices.
Index implied_dimension(const Context& context, const std::vector<Range>& ranges,
                        const std::string& index, const Node& subscript) {
  std::vector<Range> all = context.loops;
  all.insert(all.end(), ranges.begin(), ranges.end());
  const auto range = std::ranges::find(all, index, &Range::name);
  const Index end = range->step > 0 ? range->stop : range->start + 1;

  Names varying;
  bool varies = reads_data(end);
  for (const Range& own : ranges) {
    varying.insert(own.name);
    varies = varies || depends_on(end, own.name);
  }
  if (!varies) return end;
  const std::optional<Index> bound = Facts().inside(all).upper_bound(end, varying);
  if (!bound) {
    fail_at(subscript.location,
            "'{}' runs to {}, which the sizes do not bound; declare the array's shape first",
            subscript.name, to_text(end));
  }
  return *bound;
}

void demand_plain_subscripts(const Context& context, const Node& target) {
  for (const NodePtr& subscript : target.operands) {
    const Symbol* symbol = context.scope.find(subscript->name);
    if (is_bare_name(*subscript) && (symbol == nullptr || symbol->as<IndexName>() != nullptr)) {
      continue;
    }
    context.scope.get(target.name, target.location,
                      fmt::format("; a new temporary takes its shape from plain indices, so "
                                  "declare this one first, as in '{}: f32[N]'",
                                  target.name));
  }
}

void assign_new(Context& context, const Assignment& assignment, Location location, Block& out) {
  const Node& target = *assignment.targets.front();
  if (assignment.update) {
    context.scope.get(target.name, target.location, "; give it a value before updating it");
  }
  demand_plain_subscripts(context, target);
  const std::vector<Binder> binders = statement_binders(context, assignment);
  Buffer buffer{context.scope.claim_unique(target.name)};
  {
    const Scope::Nested nested(context.scope);
    Assign assign{.name = assignment.label,
                  .ranges = bind_indices(context, binders, {assignment.value}),
                  .target = Access{.buffer = buffer.name, .location = target.location},
                  .value = read_value(context, *assignment.value).expr,
                  .stream = assignment.stream};
    buffer.type = assign.value.type();
    for (const NodePtr& subscript : target.operands) {
      const Symbol& symbol = context.scope.get(subscript->name, subscript->location);
      const std::string& index = symbol.as<IndexName>()->variable;
      assign.target.subscripts.push_back(Index::variable(index));
      buffer.shape.push_back(implied_dimension(context, assign.ranges, index, *subscript));
    }
    out.push_back(Stmt::make(Declare{buffer}, location));
    append(context, std::move(assign), location, out);
  }
  context.scope.bind(target.name, {target.location, View{buffer.name, buffer.type, buffer.shape}});
}

}  // namespace

void read_assignment(Context& context, const Assignment& assignment, Location location,
                     Block& out) {
  if (context.scope.find(assignment.targets.front()->name) != nullptr) {
    assign_existing(context, assignment, location, out);
  } else {
    assign_new(context, assignment, location, out);
  }
}

void read_declaration(Context& context, const Declaration& declaration, Block& out) {
  const Typed& typed = declaration.typed;
  const View view = declare(
      context, {typed.name, typed.type, read_shape(context, typed.shape), declaration.is_shared},
      typed.location, out);
  if (declaration.fill) {
    // Read once the indices are claimed, so that those of its reductions do not hide them.
    const auto fill = [&](const std::vector<Index>& /*subscripts*/) {
      return assigned(read_value(context, *declaration.fill), typed.type, typed.name,
                      declaration.fill->location);
    };
    assign_all(context, view, fill, declaration.label, typed.location, out);
  }
  context.scope.bind(typed.name, {typed.location, view});
}

View declare(Context& context, Buffer buffer, Location location, Block& out) {
  buffer.name = context.scope.claim_unique(buffer.name);
  out.push_back(Stmt::make(Declare{buffer}, location));
  return {buffer.name, buffer.type, buffer.shape};
}

Access element_of(const View& view, const std::vector<Index>& subscripts, Location location) {
  Access access{.buffer = view.buffer, .subscripts = view.leading, .location = location};
  access.subscripts.insert(access.subscripts.end(), subscripts.begin(), subscripts.end());
  return access;
}

void assign_all(Context& context, const View& target, const ElementValue& value,
                const std::string& label, Location location, Block& out) {
  const Scope::Nested nested(context.scope);
  std::vector<Range> ranges;
  std::vector<Index> subscripts;
  for (const Index& dimension : target.shape) {
    const std::string index = context.scope.claim_local(fill_index(ranges.size()));
    ranges.push_back({index, 0, context.budget.copy(dimension, location)});
    subscripts.push_back(Index::variable(index));
  }
  append(context,
         {.name = label,
          .ranges = ranges,
          .target = element_of(target, subscripts, location),
          .value = value(subscripts)},
         location, out);
}

}  // namespace dojo::notation
