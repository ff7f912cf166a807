#include "backend/emit/header.h"

#include <algorithm>

#include "backend/emit/exports.h"
#include "backend/emit/plan.h"
#include "backend/emit/text.h"
#include "core/ir/print.h"
#include "emit_c.h"

namespace dojo::emit {
namespace {

std::string instructions_needed(const Unit& unit) {
  const Target& target = unit.target;
  std::string needs = requirements_of(target.instructions);
  for (const Extension extension : unit.helpers.extensions()) {
    const ExtensionFacts& facts = facts_of(extension);
    needs += fmt::format(", {}{}", facts.title, facts.state == 0 ? "" : " for speed");
  }
  const bool is_list = target.name.find(',') != std::string::npos;
  return needs.empty() ? "" : fmt::format(" ({}{})", is_list ? "at least " : "", needs);
}

/// The code of success keeps its usual name wherever no system header has taken that.
std::string alias_of_success(const ErrorCodes& errors) {
  const std::string& constant = errors.all().front().constant;
  if (!constant.ends_with('_')) return "";
  return fmt::format("#ifndef {0}\nenum {{ {0} = 0 }};\n#endif\n",
                     constant.substr(0, constant.size() - 1));
}

std::string_view role_text(Role role) {
  switch (role) {
    case Role::Input: return "input";
    case Role::InOut: return "updated in place";
    case Role::Result: return "result";
    case Role::Size: return "not negative";
  }
  internal_error("unknown role");
}

std::string type_text(const Parameter& parameter) {
  if (parameter.role == Role::Size) return "size";
  const Buffer declared = parameter.declared();
  std::vector<std::string> extents;
  extents.reserve(declared.shape.size());
  for (const Index& extent : declared.shape) {
    extents.push_back(to_text(extent));
  }
  const std::string element(type_name(declared.type));
  return extents.empty() ? element : fmt::format("{}[{}]", element, joined(extents));
}

}  // namespace

std::string describe_arguments(const Program& program) {
  const std::vector<Parameter> arguments = arguments_of(program);
  std::vector<std::string> declarations;
  std::size_t width = 0;
  for (const Parameter& parameter : arguments) {
    declarations.push_back(comment_text(parameter.buffer.name + ": " + type_text(parameter)));
    width = std::max(width, declarations.back().size());
  }
  std::string text = " *\n";
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    text +=
        fmt::format(" *   {:{}}   {}\n", declarations[at], width, role_text(arguments[at].role));
  }
  const std::vector<std::string> requirements = requirement_texts(program);
  if (!requirements.empty()) text += " *\n * The sizes must meet these requirements:\n *\n";
  for (const std::string& requirement : requirements) {
    text += fmt::format(" *   {}\n", comment_text(requirement));
  }
  return text;
}

std::string list_codes(const ErrorCodes& errors) {
  std::string text;
  int value = 0;
  for (const ErrorCodes::Code& code : errors.all()) {
    const bool is_last = &code == &errors.all().back();
    text += fmt::format("  {} = {}{} /* {} */\n", code.constant, value++, is_last ? "" : ",",
                        comment_text(code.message));
  }
  return text;
}

std::string declaration(const std::string& prototype) {
  Writer out;
  out.line("{};", prototype);
  return out.text();
}

std::string print_header(const Unit& unit, const std::string& declarations) {
  std::string threads = unit.target.is_gpu() ? "" : ", on one thread";
  if (unit.uses_threads) threads = fmt::format(", on at most {} threads", unit.target.threads);
  std::string includes = unit.target.is_gpu() ? "\nstruct CUstream_st;\n" : "";
  if (unit.target.is(Architecture::OpenCl)) includes = c_text::opencl_includes;
  return filled(c_text::header, {{"name", unit.name},
                                 {"target", comment_text(unit.target.name)},
                                 {"needs", instructions_needed(unit)},
                                 {"threads", threads},
                                 {"includes", includes},
                                 {"codes", list_codes(unit.errors)},
                                 {"alias", alias_of_success(unit.errors)},
                                 {"declarations", declarations}});
}

std::string print_header(Unit& unit) { return print_header(unit, declare_kernel(unit)); }

std::string declare_calls(const std::string& name, const Prototypes& prototypes,
                          const Program& interface) {
  return filled(c_text::kernel_declarations,
                {{"name", name},
                 {"arguments", describe_arguments(interface)},
                 {"plain", declaration(prototypes.plain)},
                 {"workspace_bytes", declaration(prototypes.workspace_bytes)},
                 {"with_workspace", declaration(prototypes.with_workspace)},
                 {"error_string", declaration(prototypes.error_string)}});
}

std::string declare_kernel(Unit& unit) {
  return declare_calls(unit.name, prototypes_of(unit), unit.function.program);
}

}  // namespace dojo::emit
