#include "frontend/notation/inlining.h"

#include <utility>

#include "core/ir/traverse.h"
#include "frontend/notation/assignments.h"
#include "frontend/notation/match_shapes.h"
#include "frontend/notation/signature.h"
#include "frontend/notation/source.h"
#include "frontend/notation/statements.h"

namespace dojo::notation {
namespace {

/// The library's text is not the user's, so all of it points to the call.
Block located_at(const Block& block, Location call) {
  const Block loads_done = rewrite(block, [&](const Expr& expr) {
    const auto* read = expr.as<Load>();
    if (read == nullptr) return expr;
    return load({read->access.buffer, read->access.subscripts, false, call}, read->stored);
  });
  return rewrite_stmts(loads_done, [&](const Stmt& stmt) {
    auto value = stmt.node().value;
    if (auto* assign = std::get_if<Assign>(&value)) assign->target.location = call;
    return Block{std::visit([&](const auto& each) { return Stmt::make(each, call); }, value)};
  });
}

void bind_parameters(Context& context, const Callee& callee, const Bindings& bindings) {
  for (const auto& [name, value] : bindings.sizes) {
    context.scope.bind(name, {callee.syntax->location, SizeName{value}});
  }
  for (const auto& [name, constant] : bindings.constants) {
    context.scope.bind(name, {callee.program.parameter(name)->location, constant});
  }
  for (const auto& [name, view] : bindings.views) {
    context.scope.bind(name, {callee.program.parameter(name)->location, view});
  }
}

bool has_slope(Type type) { return is_float(type) || is_complex(type); }

class RuleReader {
 public:
  RuleReader(Context& context, const Callee& kernel, const Bindings& bindings, Location call)
      : context_(context),
        kernel_(kernel),
        given_(bindings),
        call_(call),
        rule_{kernel.syntax->rule.get(), signature_of(*kernel.syntax->rule), kernel.position + 1,
              kernel.library} {}

  RuledCall run() {
    for (const Parameter& parameter : kernel_.program.parameters) {
      require_slope(parameter);
    }
    for (const Parameter& parameter : rule_.program.parameters) {
      bind(parameter);
    }
    match_shapes(rule_.program, passed_, rule_.syntax->location, context_.budget, bindings_.sizes);
    inline_body(context_, rule_, bindings_, call_, result_.rule);
    return result_;
  }

 private:
  void require_slope(const Parameter& parameter) const {
    const std::string& name = parameter.buffer.name;
    if (parameter.role == Role::InOut)
      fail_at(parameter.location, "a kernel with a gradient of its own cannot have 'inout'");
    if (parameter.role != Role::Input || !has_slope(parameter.buffer.type)) return;
    const Parameter* slope = rule_.program.parameter("d_" + name);
    if (slope == nullptr || slope->role != Role::Result)
      fail_at(rule_.syntax->location, "this gradient must have the result 'd_{}'", name);
  }

  /// The kernel's parameter or result that one of the rule's is, or is the slope of.
  const Parameter& original_of(const Parameter& parameter) const {
    const std::string& name = parameter.buffer.name;
    const bool is_result = parameter.role == Role::Result;
    const Parameter* same = kernel_.program.parameter(name);
    if (same != nullptr && !is_result) return *same;
    const Parameter* original =
        name.starts_with("d_") ? kernel_.program.parameter(name.substr(2)) : nullptr;
    if (original == nullptr || (original->role == Role::Result) == is_result ||
        !has_slope(original->buffer.type)) {
      fail_at(parameter.location,
              "a gradient takes its kernel's parameters, results and d_RESULT, and gives "
              "d_PARAMETER; '{}' is none of those",
              name);
    }
    return *original;
  }

  void bind(const Parameter& parameter) {
    const Buffer wanted = parameter.declared();
    const Parameter& original = original_of(parameter);
    const Buffer declared = original.declared();
    if (wanted.type != declared.type || wanted.shape.size() != declared.shape.size() ||
        (parameter.role == Role::Size) != (original.role == Role::Size)) {
      fail_at(parameter.location, "'{}' must have the type and the dimensions of '{}' at {}",
              wanted.name, declared.name, place(original.location));
    }
    if (original.role == Role::Size) {
      bindings_.sizes[wanted.name] = given_.sizes.at(wanted.name);
      return;
    }
    const View& value = given_.views.at(declared.name);
    View view = wanted.name == declared.name ? value : slope_of(value, parameter);
    view.writable = parameter.role == Role::Result;
    bindings_.views.emplace(wanted.name, view);
    passed_.push_back({&parameter, view.shape, parameter.location});
  }

  View slope_of(const View& value, const Parameter& parameter) {
    const std::string name = kernel_.program.name + "." + parameter.buffer.name;
    const View slope = declare(context_, {name, value.type, value.shape}, call_, result_.rule);
    auto& links = parameter.role == Role::Result ? result_.slopes : result_.seeds;
    links[value.buffer] = slope.buffer;
    if (is_complex(value.type)) links[value.imaginary] = slope.imaginary;
    return slope;
  }

  Context& context_;
  const Callee& kernel_;
  const Bindings& given_;
  Location call_;
  Callee rule_;
  Bindings bindings_;
  std::vector<Passed> passed_;
  RuledCall result_;
};

}  // namespace

void inline_body(Context& context, const Callee& callee, const Bindings& bindings, Location call,
                 Block& out) {
  const Scope::Hidden hidden(context.scope);
  bind_parameters(context, callee, bindings);
  const KernelSyntax* caller = std::exchange(context.kernel, callee.syntax);
  const std::size_t visible = std::exchange(context.visible, callee.position);
  const Callees* library = std::exchange(context.library, callee.library);
  const bool was_inlining = std::exchange(context.is_inlining, true);
  std::vector<RuledCall>& calls = context.program.ruled_calls;
  const std::size_t earlier_calls = calls.size();
  Block body;
  try {
    read_statements(context, callee.syntax->body, body);
  } catch (const SourceError& error) {
    if (was_inlining) throw;
    fail_at(call, "in this call, at {}: {}", place(error.location), error.what());
  }
  context.kernel = caller;
  context.visible = visible;
  context.library = library;
  context.is_inlining = was_inlining;
  context.program.strict = context.program.strict || callee.program.strict;
  if (callee.library != nullptr && library == nullptr) {
    body = located_at(body, call);
    for (std::size_t each = earlier_calls; each < calls.size(); ++each) {
      calls[each].rule = located_at(calls[each].rule, call);
    }
  }
  append(out, body);
}

RuledCall read_rule(Context& context, const Callee& callee, const Bindings& bindings,
                    Location call) {
  const Scope::Nested nested(context.scope);
  // The kernel's own statements keep the names that they would have without the rule.
  const NamePool labels = context.labels;
  RuledCall ruled = RuleReader(context, callee, bindings, call).run();
  context.labels = labels;
  return ruled;
}

}  // namespace dojo::notation
