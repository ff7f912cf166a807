#include "frontend/notation/calls.h"

#include <algorithm>
#include <utility>

#include "frontend/notation/assignments.h"
#include "frontend/notation/expressions.h"
#include "frontend/notation/match_shapes.h"
#include "frontend/notation/source.h"
#include "frontend/notation/statements.h"

namespace dojo::notation {
namespace {

bool is_array(const Context& context, const Node& node) {
  const Symbol* symbol = node.kind == NodeKind::Reference ? context.scope.find(node.name) : nullptr;
  const View* view = symbol != nullptr ? symbol->as<View>() : nullptr;
  return view != nullptr && node.operands.size() < view->shape.size();
}

/// A kernel may have the name of a function, such as `tanh`. On scalars, that is still the
/// function.
bool means_function(const Context& context, const Node& call, const Program& callee) {
  const auto takes_array = [](const Parameter& each) {
    return each.role != Role::Result && !each.buffer.shape.empty();
  };
  const auto passes_array = [&](const NodePtr& each) { return is_array(context, *each); };
  return is_built_in(call.name) && std::ranges::any_of(callee.parameters, takes_array) &&
         std::ranges::none_of(call.operands, passes_array);
}

/// One of the callee's parameters or results, and what the call has in its place.
struct Slot {
  const Parameter* parameter = nullptr;
  const Node* node = nullptr;
  /// The caller's array. There is none for a size, a scalar input or a result with a new name.
  std::optional<View> passed;
  /// What the callee works on: the caller's array, or a temporary.
  std::optional<View> used;
  std::optional<Expr> constant;
};

class Inliner {
 public:
  Inliner(Context& context, const Assignment& statement, Block& out)
      : context_(context),
        call_(*statement.value),
        callee_(*find_callee(context, call_.name)),
        out_(out) {
    refuse_sparse_outputs();
    pair_up(statement.targets);
  }

  void run() {
    for (Slot& slot : slots_) {
      read_slot(slot);
    }
    solve_sizes();
    for (Slot& slot : slots_) {
      provide(slot);
    }
    read_body();
    for (const Slot& slot : slots_) {
      finish(slot);
    }
  }

 private:
  /// The callee works on the caller's arrays as they are, so it would write blocks that it lacks.
  void refuse_sparse_outputs() const {
    for (const auto& [typed, role, is_constant] : callee_.syntax->parameters) {
      if (!typed.blocks || role == Role::Input) continue;
      fail_at(call_.location, "'{}' cannot be called, since it writes the block-sparse '{}'",
              call_.name, typed.name);
    }
  }

  void pair_up(const Nodes& targets) {
    const std::vector<Parameter>& parameters = callee_.program.parameters;
    const auto results =
        static_cast<std::size_t>(std::ranges::count(parameters, Role::Result, &Parameter::role));
    const std::size_t inputs = parameters.size() - results;
    if (call_.operands.size() != inputs) {
      fail_at(call_.location, "'{}' takes {} (see {}), not {}", call_.name,
              counted(inputs, "argument"), place(callee_.syntax->location), call_.operands.size());
    }
    if (targets.size() != results) {
      fail_at(call_.location, "'{}' gives {} (see {}), not {}", call_.name,
              counted(results, "result"), place(callee_.syntax->location), targets.size());
    }
    context_.budget.count_operations(parameters.size() + callee_.program.sizes.size(),
                                     call_.location);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      slots_.push_back(
          {&parameters[i], (i < inputs ? call_.operands[i] : targets[i - inputs]).get()});
    }
  }

  void read_slot(Slot& slot) {
    const Buffer& wanted = slot.parameter->buffer;
    const Role role = slot.parameter->role;
    const Node& node = *slot.node;
    if (role == Role::Size) {
      sizes_[wanted.name] = read_size(context_, node, "a size");
    } else if (role == Role::Input && wanted.shape.empty()) {
      read_scalar(slot);
    } else if (role != Role::Result || !is_bare_name(node) || context_.scope.find(node.name)) {
      slot.passed = read_view(node, *slot.parameter);
      if (role != Role::Input) written_.insert(slot.passed->buffer);
    }
  }

  /// A scalar is passed by value, so the callee cannot change it through another argument.
  void read_scalar(Slot& slot) {
    const Buffer& wanted = slot.parameter->buffer;
    const Expr value =
        assigned(read_value(context_, *slot.node), wanted.type, wanted.name, slot.node->location);
    if (value.as<Constant>() != nullptr) {
      slot.constant = cast(wanted.type, value);
    } else {
      slot.used = hold(wanted, value, slot.node->location);
    }
  }

  View hold(const Buffer& scalar, const Expr& value, Location location) {
    const View view = declare(context_, scalar, location, out_);
    assign_all(
        context_, view, [&](const std::vector<Index>&) { return value; }, "", location, out_);
    return view;
  }

  View read_view(const Node& node, const Parameter& parameter) {
    const Buffer& wanted = parameter.buffer;
    if (node.kind != NodeKind::Reference) {
      fail_at(node.location, "'{}' wants an array for '{}', such as x or x[i]", call_.name,
              wanted.name);
    }
    View view = view_of(context_, node);
    if (parameter.role != Role::Input) demand_writable(view, node);
    if (node.operands.size() + wanted.shape.size() != view.shape.size()) {
      fail_at(node.location, "'{}' wants {} for '{}' at {}, but '{}' has {} and {} here",
              call_.name, counted(wanted.shape.size(), "dimension"), wanted.name,
              place(parameter.location), node.name, counted(view.shape.size(), "dimension"),
              counted(node.operands.size(), "subscript"));
    }
    if (view.type != wanted.type && parameter.role != Role::Result) {
      fail_at(node.location, "'{}' wants {} for '{}' at {}, but '{}' holds {}", call_.name,
              type_name(wanted.type), wanted.name, place(parameter.location), node.name,
              type_name(view.type));
    }
    for (const NodePtr& subscript : node.operands) {
      view.leading.push_back(read_leading(*subscript, wanted.name));
      view.shape.erase(view.shape.begin());
    }
    return view;
  }

