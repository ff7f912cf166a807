#include "backend/emit/variants.h"

#include <algorithm>

#include "backend/emit/emit.h"
#include "backend/emit/exports.h"
#include "backend/emit/header.h"
#include "backend/emit/kernels.h"
#include "backend/emit/prelude.h"
#include "backend/emit/processor.h"
#include "backend/emit/text.h"
#include "emit_c.h"

namespace dojo {
namespace emit {
namespace {

std::string print_choice(const std::vector<Section>& sections, const Unit& front) {
  std::string tests;
  std::vector<std::string> names;
  for (const Section& section : sections) {
    names.push_back(string_literal(name_with_extensions(*section.target)));
    const Target& target = *section.target;
    const bool is_last = &section == &sections.back();
    tests += fmt::format("  if ({}) return {};\n",
                         feature_test(is_last ? least_to_run(target) : target), names.size());
  }
  return filled(c_text::choice, {{"name", front.name},
                                 {"tests", tests},
                                 {"last", std::to_string(sections.size())},
                                 {"names", joined(names)}});
}

/// The library's own code for each of the section's.
std::string print_code_table(const Section& section, Unit& front) {
  std::vector<std::string> codes;
  for (const ErrorCodes::Code& code : section.codes) {
    codes.push_back(front.errors.code(code.constant.substr(section.name.size() + 1), code.message));
  }
  Writer out;
  out.line("static const int {}_codes[] = {{{}}};", section.name, joined(codes));
  return out.text();
}

std::string print_forwarder(const std::vector<Section>& sections, const std::string& name,
                            const Forwarded& function, Unit& front) {
  Writer out;
  out.blank();
  out.open("static {} {}({})", function.returns_code ? "int" : "size_t", name, function.parameters);
  out.open("switch ({}_chosen())", front.name);
  int number = 0;
  for (const Section& section : sections) {
    const std::string call =
        fmt::format("{}{}({})", section.name, function.suffix, function.arguments);
    out.line("case {}: return {};", ++number,
             function.returns_code ? fmt::format("{}_codes[{}]", section.name, call) : call);
  }
  out.line("default: return {};", function.returns_code ? front.errors.wrong_processor() : "0");
  out.close();
  out.close();
  return out.text();
}

Section kernel_section(const code::Function& function, const Target& target,
                       const std::string& name, Unit& front) {
  const code::Function none;
  Helpers helpers(target);
  Unit file(none, helpers, target, variant_name(name, target));
  const InnerKernel kernel = print_inner_kernel(function, file.name, file);
  Section section = make_section(file, kernel.text());
  section.codes = kernel.codes;
  front.uses_threads = front.uses_threads || file.uses_threads;
  return section;
}

std::string print_kernel_front(Unit& unit) {
  const Prototypes prototypes = prototypes_of(unit);
  const std::string arrays = array_literal("void *", argument_addresses(unit));
  const std::string sizes = array_literal("int64_t", size_names(unit));
  const std::string call = fmt::format("{}_chosen_packed({}, {}", unit.name, arrays, sizes);
  const std::string bytes = fmt::format("{}_chosen_packed_workspace_bytes({})", unit.name, sizes);
  const std::string& workspace = unit.identifiers.own("workspace");
  Writer out;
  out.open("{}", prototypes.plain);
  out.line("return {}, NULL);", call);
  out.close();
  out.blank();
  out.open("{}", prototypes.workspace_bytes);
  out.line("return {};", bytes);
  out.close();
  out.blank();
  out.open("{}", prototypes.with_workspace);
  out.line("if (!{} && {} > 0) return {};", workspace, bytes, unit.errors.no_workspace());
  out.line("return {}, {});", call, workspace);
  out.close();
  out.blank();
  out.paste(print_error_string(prototypes.error_string, unit));
  return out.text() + print_packed_exports(unit, {unit.name});
}

}  // namespace

Target combined_target(const std::vector<Target>& targets) {
  Target combined = targets.back();
  for (std::size_t number = targets.size() - 1; number-- > 0;) {
    combined.name += "," + targets[number].name;
    combined.extensions.insert(targets[number].extensions.begin(),
                               targets[number].extensions.end());
  }
  return combined;
}

Section make_section(const Unit& unit, const std::string& functions) {
  std::string renames;
  std::string releases;
  const std::string suffix = "_" + unit.name;
  for (const std::string& name : unit.helpers.names_of_this_target()) {
    renames += fmt::format("#define {0} {0}{1}\n", name, suffix);
    releases += fmt::format("#undef {}\n", name);
  }
  const std::string text =
      fmt::format("/* ---- For {} ---- */\n{}{}\n{}{}{}{}\n", name_with_extensions(unit.target),
                  print_section_start(unit.target), renames, unit.helpers.text(), functions,
                  releases, print_section_end(unit.target));
  return {&unit.target, unit.name, unit.errors.all(), text};
}

std::string print_dispatch(const std::vector<Section>& sections, const std::string& infix,
                           const std::vector<Forwarded>& forwarded, Unit& front) {
  std::string text = print_kernel_linkage();
  for (const Section& section : sections) {
    text += section.text;
  }
  text += print_choice(sections, front);
  for (const Section& section : sections) {
    text += print_code_table(section, front);
  }
  for (const Forwarded& function : forwarded) {
    text += print_forwarder(sections, front.name + infix + function.suffix, function, front);
  }
  return text + '\n';
}

std::string declare_target_function(const std::string& name) {
  return fmt::format(
      "/* The target whose code runs on this processor, or \"none\". */\n"
      "const char *{}_target(void);\n\n",
      name);
}

}  // namespace emit

std::string variant_name(const std::string& library, const Target& target) {
  const bool is_baseline = target.instructions == InstructionSet{Architecture::X86};
  std::string name = library + "_" + (is_baseline ? "sse2" : name_with_extensions(target));
  std::ranges::replace(name, '+', '_');
  return name;
}

CSource emit_c(const std::vector<code::Function>& functions, const std::vector<Target>& targets,
               const std::string& name) {
  if (targets.size() == 1) return emit_c(functions.front(), targets.front(), name);
  emit::check_library_name(name);
  const Target combined = emit::combined_target(targets);
  emit::Helpers helpers(combined);
  emit::Unit front(functions.front(), helpers, combined, name,
                   {"_target", "_chosen_packed", "_chosen_packed_workspace_bytes"});
  std::vector<emit::Section> sections;
  for (std::size_t number = 0; number < targets.size(); ++number) {
    sections.push_back(emit::kernel_section(functions[number], targets[number], name, front));
  }
  const std::vector<emit::Forwarded> forwarded{
      {"_packed", "void *const *arguments, const int64_t *sizes, void *workspace",
       "arguments, sizes, workspace"},
      {"_packed_workspace_bytes", "const int64_t *sizes", "sizes", /*returns_code=*/false}};
  std::string text = emit::print_dispatch(sections, "_chosen", forwarded, front);
  text += emit::print_kernel_front(front);
  return {
      emit::print_header(front, emit::declare_kernel(front) + emit::declare_target_function(name)),
      emit::print_prelude_of_sections(front) + text};
}

}  // namespace dojo
