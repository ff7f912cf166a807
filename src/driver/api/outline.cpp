#include "driver/api/outline.h"

#include "core/ir/match.h"
#include "core/ir/print.h"
#include "core/ir/spelling.h"

namespace dojo {
namespace {

Outline::Value outlined(const Buffer& buffer) {
  Outline::Value value{.name = buffer.name, .type = buffer.type};
  for (const Index& extent : buffer.shape) {
    value.shape.push_back(to_text(extent));
  }
  return value;
}

Outline::Role outlined_role(const Parameter& parameter) {
  switch (parameter.role) {
    case Role::Size: return Outline::Role::Size;
    case Role::Input: return parameter.is_constant ? Outline::Role::Weight : Outline::Role::Input;
    case Role::InOut: return Outline::Role::State;
    case Role::Result: return Outline::Role::Result;
  }
  internal_error("unknown role");
}

Outline::Line outlined(const KernelCall& call, const Program& kernel) {
  Outline::Line line{call.kernel, argument_texts(call, kernel), {}, call.label};
  for (const Parameter& result : result_parameters(kernel)) {
    Buffer buffer = sized(result.buffer, call.sizes);
    buffer.name = call.results[line.results.size()];
    line.results.push_back(outlined(buffer));
  }
  return line;
}

std::string typed_name(const Outline::Value& value) {
  return fmt::format("{}: {}{}", value.name, type_name(value.type),
                     value.shape.empty() ? "" : "[" + comma_separated(value.shape) + "]");
}

std::string parameter_text(const Outline::Parameter& parameter) {
  if (parameter.role == Outline::Role::Size) return parameter.value.name + ": size";
  if (parameter.role == Outline::Role::Weight) return "const " + typed_name(parameter.value);
  return (parameter.role == Outline::Role::State ? "inout " : "") + typed_name(parameter.value);
}

std::string line_text(const Outline::Line& line) {
  const bool declares = line.kernel == "reshape" || line.kernel == "values";
  std::vector<std::string> targets;
  targets.reserve(line.results.size());
  for (const Outline::Value& result : line.results) {
    targets.push_back(declares ? typed_name(result) : result.name);
  }
  return fmt::format("{}{}{}({}){}", comma_separated(targets), targets.empty() ? "" : " = ",
                     line.kernel, comma_separated(line.arguments),
                     line.label.empty() ? "" : " as " + line.label);
}

}  // namespace

Outline outline_of(const ModelDefinition& model, const ModelEntry& entry) {
  Outline outline{.name = model.name};
  for (const Program& kernel : model.kernels) {
    outline.kernels += to_text(kernel) + '\n';
  }
  for (const Parameter& parameter : entry.interface.parameters) {
    outline.parameters.push_back({outlined(parameter.buffer), outlined_role(parameter)});
  }
  for (const Expr& requirement : entry.interface.requirements) {
    outline.conditions.push_back("require " + to_text(requirement));
  }
  if (entry.interface.strict) outline.conditions.emplace_back("strict");
  for (const ModelStmt& stmt : entry.body) {
    outline.lines.push_back(match(
        stmt.value,
        [&](const KernelCall& call) { return outlined(call, model.kernel(call.kernel)); },
        [](const Reshape& reshape) {
          return Outline::Line{"reshape", {reshape.source}, {outlined(reshape.result)}};
        },
        [](const Table& table) {
          return Outline::Line{"values", value_texts(table), {outlined(table.result)}};
        }));
  }
  return outline;
}

std::string Outline::text() const {
  std::vector<std::string> taken;
  std::vector<std::string> results;
  for (const Outline::Parameter& parameter : parameters) {
    (parameter.role == Role::Result ? results : taken).push_back(parameter_text(parameter));
  }
  std::string text = fmt::format("{}\nmodel {}({}) -> ({}):\n    pass\n", kernels, name,
                                 comma_separated(taken), comma_separated(results));
  for (const std::string& condition : conditions) {
    text += fmt::format("    {}\n", condition);
  }
  for (const Line& line : lines) {
    text += fmt::format("    {}\n", line_text(line));
  }
  return text;
}

}  // namespace dojo
