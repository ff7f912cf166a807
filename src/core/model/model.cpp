#include "core/model/model.h"

#include <algorithm>
#include <span>

#include "core/ir/match.h"
#include "core/ir/traverse.h"

namespace dojo {
namespace {

void substitute_sizes(KernelCall& call, const Substitution& values) {
  for (auto& [name, size] : call.sizes) {
    size = substitute(size, values);
  }
  for (CallArgument& argument : call.arguments) {
    if (const auto* number = std::get_if<Expr>(&argument)) argument = substitute(*number, values);
  }
}

}  // namespace

const Program& ModelDefinition::kernel(const std::string& kernel_name) const {
  const auto found = std::ranges::find(kernels, kernel_name, &Program::name);
  if (found == kernels.end()) internal_error("the model has no kernel " + kernel_name);
  return *found;
}

std::vector<Parameter> argument_parameters(const Program& kernel) {
  std::vector<Parameter> parameters = kernel.parameters;
  std::erase_if(parameters, [](const Parameter& each) {
    return each.role == Role::Size || each.role == Role::Result;
  });
  return parameters;
}

std::vector<Parameter> result_parameters(const Program& kernel) {
  std::vector<Parameter> parameters = kernel.parameters;
  std::erase_if(parameters, [](const Parameter& each) { return each.role != Role::Result; });
  return parameters;
}

Buffer sized(Buffer buffer, const Substitution& sizes) {
  for (Index& extent : buffer.shape) {
    extent = substitute(extent, sizes);
  }
  return buffer;
}

std::vector<std::string> sizes_of(const ModelDefinition& model) {
  std::vector<std::string> sizes;
  for (const ModelEntry& entry : model.entries) {
    for (const std::string& size : entry.interface.all_sizes()) {
      if (std::ranges::count(sizes, size) == 0) sizes.push_back(size);
    }
  }
  return sizes;
}

ModelDefinition fix_sizes(ModelDefinition model, const Sizes& values) {
  const std::vector<Parameter>& common = model.entries.front().interface.parameters;
  model.shared -=
      std::ranges::count_if(std::span(common).first(model.shared), [&](const Parameter& each) {
        return each.role == Role::Size && values.contains(each.buffer.name);
      });
  for (ModelEntry& entry : model.entries) {
    Sizes own;
    for (const std::string& size : entry.interface.all_sizes()) {
      if (values.contains(size)) own[size] = values.at(size);
    }
    entry.interface = fix_sizes(entry.interface, own);
    const Substitution fixed(own.begin(), own.end());
    for (ModelStmt& stmt : entry.body) {
      std::visit(
          Overloaded{[&](KernelCall& call) { substitute_sizes(call, fixed); },
                     [&](Reshape& reshape) { reshape.result = sized(reshape.result, fixed); },
                     [](Table&) {}},
          stmt.value);
    }
  }
  return model;
}

}  // namespace dojo
