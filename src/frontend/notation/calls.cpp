#include "frontend/notation/calls.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/ir/print.h"
#include "frontend/notation/assignments.h"
#include "frontend/notation/callees.h"
#include "frontend/notation/expressions.h"
#include "frontend/notation/inlining.h"
#include "frontend/notation/match_shapes.h"
#include "frontend/notation/source.h"
#include "frontend/notation/views.h"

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
  /// It is a result with a new name.
  bool is_new = false;
};

Index product_of(std::span<const Index> factors) {
  Index product = 1;
  for (const Index& factor : factors) {
    product = product * factor;
  }
  return product;
}

std::string first_label(auto&& statements) {
  for (const Stmt& stmt : statements) {
    if (const auto* assign = stmt.as<Assign>()) return assign->name;
  }
  return "";
}

class Inliner {
 public:
  Inliner(Context& context, const Assignment& statement, Block& out)
      : context_(context),
        call_(*statement.value),
        callee_(callee_of(context, call_)),
        out_(out),
        is_ruled_(callee_.syntax->rule && context.keeps_rules) {
    context.calls_library = context.calls_library || callee_.library != nullptr;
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
    if (is_ruled_) return run_with_rule();
    inline_body(context_, callee_, bindings(), call_.location, out_);
    finish_all();
  }

