#include "emit/model.h"

#include <algorithm>

#include "emit/exports.h"
#include "emit/gpu/library.h"
#include "emit/header.h"
#include "emit/kernels.h"
#include "emit/model_parts.h"
#include "emit/plan.h"
#include "emit/prelude.h"
#include "emit/processor.h"
#include "emit/text.h"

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

/// The functions that do not depend on the user's names.
constexpr std::string_view kModelRunner =
    R"(static size_t {name}_bytes(const int64_t *sizes) {{
  i64 offsets[{slots} + 2];
  return {name}_measure(sizes, offsets) == {ok} ? (size_t)offsets[{slots} + 1] + DOJO_LINE : 0;
}}

/* `arguments` end with the weights. */
static int {name}_steps(void *const *arguments, const int64_t *sizes, void *workspace,
    bool allocates, int first, int end) {{
  i64 offsets[{slots} + 2];
  int status = {name}_measure(sizes, offsets);
  if (status != {ok}) return status;
  if (allocates) workspace = DOJO_ALLOCATE((size_t)offsets[{slots} + 1] + DOJO_LINE);
  if (!workspace) return allocates ? {out_of_memory} : {no_workspace};
  char *const aligned = (char *)workspace + -(uintptr_t)workspace % DOJO_LINE;
  void *slots[{slots} + 1];
  for (int slot = 0; slot <= {slots}; ++slot) slots[slot] = aligned + offsets[slot];
  for (int step = first; step < end && status == {ok}; ++step) {{
    status = {name}_step(step, arguments, arguments[{arguments}], slots, sizes);
  }}
  if (allocates) DOJO_FREE(workspace);
  return status;
}}

#ifdef DOJO_PACKED_CALL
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

/// A compound literal, which C does not allow to be empty.
std::string array_literal(std::string_view type, const std::vector<std::string>& elements) {
  return elements.empty() ? "NULL" : fmt::format("({}[]){{{}}}", type, joined(elements));
}

class ModelPrinter {
 public:
  ModelPrinter(const LoweredModel& model, const Target& target, const std::string& name)
      : model_(model),
        name_(name),
        interface_(interface_with_slots(model)),
        sizes_(interface_.program.all_sizes()),
        helpers_(target),
        unit_(interface_, helpers_, target, name,
              {"_model", "_load", "_free", "_run", "_run_with_workspace", "_result_shape", "_plan",
               "_measure", "_bytes", "_step", "_steps", "_part_packed",
               "_part_packed_workspace_bytes", "_part_error_string"}) {
    add_model_errors(unit_.errors);
  }

  CSource print() {
    out_.paste(print_kernel_linkage());
    for (const code::Function& kernel : model_.kernels) {
      kernels_.push_back(
          print_inner_kernel(kernel, inner_kernel_name(name_, kernels_.size()), unit_));
      out_.paste(kernels_.back().text);
    }
    out_.paste(print_loader(model_.weights, model_.embeds, unit_));
    out_.paste(print_plan(name_ + "_plan", unit_) + "\n");
    print_measure();
    print_step();
    print_runner();
    const std::string declarations = print_public_functions();
    return {print_header(unit_, declarations),
            print_prelude(unit_, print_loader_includes(model_.embeds)) + helpers_.text() +
                out_.text() + print_postlude(unit_)};
  }

 private:
  /// The kernels' own workspace follows the slots, and is as large as any of them needs.
  void print_measure() {
    const std::size_t slots = model_.slots.size();
    out_.open("static int {}_measure(const int64_t *sizes, i64 *offsets)", name_);
    std::vector<std::string> arguments = packed_sizes(sizes_, unit_);
    arguments.emplace_back("offsets");
    out_.line("const int status = {}_plan({});", name_, joined(arguments));
    out_.line("if (status != {}) return status;", unit_.errors.ok());
    out_.line("i64 scratch = 0;");
    for (const Step& step : distinct_steps(model_, unit_)) {
      print_measure_of(step);
    }
    out_.line("bool overflow = false;");
    out_.line("offsets[{}] = {}(offsets[{}], scratch, 1, &overflow);", slots + 1,
              helpers_.function("region_end", {Type::I64}), slots);
    out_.line("return overflow ? {} : {};", unit_.errors.too_large(), unit_.errors.ok());
    end_function();
  }

  void print_measure_of(const Step& step) {
    const InnerKernel& kernel = kernels_[step.kernel];
    const std::string code = size_error_of(step, model_, unit_);
    std::vector<std::string> arguments = packed_sizes(step.sizes, unit_);
    arguments.emplace_back("parts");
    out_.line("{}{{", test_of(step, unit_));
    out_.line("i64 parts[{}];", kernel.regions + 1);
    out_.line("if ({}({}) != 0) return {};", kernel.plan, joined(arguments), code);
    out_.line("scratch = {}(scratch, parts[{}]);", helpers_.function("max", {Type::I64}),
              kernel.regions);
    out_.close();
  }

