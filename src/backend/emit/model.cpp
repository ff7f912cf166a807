#include "backend/emit/model.h"

#include "backend/emit/exports.h"
#include "backend/emit/gpu/library.h"
#include "backend/emit/header.h"
#include "backend/emit/kernels.h"
#include "backend/emit/model_units.h"
#include "backend/emit/prelude.h"
#include "backend/emit/processor.h"
#include "backend/emit/steps.h"
#include "backend/emit/variants.h"
#include "backend/emit/weights.h"
#include "emit_c.h"

namespace dojo {
namespace emit {
namespace {

std::string print_measure(const InnerKernel& kernel, const Program& program) {
  std::string sizes;
  for (std::size_t size = 0; size < program.all_sizes().size(); ++size) {
    sizes += fmt::format("sizes[{}], ", size);
  }
  Writer out;
  out.open("static int {}_measure(const int64_t *sizes, int64_t *bytes)", kernel.name);
  out.line("i64 offsets[{}] = {{0}};", kernel.regions + 1);
  out.line("const int status = {}({}offsets);", kernel.plan, sizes);
  out.line("bytes[0] = offsets[{}];", kernel.regions);
  out.line("return status;");
  out.close();
  out.blank();
  return out.text();
}

/// As c/parts.c says.
std::string print_separable(const InnerKernel& kernel, std::size_t number) {
  return fmt::format(
      "{}#if DOJO_HAS_KERNEL({})\n{}#else\n"
      "int {}_packed(void *const *arguments, const int64_t *sizes, void *workspace);\n#endif\n\n",
      kernel.planning, number, kernel.work, kernel.name);
}

/// The part of an entry that depends on the target: its kernels, its steps, and c/step_runner.c.
std::string print_work(const code::HostFunction& host, Unit& unit) {
  std::string text;
  std::vector<CalledKernel> kernels;
  for (const code::Function& function : host.kernels) {
    const InnerKernel kernel =
        print_inner_kernel(function, inner_kernel_name(unit.name, kernels.size()), unit);
    text += print_separable(kernel, kernels.size()) + print_measure(kernel, function.program);
    kernels.push_back({kernel.name, kernel.name + "_packed(", kernel.causes_of_failure});
  }
  text += print_steps(host, kernels, unit);
  return text +
         filled(c_text::step_runner, {{"name", unit.name},
                                      {"slots", std::to_string(host.interface.workspace.size())},
                                      {"out_of_memory", unit.errors.out_of_memory()},
                                      {"no_workspace", unit.errors.no_workspace()}});
}

/// The same for several targets, of which the processor picks one.
std::string print_work(const LoweredEntry& entry, const std::vector<Target>& targets, Unit& front) {
  std::vector<Section> sections;
  for (const Target& target : targets) {
    const code::HostFunction& host = entry.variants[sections.size()];
    Helpers helpers(target);
    Unit unit(host.interface, helpers, target, variant_name(entry.name, target), entry_suffixes());
    const std::string work = print_work(host, unit);
    front.uses_threads = front.uses_threads || unit.uses_threads;
    sections.push_back(
        make_section(unit, fmt::format("enum {{\n{}}};\n\n{}", list_codes(unit.errors), work)));
  }
  const std::vector<Forwarded> forwarded{
      {"_accepts", "const int64_t *sizes", "sizes"},
      {"_bytes", "const int64_t *sizes", "sizes", /*returns_code=*/false},
      {"_steps",
       "void *const *arguments, const int64_t *sizes, void *workspace, bool allocates, int first, "
       "int end",
       "arguments, sizes, workspace, allocates, first, end"}};
  return print_dispatch(sections, "", forwarded, front);
}

/// Prints an entry's exports, which do not depend on the target.
class EntryPrinter {
 public:
  EntryPrinter(const LoweredModel& model, const LoweredEntry& entry, const std::string& library,
               Unit& unit)
      : model_(model),
        library_(library),
        unit_(unit),
        steps_(entry.variants.front().calls.size()),
        call_(model.has_handle ? unit.name + "_run" : unit.name) {}

  const std::string& text() const { return out_.text(); }

  /// Returns their declarations.
  std::string print() {
    Prototypes prototypes = prototypes_of(unit_);
    std::vector<std::string> parameters = public_parameters(unit_);
    if (model_.has_handle)
      parameters.insert(parameters.begin(),
                        fmt::format("const {}_model *{}", library_, own("model")));
    prototypes.plain = fmt::format("int {}({})", call_, parameter_list(parameters));
    parameters.push_back("void *" + own("workspace"));
    prototypes.with_workspace = fmt::format("int {}_with_workspace({})", call_, joined(parameters));

    print_run(prototypes.plain, "NULL, true");
    print_run(prototypes.with_workspace, own("workspace") + ", false");
    begin_export(prototypes.workspace_bytes, "0");
    out_.line("return {}_bytes({});", unit_.name, named_sizes());
    end_function();
    const std::string result_shape = print_result_shape();
    out_.paste(print_error_string(prototypes.error_string, unit_));
    print_packed();
    return declare_calls(call_, prototypes, unit_.function.program) +
           filled(c_text::result_shape_declaration, {{"result_shape", declaration(result_shape)}});
  }

 private:
  std::string named_sizes() { return array_literal("int64_t", size_names(unit_)); }

