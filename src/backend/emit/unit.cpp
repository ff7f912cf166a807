#include "backend/emit/unit.h"

#include <set>

#include "core/ir/traverse.h"

namespace dojo::emit {
namespace {

/// GCC takes about 40 ms for each copy of one.
constexpr std::size_t kMostInlinedFunctions = 32;

/// Equal ones are computed once.
std::size_t count_functions(const Block& block) {
  std::set<Expr> calls;
  for (const Stmt& stmt : block) {
    for_each_expr(stmt, [&](const Expr& part) {
      if (part.as<Apply>() != nullptr && is_transcendental(part.as<Apply>()->op))
        calls.insert(part);
    });
  }
  return calls.size();
}

}  // namespace

bool is_transcendental(Op op) { return op >= Op::Exp && op <= Op::Cos && op != Op::Sqrt; }

Unit::Unit(const code::Function& function, Helpers& helpers, const Target& target, std::string name,
           const std::vector<std::string>& more_suffixes)
    : function(function),
      target(target),
      name(std::move(name)),
      errors(this->name, identifiers),
      helpers(helpers),
      regions(function.workspace.size()),
      calls_functions(count_functions(function.program.body) > kMostInlinedFunctions) {
  for (const char* suffix : {"", "_workspace_bytes", "_with_workspace", "_error_string", "_packed",
                             "_packed_workspace_bytes"}) {
    identifiers.reserve(this->name + suffix);
  }
  for (const std::string& suffix : more_suffixes) {
    identifiers.reserve(this->name + suffix);
  }
  if (target.is_gpu()) errors.device_failed();
  helpers.type(Type::I64);
  for (const Parameter& parameter : arguments_of(function.program)) {
    const Buffer& buffer = parameter.buffer;
    Binding binding{.identifier = identifiers.of(buffer.name)};
    if (parameter.passes_by_value()) {
      binding.type = helpers.type(compute_type(buffer.type));
    } else {
      binding.type = helpers.type(buffer.type);
      binding.kind =
          parameter.role == Role::Input ? Binding::Kind::ReadOnlyArray : Binding::Kind::Array;
    }
    if (parameter.role == Role::Size) binding.values.low = 0;
    scope.declare(buffer.name, binding);
    parameters.push_back(binding);
  }
}

std::vector<Parameter> arguments_of(const Program& program) {
  std::vector<Parameter> arguments = program.parameters;
  for (const std::string& size : program.sizes) {
    arguments.push_back({.buffer = {.name = size, .type = Type::I64}, .role = Role::Size});
  }
  return arguments;
}

}  // namespace dojo::emit
