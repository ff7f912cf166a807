#include "frontend/notation/assignments.h"

#include <algorithm>

#include "core/analysis/facts.h"
#include "core/ir/print.h"
#include "core/moves/build.h"
#include "frontend/notation/expressions.h"
#include "frontend/notation/ranges.h"
#include "frontend/notation/views.h"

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

/// An assignment to a view's elements, which for complex ones takes a statement for each part.
struct Store {
  View view;
  std::vector<Index> subscripts;
  Number value;
  Location target_location;
  std::string label;
  std::vector<Range> ranges;
  std::optional<Reduction> accumulate;
  bool stream = false;
};

/// Computes a value at each point of the ranges, into a temporary, and gives its element.
Expr computed_first(Context& context, const Store& store, const Expr& value, Location location,
                    Block& out) {
  Buffer table{store.view.buffer + ".next", value.type()};
  std::vector<Index> point;
  Facts facts = Facts().inside(context.loops);
  for (const Range& range : store.ranges) {
    const std::optional<Index> room = room_for(range.extent(), facts, names_of(store.ranges));
    if (!room) {
      fail_at(location, "the sizes do not bound '{}'; compute this complex value in a temporary",
              range.name);
    }
    table.shape.push_back(*room);
    point.push_back(floor_div(index_of(range) - range.start, range.step));
    facts = facts.inside(range);
  }
  const Access element = element_of(declare(context, table, location, out), point, location);
  append(context, {.ranges = store.ranges, .target = element, .value = value}, location, out);
  return load(element, value.type());
}

void append(Context& context, const Store& store, Location location, Block& out) {
  const auto append_part = [&](Part part, const Expr& value) {
    const bool is_second = part == Part::Imaginary && !store.label.empty();
    append(context,
           {.name = is_second ? store.label + ".imag" : store.label,
            .ranges = store.ranges,
            .target = element_of(store.view, store.subscripts, store.target_location, part),
            .accumulate = store.accumulate,
            .value = value,
            .stream = store.stream},
           location, out);
  };
  const Expr& real = store.value.real.expr;
  if (!store.value.imaginary) return append_part(Part::Real, real);
  Expr imaginary = store.value.imaginary->expr;
  if (reads_part(imaginary, store.view, Part::Real))
    imaginary = computed_first(context, store, imaginary, location, out);
  append_part(Part::Real, real);
  append_part(Part::Imaginary, imaginary);
}

void read_stored_value(Context& context, const Assignment& assignment, Store& store) {
  const Node& target = *assignment.targets.front();
  const bool is_complex_product = is_complex(store.view.type) && assignment.update == Op::Mul;
  Number value = read_number(context, *assignment.value);
  if (assignment.update == Op::Div || is_complex_product) {
    value = operate_on_numbers(context, *assignment.update, {read_number(context, target), value},
                               target.location);
  } else {
    store.accumulate = accumulation(assignment.update);
  }
  store.value = assigned(value, store.view.type, target.name, assignment.value->location);
  if (assignment.update != Op::Sub) return;
  store.value.real.expr = operate(Op::Neg, {store.value.real.expr});
  if (auto& imaginary = store.value.imaginary)
    imaginary->expr = operate(Op::Neg, {imaginary->expr});
}

void assign_existing(Context& context, const Assignment& assignment, Location location,
                     Block& out) {
  const NodePtr& target = assignment.targets.front();
  const View view = subscripted_view(context, *target);
  demand_writable(view, *target);
  if (assignment.update && view.type == Type::Bool) {
    fail_at(location, "'{}' holds bool, which cannot accumulate; use '=' with 'and' or 'or'",
            target->name);
  }
  if (is_complex(view.type) && (assignment.update == Op::Max || assignment.update == Op::Min))
    fail_at(location, "'{}' holds complex numbers, which have no order", target->name);
  const std::vector<Binder> binders = statement_binders(context, assignment);
  const Scope::Nested nested(context.scope);
  std::vector<Range> ranges = bind_indices(context, binders, {target, assignment.value});
  Store store{.view = view,
              .subscripts = read_subscripts(context, *target),
              .value = Number{Value{index_value(0)}},
              .target_location = target->location,
              .label = assignment.label,
              .ranges = std::move(ranges),
              .stream = assignment.stream};
  read_stored_value(context, assignment, store);
  append(context, store, location, out);
}

