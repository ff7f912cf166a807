#include "core/model/names.h"

#include <algorithm>
#include <cctype>

#include "core/ir/traverse.h"
#include "core/model/model.h"
#include "support/text.h"

namespace dojo {

std::string as_identifier(const std::string& name) {
  std::string result = name;
  std::ranges::replace_if(
      result, [](char letter) { return !is_identifier_character(letter); }, '_');
  const Names reserved{"and", "or", "not",  "if",    "elif", "else",
                       "for", "in", "True", "False", "inf",  "nan"};
  const bool starts_well =
      !result.empty() && std::isalpha(static_cast<unsigned char>(result.front())) != 0;
  return starts_well && !reserved.contains(result) ? result : "v" + result;
}

Program renamed_interface(Program interface, const std::map<std::string, std::string>& names) {
  Substitution sizes;
  for (const std::string& size : interface.all_sizes()) {
    sizes[size] = Index::variable(names.at(size));
  }
  for (std::string& size : interface.sizes) {
    size = names.at(size);
  }
  for (Parameter& parameter : interface.parameters) {
    parameter.buffer = sized(parameter.buffer, sizes);
    parameter.buffer.name = names.at(parameter.buffer.name);
  }
  for (Expr& requirement : interface.requirements) {
    requirement = substitute(requirement, sizes);
  }
  return interface;
}

}  // namespace dojo
