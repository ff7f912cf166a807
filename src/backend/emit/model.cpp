#include "backend/emit/model.h"

#include <algorithm>

#include "backend/emit/exports.h"
#include "backend/emit/gpu/library.h"
#include "backend/emit/header.h"
#include "backend/emit/kernels.h"
#include "backend/emit/model_parts.h"
#include "backend/emit/model_steps.h"
#include "backend/emit/prelude.h"
#include "backend/emit/processor.h"
#include "backend/emit/text.h"
#include "backend/emit/variants.h"

namespace dojo {
namespace emit {
namespace {

constexpr std::string_view kModelDeclarations =
    R"(/* The weights, which any number of threads may share. */
typedef struct {name}_model {name}_model;

/* {loading} */
int {name}_load(const char *weights_path, {name}_model **model);

/* Releases the weights once no call is using them. A null model is ignored. */
void {name}_free({name}_model *model);

/* Arrays are dense and row-major, and need only their elements' alignment. One that is written
 * may not overlap another argument. Calls are re-entrant.
{arguments} */
{run}
/* The bytes of workspace that a call needs, or 0 if the sizes are not valid. */
{workspace_bytes}
/* The same as {name}_run(), but it never allocates. The workspace needs no alignment and no initial
 * content, and serves one call at a time. */
{with_workspace}
/* Writes the dimensions of one of the results above, which are counted from 0. */
{result_shape}
/* What a code means, as a static string. */
{error_string}
)";

constexpr std::string_view kPackedModel = R"(#ifdef DOJO_PACKED_CALL
int {name}_packed(void *const *arguments, const int64_t *sizes, void *workspace) {{
  return {name}_steps(arguments, sizes, workspace, !workspace, 0, {steps});
}}

/* Runs some of the steps: the first and the end follow the sizes. */
int {name}_part_packed(void *const *arguments, const int64_t *sizes, void *workspace) {{
  return {name}_steps(arguments, sizes, workspace, false, (int)sizes[{sizes}], (int)sizes[{sizes} + 1]);
}}
size_t {name}_part_packed_workspace_bytes(const int64_t *sizes) {{ return {name}_bytes(sizes); }}
const char *{name}_part_error_string(int code) {{ return {name}_error_string(code); }}

size_t {name}_packed_workspace_bytes(const int64_t *sizes) {{ return {name}_bytes(sizes); }}
#endif

)";

/// What a model's file, or one target's section of it, is printed with.
struct ModelUnit {
  ModelUnit(const LoweredModel& model, const Target& target, const std::string& name)
      : interface(interface_with_slots(model)),
        helpers(target),
        unit(interface, helpers, target, name,
             {"_model", "_load", "_free", "_run", "_run_with_workspace", "_result_shape",
              "_shape_of", "_plan", "_measure", "_accepts", "_bytes", "_step", "_steps", "_target",
              "_chosen", "_part_packed", "_part_packed_workspace_bytes", "_part_error_string"}) {}

  code::Function interface;
  Helpers helpers;
  Unit unit;
};

/// Prints the loader and the exports, which do not depend on the target.
class ModelPrinter {
 public:
  ModelPrinter(const LoweredModel& model, const Target& target, const std::string& name)
      : model_(model), name_(name), file_(model, target, name), unit_(file_.unit) {
    add_model_errors(unit_.errors);
    loader_ = print_loader(model.weights, model.embeds, unit_);
  }

  CSource print() {
    out_.paste(print_kernel_linkage() + print_model_steps(model_, unit_) + loader_);
    const std::string declarations = print_public_functions();
    return {print_header(unit_, declarations),
            print_prelude(unit_, print_loader_includes(model_.embeds)) + file_.helpers.text() +
                out_.text() + print_postlude(unit_)};
  }

  CSource print(const std::vector<LoweredModel>& models, const std::vector<Target>& targets) {
    std::vector<Section> sections;
    for (const Target& target : targets) {
      sections.push_back(section_for(models[sections.size()], target));
    }
    const std::vector<Forwarded> forwarded{
        {"_accepts", "const int64_t *sizes", "sizes"},
        {"_bytes", "const int64_t *sizes", "sizes", /*returns_code=*/false},
        {"_steps",
         "void *const *arguments, const int64_t *sizes, void *workspace, bool allocates, "
         "int first, int end",
         "arguments, sizes, workspace, allocates, first, end"}};
    const std::string dispatch = print_dispatch(sections, "", forwarded, unit_);
    out_.paste(loader_);
    const std::string declarations = print_public_functions() + declare_target_function(name_);
    return {print_header(unit_, declarations),
            print_prelude_of_sections(unit_, print_loader_includes(model_.embeds)) + dispatch +
                file_.helpers.text() + out_.text()};
  }