  /// A function that takes a handle needs no test of the processor, since loading it made one.
  void print_run(const std::string& prototype, const std::string& workspace) {
    std::vector<std::string> addresses = argument_addresses(unit_);
    if (model_.has_handle) {
      addresses.push_back(fmt::format("(void *){}->weights", own("model")));
      out_.open("{}", prototype);
    } else {
      addresses.push_back(fmt::format("(void *){}_weights", library_));
      begin_export(prototype, unit_.errors.wrong_processor());
    }
    out_.line("return {}_steps({}, {}, {}, 0, {});", unit_.name, array_literal("void *", addresses),
              named_sizes(), workspace, steps_);
    end_function();
  }

  /// Returns its prototype.
  std::string print_result_shape() {
    std::string prototype = result_shape_prototype(unit_);
    // Its arithmetic calls helpers, which only the target's own functions may inline.
    const std::string inner = unit_.name + "_shape_of";
    std::vector<std::string> arguments = size_names(unit_);
    arguments.insert(arguments.begin(), own("result"));
    arguments.push_back(own("shape"));
    out_.open("static int {}{}", inner, prototype.substr(prototype.find('(')));
    print_result_shapes(out_, unit_);

    begin_export(prototype, unit_.errors.wrong_processor());
    out_.line("const int {} = {}_accepts({});", own("status"), unit_.name, named_sizes());
    out_.line("return {0} != {1} ? {0} : {2}({3});", own("status"), unit_.errors.ok(), inner,
              joined(arguments));
    end_function();
    return prototype;
  }

  void print_packed() {
    const std::string weights =
        model_.embedded ? library_ + "_weights"
                        : fmt::format("{}[{}]", own("arguments"), argument_addresses(unit_).size());
    const std::string handle =
        model_.has_handle ? fmt::format("&(const {}_model){{{}}}", library_, weights) : "";
    out_.paste(print_packed_exports(unit_, {call_, handle}));
    out_.paste(filled(c_text::packed_part,
                      {{"name", unit_.name}, {"sizes", std::to_string(size_names(unit_).size())}}));
  }

  void begin_export(const std::string& prototype, const std::string& refusal) {
    out_.open("DOJO_ANYWHERE {}", prototype);
    out_.line("{}", processor_test(refusal));
  }

  void end_function() {
    out_.close();
    out_.blank();
  }

  std::string own(const std::string& name) { return unit_.identifiers.own(name); }

  const LoweredModel& model_;
  const std::string& library_;
  Unit& unit_;
  std::size_t steps_;
  std::string call_;
  Writer out_;
};

std::string declare_handle(const LoweredModel& model, const std::string& name) {
  if (!model.has_handle) return "";
  const char* const loading =
      model.embedded
          ? "The weights are part of this library, so the path is ignored and may be null."
          : "Maps the weights file, once it is known to be whole and laid out for this library.";
  return filled(c_text::handle_declarations, {{"name", name}, {"loading", loading}});
}

CSource emit_model_for_cpu(const LoweredModel& model, const std::vector<Target>& targets,
                           const std::string& name) {
  const Target combined = combined_target(targets);
  const bool has_sections = targets.size() > 1;
  ModelUnits units(model, combined, name);
  Unit& library = units.library();
  std::string exports = print_weights_mapping(model, library);
  if (model.has_handle) exports += print_loader(model, library);

  std::string work = print_kernel_linkage().append(c_text::parts).append(c_text::step_spellings);
  std::size_t kernels = 0;
  std::string entries;
  for (std::size_t number = 0; number < model.entries.size(); ++number) {
    const LoweredEntry& entry = model.entries[number];
    Unit& unit = units.entry(number);
    work +=
        has_sections ? print_work(entry, targets, unit) : print_work(entry.variants.front(), unit);
    kernels = std::max(kernels, entry.variants.front().kernels.size());
    library.uses_threads = library.uses_threads || unit.uses_threads;
    EntryPrinter printer(model, entry, name, unit);
    const std::string calls = printer.print();
    exports += printer.text();
    entries +=
        units.heading_of(unit) + calls + (has_sections ? declare_target_function(unit.name) : "");
  }
  std::string declarations = declare_handle(model, name);
  units.add_library_errors(exports, declarations);

  const std::string includes = print_loader_includes(model);
  const std::string helpers = units.helpers().text();
  const std::string header = print_header(library, declarations + entries);
  if (has_sections)
    return {header, print_prelude_of_sections(library, includes) + work + helpers + exports};
  const std::string source =
      fmt::format("{}{}{}#ifndef DOJO_PART\n{}#endif\n{}", print_prelude(library, includes),
                  helpers, work, exports, print_postlude(library));
  return {header, source, kernels};
}

}  // namespace
}  // namespace emit

CSource emit_model_c(const LoweredModel& model, const std::vector<Target>& targets,
                     const std::string& name) {
  const auto check_name = model.has_handle ? emit::check_model_name : emit::check_library_name;
  check_name(name);
  for (const LoweredEntry& entry : model.entries) {
    check_name(entry.name);
  }
  if (targets.front().is_gpu()) return emit::emit_model_for_gpu(model, targets.front(), name);
  return emit::emit_model_for_cpu(model, targets, name);
}

std::string inner_kernel_name(const std::string& entry, std::size_t kernel) {
  return fmt::format("{}_k{}", entry, kernel);
}

}  // namespace dojo