/// Gives a complex temporary its second plane, and declares both.
View declare_planes(Context& context, const Buffer& buffer, Location location, Block& out) {
  View view{buffer.name, buffer.type, buffer.shape};
  Buffer plane = buffer;
  plane.type = part_type(buffer.type);
  out.push_back(Stmt::make(Declare{plane}, location));
  if (!is_complex(buffer.type)) return view;
  view.imaginary = plane.name = context.scope.claim_unique(buffer.name + ".imag");
  out.push_back(Stmt::make(Declare{plane}, location));
  return view;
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
  View view;
  {
    const Scope::Nested nested(context.scope);
    const std::vector<Range> ranges = bind_indices(context, binders, {assignment.value});
    const Number value = read_number(context, *assignment.value);
    buffer.type = value.imaginary ? complex_type(value.real.expr.type()) : value.real.expr.type();
    std::vector<Index> subscripts;
    for (const NodePtr& subscript : target.operands) {
      const Symbol& symbol = context.scope.get(subscript->name, subscript->location);
      const std::string& index = symbol.as<IndexName>()->variable;
      subscripts.push_back(Index::variable(index));
      buffer.shape.push_back(implied_dimension(context, ranges, index, *subscript));
    }
    view = declare_planes(context, buffer, location, out);
    const Store store{
        view,         subscripts,       value, target.location, assignment.label, ranges,
        std::nullopt, assignment.stream};
    append(context, store, location, out);
  }
  context.scope.bind(target.name, {target.location, view});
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
      return assigned(read_number(context, *declaration.fill), typed.type, typed.name,
                      declaration.fill->location);
    };
    assign_all(context, view, fill, declaration.label, typed.location, out);
  }
  context.scope.bind(typed.name, {typed.location, view});
}

View declare(Context& context, Buffer buffer, Location location, Block& out) {
  buffer.name = context.scope.claim_unique(buffer.name);
  return declare_planes(context, buffer, location, out);
}

Number assigned(const Number& value, Type stored, const std::string& name, Location location) {
  const auto converted = [&](const Value& part) {
    return Value{assigned(part, part_type(stored), name, location)};
  };
  if (is_complex(stored)) {
    const Value zero{real_constant(0, Type::F64), true};
    return {converted(value.real), converted(value.imaginary.value_or(zero))};
  }
  if (value.imaginary) {
    fail_at(location, "'{}' holds {}, but this value is complex; take real(...) or abs(...)", name,
            type_name(stored));
  }
  return {converted(value.real)};
}

void assign_all(Context& context, const View& target, const ElementValue& value,
                const std::string& label, Location location, Block& out) {
  assign_each(context, target.shape, target, std::identity(), value, label, location, out);
}

void assign_each(Context& context, const std::vector<Index>& shape, const View& target,
                 const Placing& place, const ElementValue& value, const std::string& label,
                 Location location, Block& out) {
  const Scope::Nested nested(context.scope);
  std::vector<Range> ranges;
  std::vector<Index> point;
  for (const Index& dimension : shape) {
    const std::string index = context.scope.claim_local(fill_index(ranges.size()));
    ranges.push_back({index, 0, context.budget.copy(dimension, location)});
    point.push_back(Index::variable(index));
  }
  const Store store{target, place(point), value(point), location, label, ranges};
  append(context, store, location, out);
}

View hold(Context& context, const Buffer& scalar, const Number& value, Location location,
          Block& out) {
  const View view = declare(context, scalar, location, out);
  assign_all(context, view, [&](const std::vector<Index>&) { return value; }, "", location, out);
  return view;
}

}  // namespace dojo::notation