 private:
  Section section_for(const LoweredModel& model, const Target& target) {
    ModelUnit part(model, target, variant_name(name_, target));
    const std::string steps = print_model_steps(model, part.unit);
    unit_.uses_threads = unit_.uses_threads || part.unit.uses_threads;
    return make_section(part.unit,
                        fmt::format("enum {{\n{}}};\n\n{}", list_codes(part.unit.errors), steps));
  }

  /// Returns their declarations.
  std::string print_public_functions() {
    using fmt::arg;
    out_.paste(fmt::format(fmt::runtime(kPackedModel), arg("name", name_),
                           arg("steps", model_.steps.size()),
                           arg("sizes", file_.interface.program.all_sizes().size())));
    const std::string model = fmt::format("const {}_model *{}", name_, own("model"));
    std::vector<std::string> parameters = public_parameters(unit_);
    parameters.insert(parameters.begin(), model);
    const std::string run = fmt::format("int {}_run({})", name_, joined(parameters));
    const std::string with_workspace = fmt::format("int {}_run_with_workspace({}, void *{})", name_,
                                                   joined(parameters), own("workspace"));
    print_run(run, "NULL, true");
    print_run(with_workspace, own("workspace") + ", false");
    const Prototypes common = prototypes_of(unit_);
    begin_export(common.workspace_bytes, "0");
    out_.line("return {}_bytes({});", name_, named_sizes());
    end_function();
    const std::string result_shape = print_result_shape();
    out_.paste(print_error_string(common.error_string, unit_));

    const char* const loading =
        model_.embeds
            ? "The weights are part of this library, so the path is ignored and may be null."
            : "Maps the weights file, once it is known to be this build's and whole.";
    return fmt::format(
        fmt::runtime(kModelDeclarations), arg("name", name_), arg("loading", loading),
        arg("arguments", describe_arguments(file_.interface.program)), arg("run", declaration(run)),
        arg("workspace_bytes", declaration(common.workspace_bytes)),
        arg("with_workspace", declaration(with_workspace)),
        arg("result_shape", declaration(result_shape)),
        arg("error_string", declaration(common.error_string)));
  }

  std::string named_sizes() { return array_literal("int64_t", size_names(unit_)); }

  void print_run(const std::string& prototype, const std::string& workspace) {
    std::vector<std::string> addresses = argument_addresses(unit_);
    addresses.push_back(fmt::format("(void *){}->weights", own("model")));
    out_.open("{}", prototype);
    out_.line("return {}_steps({}, {}, {}, 0, {});", name_, array_literal("void *", addresses),
              named_sizes(), workspace, model_.steps.size());
    end_function();
  }

  /// Returns its prototype.
  std::string print_result_shape() {
    std::string prototype = result_shape_prototype(unit_);
    // Its arithmetic calls helpers, which only the target's own functions may inline.
    const std::string inner = name_ + "_shape_of";
    std::vector<std::string> arguments = size_names(unit_);
    arguments.insert(arguments.begin(), own("result"));
    arguments.push_back(own("shape"));
    out_.open("static int {}{}", inner, prototype.substr(prototype.find('(')));
    print_result_shapes(out_, unit_);
    begin_export(prototype, unit_.errors.wrong_processor());
    out_.line("const int {} = {}_accepts({});", own("status"), name_, named_sizes());
    out_.line("return {0} != {1} ? {0} : {2}({3});", own("status"), unit_.errors.ok(), inner,
              joined(arguments));
    end_function();
    return prototype;
  }

  /// A function that takes a model needs no such test, since loading it made one.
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
  const std::string& name_;
  ModelUnit file_;
  Unit& unit_;
  std::string loader_;
  Writer out_;
};

}  // namespace
}  // namespace emit

CSource emit_model_c(const std::vector<LoweredModel>& models, const std::vector<Target>& targets,
                     const std::string& name) {
  emit::check_model_name(name);
  const LoweredModel& first = models.front();
  if (targets.front().is_gpu()) return emit::emit_model_for_gpu(first, targets.front(), name);
  const Target combined = emit::combined_target(targets);
  emit::ModelPrinter printer(first, combined, name);
  return targets.size() == 1 ? printer.print() : printer.print(models, targets);
}

std::string inner_kernel_name(const std::string& library, std::size_t kernel) {
  return fmt::format("{}_k{}", library, kernel);
}

}  // namespace dojo
