#include "backend/emit/model_parts.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "backend/emit/exports.h"
#include "backend/emit/indices.h"
#include "backend/emit/plan.h"

namespace dojo::emit {
namespace {

std::string no_such_result(ErrorCodes& errors) {
  return errors.code("ERROR_NO_SUCH_RESULT", "the model has no result of that number");
}

}  // namespace

code::Function interface_with_slots(const LoweredModel& model) {
  code::Function function = model.interface;
  for (const Index& bytes : model.slots) {
    function.workspace.push_back({Type::U8, {bytes}});
  }
  return function;
}

void add_model_errors(ErrorCodes& errors) {
  add_loading_errors(errors);
  no_such_result(errors);
}

std::vector<std::string> packed_sizes(const std::vector<std::string>& names, const Unit& unit,
                                      const std::string& sizes) {
  const std::vector<std::string> all = unit.function.program.all_sizes();
  std::vector<std::string> elements;
  elements.reserve(names.size());
  for (const std::string& name : names) {
    elements.push_back(fmt::format("{}[{}]", sizes, std::ranges::find(all, name) - all.begin()));
  }
  return elements;
}

std::string test_of(const Step& step, const Unit& unit, const std::string& sizes) {
  if (!step.condition) return "";
  return fmt::format("if ({} {} 1) ", packed_sizes({step.condition->size}, unit, sizes).front(),
                     step.condition->is_one ? "==" : "!=");
}

std::vector<Step> distinct_steps(const LoweredModel& model, const Unit& unit) {
  std::set<std::tuple<std::size_t, std::vector<std::string>, std::string>> seen;
  std::vector<Step> steps;
  for (const Step& step : model.steps) {
    if (seen.emplace(step.kernel, step.sizes, test_of(step, unit)).second) steps.push_back(step);
  }
  return steps;
}

std::string size_error_of(const Step& step, const LoweredModel& model, Unit& unit) {
  if (step.sizes.empty() || requirement_texts(model.kernels[step.kernel].program).empty()) {
    return unit.errors.too_large();
  }
  return unit.errors.code("ERROR_LAYER_SIZES", "the sizes do not suit the layer " + step.layer);
}

std::string subscript_error_of(const Step& step, Unit& unit) {
  return unit.errors.code("ERROR_SUBSCRIPT",
                          "an index is out of bounds in the layer " + step.layer);
}

std::string result_shape_prototype(Unit& unit) {
  std::vector<std::string> parameters = size_names(unit, "int64_t ");
  parameters.insert(parameters.begin(), "int " + unit.identifiers.own("result"));
  return fmt::format("int {}_result_shape({}, int64_t *{})", unit.name, joined(parameters),
                     unit.identifiers.own("shape"));
}

void print_result_shapes(Writer& out, Unit& unit) {
  int number = 0;
  for (const Parameter& parameter : unit.function.program.parameters) {
    if (parameter.role != Role::Result) continue;
    out.open("if ({} == {})", unit.identifiers.own("result"), number++);
    for (std::size_t dimension = 0; dimension < parameter.buffer.shape.size(); ++dimension) {
      out.line("{}[{}] = {};", unit.identifiers.own("shape"), dimension,
               print_index(parameter.buffer.shape[dimension], unit).text);
    }
    out.line("return {};", unit.errors.ok());
    out.close();
  }
  out.line("return {};", no_such_result(unit.errors));
  out.close();
  out.blank();
}

}  // namespace dojo::emit
