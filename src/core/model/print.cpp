#include "core/ir/print.h"

#include <algorithm>

#include "core/ir/match.h"
#include "core/ir/print_expr.h"
#include "core/model/model.h"

namespace dojo {
namespace {

std::string declaration_text(const Buffer& buffer) {
  return fmt::format("{}: {}{}", buffer.name, type_name(buffer.type),
                     ExprPrinter().brackets(buffer.shape));
}

/// It stands where a value of its type is expected.
std::string number_text(const Expr& value) {
  const Wording wording = ExprPrinter().expr(value);
  return wording.loose.value_or(wording.exact).text;
}

std::string call_text(const KernelCall& call, const Program& kernel) {
  return fmt::format(
      "{}{}{}({}){}", comma_separated(call.results), call.results.empty() ? "" : " = ", call.kernel,
      comma_separated(argument_texts(call, kernel)), call.label.empty() ? "" : " as " + call.label);
}

std::string statement_text(const ModelStmt& stmt, const ModelDefinition& model) {
  return match(
      stmt.value,
      [&](const KernelCall& call) { return call_text(call, model.kernel(call.kernel)); },
      [](const Reshape& reshape) {
        return fmt::format("{} = reshape({})", declaration_text(reshape.result), reshape.source);
      },
      [](const Table& table) {
        return fmt::format("{} = values({})", declaration_text(table.result),
                           comma_separated(value_texts(table)));
      });
}

std::string entry_text(const ModelEntry& entry, const ModelDefinition& model,
                       std::string_view keyword, std::size_t depth) {
  std::string text = heading_text(entry.interface, keyword, model.shared, depth);
  const std::string margin(4 * (depth + 1), ' ');
  for (const ModelStmt& stmt : entry.body) {
    text += margin + statement_text(stmt, model) + '\n';
  }
  if (entry.body.empty()) text += margin + "pass\n";
  for (const GraphMove& played : entry.moves) {
    text += fmt::format("{}play {}\n", margin, to_text(played.move));
  }
  return text;
}

}  // namespace

std::vector<std::string> argument_texts(const KernelCall& call, const Program& kernel) {
  std::vector<std::string> arguments;
  auto argument = call.arguments.begin();
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.role == Role::Size) {
      arguments.push_back(to_text(call.sizes.at(parameter.buffer.name)));
    } else if (parameter.role != Role::Result) {
      arguments.push_back(match(
          *argument++, [](const std::string& tensor) { return tensor; },
          [](const Expr& number) { return number_text(number); }));
    }
  }
  return arguments;
}

std::vector<std::string> value_texts(const Table& table) {
  std::vector<std::string> values(table.values.size());
  std::ranges::transform(table.values, values.begin(), number_text);
  return values;
}

std::string to_text(const ModelDefinition& model) {
  std::string text;
  for (const Program& kernel : model.kernels) {
    text += to_text(kernel) + '\n';
  }
  const ModelEntry& first = model.entries.front();
  if (model.entries.size() == 1 && model.shared == 0 && first.interface.name == model.name) {
    return text + entry_text(first, model, "model", 0);
  }
  Program common{.name = model.name, .parameters = first.interface.parameters};
  common.parameters.resize(model.shared);
  text += heading_text(common, "model");
  for (const ModelEntry& entry : model.entries) {
    if (&entry != &first) text += '\n';
    text += entry_text(entry, model, "entry", 1);
  }
  return text;
}

}  // namespace dojo