  /// A subscript that reads data is evaluated once, before the callee can change the data.
  Index read_leading(const Node& subscript, const std::string& parameter) {
    if (is_bare_name(subscript)) {
      context_.scope.get(subscript.name, subscript.location,
                         "; a call has no indices of its own, so put it in a 'for' block");
    }
    Index index = read_index(context_, subscript, "a subscript");
    if (!reads_data(index)) return index;
    const View held = hold({parameter + "_at", Type::I64}, index_value(index), subscript.location);
    return to_index(load(element_of(held, {}, subscript.location), Type::I64));
  }

  void solve_sizes() {
    std::vector<Passed> passed;
    for (const Slot& slot : slots_) {
      if (slot.passed) passed.push_back({slot.parameter, slot.passed->shape, slot.node->location});
    }
    match_shapes(callee_.program, passed, call_.location, context_.budget, sizes_);
  }

  /// The callee assumes that what it writes overlaps no other argument. Of the slots that share
  /// a written buffer, all but the first get a temporary, so the last one's value prevails.
  bool needs_copy(const Slot& slot, const View& passed) {
    const bool overlaps = written_.contains(passed.buffer) && !lent_.insert(passed.buffer).second;
    return overlaps || passed.type != slot.parameter->buffer.type;
  }

  void provide(Slot& slot) {
    const Role role = slot.parameter->role;
    if (!slot.passed && role != Role::Result) return;
    if (slot.passed && !needs_copy(slot, *slot.passed)) {
      slot.used = slot.passed;
      return;
    }
    Buffer buffer = slot.parameter->buffer;
    if (!slot.passed) buffer.name = slot.node->name;
    for (Index& dimension : buffer.shape) {
      dimension = context_.budget.copy(dimension, call_.location, sizes_);
    }
    slot.used = declare(context_, buffer, slot.node->location, out_);
    if (slot.passed && role != Role::Result) copy(*slot.passed, *slot.used, *slot.node);
  }

  void copy(const View& from, const View& to, const Node& node) {
    const auto element = [&](const std::vector<Index>& subscripts) {
      const Expr value = load(element_of(from, subscripts, node.location), from.type);
      return assigned({value}, to.type, node.name, node.location);
    };
    assign_all(context_, to, element, "", node.location, out_);
  }

  void bind_parameters() {
    for (const auto& [name, value] : sizes_) {
      context_.scope.bind(name, {callee_.syntax->location, SizeName{value}});
    }
    for (const Slot& slot : slots_) {
      const Parameter& parameter = *slot.parameter;
      if (slot.constant) {
        context_.scope.bind(parameter.buffer.name, {parameter.location, *slot.constant});
      } else if (slot.used) {
        context_.scope.bind(parameter.buffer.name, {parameter.location, *slot.used});
      }
    }
  }

  void read_body() {
    const Scope::Hidden hidden(context_.scope);
    bind_parameters();
    const KernelSyntax* caller = std::exchange(context_.kernel, callee_.syntax);
    const bool was_inlining = std::exchange(context_.is_inlining, true);
    try {
      read_statements(context_, callee_.syntax->body, out_);
    } catch (const SourceError& error) {
      if (was_inlining) throw;
      fail_at(call_.location, "in this call, at {}: {}", place(error.location), error.what());
    }
    context_.kernel = caller;
    context_.is_inlining = was_inlining;
    context_.program.strict = context_.program.strict || callee_.program.strict;
  }

  void finish(const Slot& slot) {
    if (!slot.used || slot.parameter->role == Role::Input) return;
    if (!slot.passed) {
      context_.scope.bind(slot.node->name, {slot.node->location, *slot.used});
    } else if (slot.used->buffer != slot.passed->buffer) {
      copy(*slot.used, *slot.passed, *slot.node);
    }
  }

  Context& context_;
  const Node& call_;
  const Callee& callee_;
  Block& out_;
  std::vector<Slot> slots_;
  /// The callee's sizes, in terms of the caller's.
  Substitution sizes_;
  /// The caller's buffers that the call writes, and those of them that a slot already has.
  Names written_;
  Names lent_;
};

}  // namespace

bool is_kernel_call(const Context& context, const Assignment& assignment) {
  const Node& value = *assignment.value;
  const bool is_call = value.kind == NodeKind::Call;
  const Callee* callee = is_call ? find_callee(context, value.name) : nullptr;
  const bool is_plain = !assignment.update && assignment.binders.empty() &&
                        assignment.label.empty() && !assignment.stream;
  if (callee != nullptr && is_plain && !means_function(context, value, callee->program)) {
    return true;
  }
  if (is_call && !is_built_in(value.name)) unknown_function(context, value);
  if (assignment.targets.size() == 1) return false;
  fail_at(value.location, "only a call of a kernel can have {}",
          assignment.targets.empty() ? "nothing to assign to" : "several targets");
}

void inline_call(Context& context, const Assignment& call, Block& out) {
  Inliner(context, call, out).run();
}

}  // namespace dojo::notation
