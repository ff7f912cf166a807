#include "frontend/notation/signature.h"

#include <ranges>

#include "frontend/notation/expressions.h"
#include "frontend/notation/source.h"
#include "frontend/notation/statements.h"

namespace dojo::notation {
namespace {

Nodes dimensions_of(const KernelSyntax& kernel) {
  Nodes dimensions;
  for (const ParameterSyntax& parameter : kernel.parameters) {
    dimensions.insert(dimensions.end(), parameter.typed.shape.begin(), parameter.typed.shape.end());
  }
  return dimensions;
}

/// The `size` lines at the top of the kernel that its shapes need, directly or not, in order.
std::vector<const SizeDefinition*> definitions_for_shapes(const KernelSyntax& kernel) {
  Names needed;
  for (const NodePtr& name : free_names(dimensions_of(kernel))) {
    needed.insert(name->name);
  }
  std::vector<const SizeDefinition*> definitions;
  for (const auto& line : kernel.body | std::views::reverse) {
    const auto* definition = std::get_if<SizeDefinition>(&line.value);
    if (definition == nullptr || !needed.contains(definition->name)) continue;
    definitions.push_back(definition);
    for (const NodePtr& name : free_names({definition->value})) {
      needed.insert(name->name);
    }
  }
  return {definitions.rbegin(), definitions.rend()};
}

void bind_size(Context& context, const std::string& name, Location location) {
  Index value = Index::variable(name);
  if (const auto fixed = context.fixed.find(name);
      fixed != context.fixed.end() && fixed->second >= 0) {
    context.program.requirements.push_back(
        operate(Op::Equal, {index_value(value), index_value(fixed->second)}));
    value = fixed->second;
  }
  context.scope.bind(name, {location, SizeName{value}});
  context.scope.claim_unique(name);
}

void open_size(Context& context, const Node& name) {
  if (!is_bare_name(name)) fail_at(name.location, "a size has no subscripts");
  bind_size(context, name.name, name.location);
  context.program.sizes.push_back(name.name);
}

/// Binds the size parameters and the open sizes.
void read_sizes(Context& context, const std::vector<const SizeDefinition*>& definitions) {
  const KernelSyntax& kernel = *context.kernel;
  for (const auto& [typed, role, is_constant] : kernel.parameters) {
    if (role == Role::Size) bind_size(context, typed.name, typed.location);
  }
  for (const NodePtr& name : kernel.sizes) {
    open_size(context, *name);
  }
  Names defined;
  for (const SizeDefinition* definition : definitions) {
    defined.insert(definition->name);
  }
  for (const NodePtr& name : free_names(dimensions_of(kernel))) {
    const bool is_known = defined.contains(name->name) || context.scope.find(name->name) != nullptr;
    if (!is_known) open_size(context, *name);
  }
}

void read_parameter(Context& context, const ParameterSyntax& syntax) {
  const Typed& typed = syntax.typed;
  Buffer buffer{typed.name, part_type(typed.type), read_shape(context, typed.shape)};
  for (std::size_t i = 0; i < buffer.shape.size(); ++i) {
    if (buffer.shape[i].as_constant().value_or(0) >= 0) continue;
    fail_at(typed.shape[i]->location, "a dimension cannot be negative");
  }
  if (is_complex(typed.type)) buffer.shape.emplace_back(2);
  context.program.parameters.push_back(
      {buffer, syntax.role, typed.location, syntax.is_constant, is_complex(typed.type)});
}

void bind_array(Context& context, const Parameter& parameter) {
  const Buffer buffer = parameter.declared();
  if (const Symbol* size = context.scope.find(buffer.name); size && size->as<SizeName>()) {
    fail_at(parameter.location, "'{0}' is used as a size at {1}; if it is one, write '{0}: size'",
            buffer.name, place(size->location));
  }
  const View view{buffer.name, buffer.type, buffer.shape, {}, parameter.role != Role::Input};
  context.scope.bind(buffer.name, {parameter.location, view});
  context.scope.claim_unique(buffer.name);
}

}  // namespace

void read_signature(Context& context) {
  const std::vector<const SizeDefinition*> definitions = definitions_for_shapes(*context.kernel);
  read_sizes(context, definitions);
  {
    // The body defines these again when it reaches them.
    const Scope::Nested nested(context.scope);
    for (const SizeDefinition* definition : definitions) {
      define_size(context, *definition);
    }
    for (const ParameterSyntax& parameter : context.kernel->parameters) {
      read_parameter(context, parameter);
    }
  }
  for (const Parameter& parameter : context.program.parameters) {
    if (parameter.role != Role::Size) bind_array(context, parameter);
  }
}

Program signature_of(const KernelSyntax& kernel) {
  const Callees none;
  Budget budget;
  Context context{none, budget, &kernel, Program{.name = kernel.name, .strict = kernel.strict}};
  read_signature(context);
  return context.program;
}

}  // namespace dojo::notation