 private:
  void run_with_rule() {
    context_.keeps_rules = false;
    const std::string after = first_label(out_ | std::views::reverse);
    inline_body(context_, callee_, bindings(), call_.location, out_);
    RuledCall ruled = read_rule(context_, callee_, bindings(), call_.location);
    context_.keeps_rules = true;
    const std::size_t end = out_.size();
    finish_all();
    ruled.after = after;
    ruled.before = first_label(out_ | std::views::drop(end));
    if (!ruled.slopes.empty() && !ruled.seeds.empty())
      context_.program.ruled_calls.push_back(std::move(ruled));
  }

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
    const Buffer wanted = slot.parameter->declared();
    const Role role = slot.parameter->role;
    const Node& node = *slot.node;
    if (role == Role::Size) {
      sizes_[wanted.name] = read_size(context_, node, "a size");
    } else if (role == Role::Input && wanted.shape.empty()) {
      read_scalar(slot);
    } else if (role != Role::Result || !is_bare_name(node) || context_.scope.find(node.name)) {
      slot.passed = read_view(node, *slot.parameter);
      if (role != Role::Input) written_.insert(slot.passed->buffer);
    } else {
      slot.is_new = true;
    }
  }

  /// A scalar is passed by value, so the callee cannot change it through another argument.
  void read_scalar(Slot& slot) {
    const Buffer wanted = slot.parameter->declared();
    const Location location = slot.node->location;
    const Number value =
        assigned(read_number(context_, *slot.node), wanted.type, wanted.name, location);
    if (value.real.expr.as<Constant>() != nullptr && !value.imaginary && !is_ruled_) {
      slot.constant = cast(wanted.type, value.real.expr);
    } else {
      slot.used = hold(context_, wanted, value, location, out_);
    }
  }

  View read_view(const Node& node, const Parameter& parameter) {
    const Buffer wanted = parameter.declared();
    if (node.kind != NodeKind::Reference) {
      fail_at(node.location, "'{}' wants an array for '{}', such as x or x[i]", call_.name,
              wanted.name);
    }
    View view = view_of(context_, node);
    if (parameter.role != Role::Input) demand_writable(view, node);
    require_rank(view, node, parameter);
    if (view.type != wanted.type && parameter.role != Role::Result && callee_.library == nullptr) {
      fail_at(node.location, "'{}' wants {} for '{}' at {}, but '{}' holds {}", call_.name,
              type_name(wanted.type), wanted.name, place(parameter.location), node.name,
              type_name(view.type));
    }
    for (const NodePtr& subscript : node.operands) {
      view = at_first(view, read_leading(*subscript, wanted.name));
    }
    if (is_batched(callee_)) note_batch(view, node, wanted);
    return view;
  }

  void require_rank(const View& view, const Node& node, const Parameter& parameter) const {
    const std::size_t rank = parameter.declared().shape.size();
    const std::size_t needed = node.operands.size() + rank;
    if (is_batched(callee_) ? needed <= view.shape.size() + 1 : needed == view.shape.size()) return;
    const std::string wanted =
        is_batched(callee_) ? fmt::format("at least {} for '{}'", counted(rank - 1, "dimension"),
                                          parameter.buffer.name)
                            : fmt::format("{} for '{}' at {}", counted(rank, "dimension"),
                                          parameter.buffer.name, place(parameter.location));
    fail_at(node.location, "'{}' wants {}, but '{}' has {} and {} here", call_.name, wanted,
            node.name, counted(view.shape.size(), "dimension"),
            counted(node.operands.size(), "subscript"));
  }

  /// The dimensions before those of the callee's own make up its batch.
  void note_batch(const View& view, const Node& node, const Buffer& wanted) {
    const std::vector<Index> batch(view.shape.begin(),
                                   view.shape.end() - std::ssize(wanted.shape) + 1);
    if (batch_ && batch != *batch_) {
      fail_at(node.location,
              "'{}' takes the last {} of '{}' for '{}', and those before must be the same in all "
              "its arrays",
              call_.name, counted(wanted.shape.size() - 1, "dimension"), node.name, wanted.name);
    }
    batch_ = batch;
  }

  /// A caller's shape or subscripts, with one for the whole batch.
  std::vector<Index> with_one_batch(std::vector<Index> indices, const Index& batch) const {
    indices.erase(indices.begin(), indices.begin() + std::ssize(*batch_));
    indices.insert(indices.begin(), batch);
    return indices;
  }

  std::vector<Index> callee_shape(const View& view) const {
    return batch_ ? with_one_batch(view.shape, product_of(*batch_)) : view.shape;
  }

  std::vector<Index> callee_subscripts(const std::vector<Index>& point) const {
    if (!batch_) return point;
    return with_one_batch(
        point, flat_offset({point.begin(), point.begin() + std::ssize(*batch_)}, *batch_));
  }

  /// A subscript that reads data is evaluated once, before the callee can change the data.
  Index read_leading(const Node& subscript, const std::string& parameter) {
    if (is_bare_name(subscript)) {
      context_.scope.get(subscript.name, subscript.location,
                         "; a call has no indices of its own, so put it in a 'for' block");
    }
    Index index = read_index(context_, subscript, "a subscript");
    if (!reads_data(index)) return index;
    const View held = hold(context_, {parameter + "_at", Type::I64}, {{index_value(index)}},
                           subscript.location, out_);
    return to_index(load(element_of(held, {}, subscript.location), Type::I64));
  }

  void solve_sizes() {
    std::vector<Passed> passed;
    for (const Slot& slot : slots_) {
      if (slot.passed)
        passed.push_back({slot.parameter, callee_shape(*slot.passed), slot.node->location});
    }
    match_shapes(callee_.program, passed, call_.location, context_.budget, sizes_);
  }

  /// The callee assumes that what it writes overlaps no other argument. Of the slots that share
  /// a written buffer, all but the first get a temporary, so the last one's value prevails.
  bool needs_copy(const Slot& slot, const View& passed) {
    const bool overlaps = written_.contains(passed.buffer) && !lent_.insert(passed.buffer).second;
    const bool has_other_batch =
        batch_ && (batch_->size() > 1 || (batch_->empty() && passed.has_unit_axis));
    return overlaps || passed.type != slot.parameter->declared().type || is_ruled_ ||
           has_other_batch;
  }

  void provide(Slot& slot) {
    const Role role = slot.parameter->role;
    if (!slot.passed && role != Role::Result) return;
    Buffer buffer = slot.parameter->declared();
    for (Index& dimension : buffer.shape) {
      dimension = context_.budget.copy(dimension, call_.location, sizes_);
    }
    if (slot.is_new) slot.passed = declare_result(buffer, *slot.node);
    if (!needs_copy(slot, *slot.passed)) {
      slot.used = slot.passed;
      slot.used->shape = callee_shape(*slot.passed);
      if (batch_ && batch_->empty()) slot.used->has_unit_axis = true;
      return;
    }
    if (is_ruled_) buffer.name = call_.name + "." + buffer.name;
    slot.used = declare(context_, buffer, slot.node->location, out_);
    if (role != Role::Result) copy_in(slot);
  }

  View declare_result(Buffer buffer, const Node& node) {
    buffer.name = node.name;
    if (batch_) {
      buffer.shape.erase(buffer.shape.begin());
      buffer.shape.insert(buffer.shape.begin(), batch_->begin(), batch_->end());
    }
    return declare(context_, buffer, node.location, out_);
  }

  void copy_in(const Slot& slot) {
    const Node& node = *slot.node;
    const auto element = [&](const std::vector<Index>& point) {
      return assigned(load_element(*slot.passed, point, node.location), slot.used->type, node.name,
                      node.location);
    };
    const auto place = [&](const std::vector<Index>& point) { return callee_subscripts(point); };
    assign_each(context_, slot.passed->shape, *slot.used, place, element, "", node.location, out_);
  }

  void copy_out(const Slot& slot) {
    const Node& node = *slot.node;
    const auto element = [&](const std::vector<Index>& point) {
      return assigned(load_element(*slot.used, callee_subscripts(point), node.location),
                      slot.passed->type, node.name, node.location);
    };
    assign_all(context_, *slot.passed, element, "", node.location, out_);
  }

  Bindings bindings() const {
    Bindings all{sizes_};
    for (const Slot& slot : slots_) {
      const std::string& name = slot.parameter->buffer.name;
      if (slot.constant) all.constants.emplace(name, *slot.constant);
      if (slot.used) all.views.emplace(name, *slot.used);
    }
    return all;
  }

  void finish_all() {
    for (const Slot& slot : slots_) {
      if (!slot.used || slot.parameter->role == Role::Input) continue;
      if (slot.used->buffer != slot.passed->buffer) copy_out(slot);
      if (slot.is_new) context_.scope.bind(slot.node->name, {slot.node->location, *slot.passed});
    }
  }

  Context& context_;
  const Node& call_;
  const Callee& callee_;
  Block& out_;
  /// The callee has a gradient of its own, for which it works on temporaries alone.
  bool is_ruled_;
  std::vector<Slot> slots_;
  /// Of a call of the library: the leading dimensions of the caller's arrays.
  std::optional<std::vector<Index>> batch_;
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
  const Callee* callee = is_call ? find_own_callee(context, value.name) : nullptr;
  const bool is_plain = !assignment.update && assignment.binders.empty() &&
                        assignment.label.empty() && !assignment.stream;
  if (callee != nullptr && is_plain && !means_function(context, value, callee->program)) {
    return true;
  }
  if (is_call && !is_built_in(value.name)) {
    if (is_plain && names_kernel(context, value.name)) return true;
    unknown_function(context, value);
  }
  if (assignment.targets.size() == 1) return false;
  fail_at(value.location, "only a call of a kernel can have {}",
          assignment.targets.empty() ? "nothing to assign to" : "several targets");
}

void inline_call(Context& context, const Assignment& call, Block& out) {
  Inliner(context, call, out).run();
}

}  // namespace dojo::notation