  std::string address_of(const Place& place) const {
    switch (place.kind) {
      case Place::Kind::Argument: return fmt::format("arguments[{}]", place.number);
      case Place::Kind::Constant:
        return fmt::format("weights + {}", model_.weights.offsets[place.number]);
      case Place::Kind::Slot: return fmt::format("slots[{}]", place.number);
      case Place::Kind::Nowhere: break;
    }
    return "NULL";
  }

  void print_step() {
    out_.open(
        "static int {}_step(int step, void *const *arguments, char *weights, void *const *slots, "
        "const int64_t *sizes)",
        name_);
    out_.open("switch (step)");
    for (std::size_t number = 0; number < model_.steps.size(); ++number) {
      const Step& step = model_.steps[number];
      const InnerKernel& kernel = kernels_[step.kernel];
      std::vector<std::string> addresses;
      for (const Place& place : step.arrays) {
        addresses.push_back(address_of(place));
      }
      const std::string fault =
          kernel.checks_subscripts ? fmt::format(" ? {} : 0", subscript_error_of(step, unit_)) : "";
      out_.paste(fmt::format("    /* {} */\n", comment_text(step.layer)));
      out_.line("case {}: {}return {}_packed({}, {}, slots[{}]){};", number, test_of(step, unit_),
                kernel.name, array_literal("void *", addresses),
                array_literal("int64_t", packed_sizes(step.sizes, unit_)), model_.slots.size(),
                fault);
      if (step.condition) out_.line("return {};", unit_.errors.ok());
    }
    out_.line("default: return {};", unit_.errors.ok());
    out_.close();
    end_function();
  }

  void print_runner() {
    using fmt::arg;
    const std::size_t arrays = unit_.parameters.size() - sizes_.size();
    out_.paste(fmt::format(
        fmt::runtime(kModelRunner), arg("name", name_), arg("slots", model_.slots.size()),
        arg("steps", model_.steps.size()), arg("arguments", arrays), arg("sizes", sizes_.size()),
        arg("ok", unit_.errors.ok()), arg("out_of_memory", unit_.errors.out_of_memory()),
        arg("no_workspace", unit_.errors.no_workspace())));
  }

  /// Returns their declarations.
  std::string print_public_functions() {
    using fmt::arg;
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
        arg("arguments", describe_arguments(interface_.program)), arg("run", declaration(run)),
        arg("workspace_bytes", declaration(common.workspace_bytes)),
        arg("with_workspace", declaration(with_workspace)),
        arg("result_shape", declaration(result_shape)),
        arg("error_string", declaration(common.error_string)));
  }

  std::string named_sizes() { return array_literal("int64_t", size_names(unit_)); }

  void print_run(const std::string& prototype, const std::string& workspace) {
    std::vector<std::string> addresses;
    for (const Parameter& parameter : interface_.program.parameters) {
      if (parameter.role == Role::Size) continue;
      addresses.push_back(fmt::format("(void *){}{}", passes_by_value(parameter) ? "&" : "",
                                      unit_.identifiers.of(parameter.buffer.name)));
    }
    addresses.push_back(fmt::format("(void *){}->weights", own("model")));
    out_.open("{}", prototype);
    out_.line("return {}_steps({}, {}, {}, 0, {});", name_, array_literal("void *", addresses),
              named_sizes(), workspace, model_.steps.size());
    end_function();
  }

  /// Returns its prototype.
  std::string print_result_shape() {
    std::string prototype = result_shape_prototype(unit_);
    begin_export(prototype, unit_.errors.wrong_processor());
    out_.line("i64 {}[{}];", own("offsets"), model_.slots.size() + 2);
    out_.line("const int {} = {}_measure({}, {});", own("status"), name_, named_sizes(),
              own("offsets"));
    out_.line("if ({0} != {1}) return {0};", own("status"), unit_.errors.ok());
    print_result_shapes(out_, unit_);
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
  code::Function interface_;
  std::vector<std::string> sizes_;
  Helpers helpers_;
  Unit unit_;
  std::vector<InnerKernel> kernels_;
  Writer out_;
};

}  // namespace
}  // namespace emit

CSource emit_model_c(const LoweredModel& model, const Target& target, const std::string& name) {
  emit::check_library_name(name);
  if (target.is_gpu()) return emit::emit_model_for_gpu(model, target, name);
  return emit::ModelPrinter(model, target, name).print();
}

std::string inner_kernel_name(const std::string& library, std::size_t kernel) {
  return fmt::format("{}_k{}", library, kernel);
}

}  // namespace dojo
