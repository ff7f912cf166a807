// A model's library for a GPU: its steps join one queue, and its weights stay on the device.
#include <algorithm>

#include "backend/emit/block.h"
#include "backend/emit/exports.h"
#include "backend/emit/gpu/drivers.h"
#include "backend/emit/gpu/library.h"
#include "backend/emit/gpu/work.h"
#include "backend/emit/header.h"
#include "backend/emit/model_parts.h"
#include "backend/emit/plan.h"

namespace dojo::emit {
namespace {

constexpr std::string_view kGpuModelDeclarations =
    R"(/* The weights on one device, which any number of threads may share. */
typedef struct {name}_model {name}_model;

/* Copies the weights to the device, and waits until they are there. {source} */
int {name}_load(const char *weights_path, {name}_model **model, {queue_type}{queue});

/* Releases the weights once the device has done with them. A null model is ignored. */
void {name}_free({name}_model *model);

/* Writes the dimensions of one of the results below, which are counted from 0. */
{result_shape}
)";

/// The mapping stays, since kernels take single numbers from the host.
constexpr std::string_view kGpuLoader = R"(struct {name}_model {{
  dojo_memory weights;
}};

int {name}_load(const char *weights_path, {name}_model **model, {queue_type}{queue}) {{
  *model = NULL;
  const char *weights;
  const int status = {name}_map(weights_path, &weights);
  if (status != 0) return status;
  dojo_call call = dojo_begin({queue});
  const dojo_buffer copy = dojo_lasting_copy(&call, weights, {bytes});
  if (copy) *model = ({name}_model *)malloc(sizeof **model);
  if (*model) {{
    (*model)->weights = dojo_place(copy, weights);
    return 0;
  }}
  dojo_drop(copy);
  {name}_unmap(weights);
  return dojo_note(&call, DOJO_OUT_OF_MEMORY);
}}

void {name}_free({name}_model *model) {{
  if (!model) return;
  dojo_drop(model->weights.buffer);
  {name}_unmap((const char *)model->weights.host);
  free(model);
}}

)";

constexpr std::string_view kGpuModelWork =
    R"(static int {name}_enqueue(dojo_call *call, const dojo_memory *arrays, const int64_t *sizes,
    dojo_memory workspace) {{
  return {name}_steps(call, arrays, sizes, workspace, 0, {steps});
}}

static const dojo_work {name}_work = {{{name}_measure, {name}_enqueue, "{uses}k"}};
DOJO_PACKED({name})

#ifdef DOJO_PACKED_CALL
/* Runs some of the steps: the first and the end follow the sizes. */
static int {name}_part_enqueue(dojo_call *call, const dojo_memory *arrays, const int64_t *sizes,
    dojo_memory workspace) {{
  return {name}_steps(call, arrays, sizes, workspace, sizes[{sizes}], sizes[{sizes} + 1]);
}}

static const dojo_work {name}_part_work = {{{name}_measure, {name}_part_enqueue, "{uses}k"}};
DOJO_PACKED({name}_part)
DOJO_EXPORT const char *{name}_part_error_string(int code) {{ return {name}_error_string(code); }}
#endif

)";

/// A number that passes by value gets a slot too, for kernels that read it as an array.
code::Function with_slots_for_numbers(const LoweredModel& model) {
  code::Function function = interface_with_slots(model);
  const auto numbers = std::ranges::count(uses_of_arrays(function.program), 'v');
  function.workspace.insert(function.workspace.end(), numbers, {Type::I64});
  return function;
}

std::vector<std::string> gpu_model_suffixes() {
  std::vector<std::string> suffixes = work_suffixes();
  suffixes.insert(suffixes.end(), {"_model", "_load", "_free", "_run", "_result_shape", "_steps"});
  return suffixes;
}

class GpuModelPrinter {
 public:
  GpuModelPrinter(const LoweredModel& model, const Target& target, const std::string& name)
      : model_(model),
        interface_(with_slots_for_numbers(model)),
        uses_(uses_of_arrays(interface_.program)),
        helpers_(target),
        device_(target),
        unit_(interface_, helpers_, target, name, gpu_model_suffixes()) {
    add_model_errors(unit_.errors);
  }

  CSource print() {
    for (std::size_t number = 0; number < model_.kernels.size(); ++number) {
      out_.paste(print_inner_gpu_kernel({kernel_name(number), model_.kernels[number]}, helpers_,
                                        device_, unit_.target));
    }
    out_.paste(print_weights_mapping(model_.weights, model_.embeds, unit_) + filled(kGpuLoader));
    out_.paste(print_plan(unit_.name + "_plan", unit_) + "\n");
    print_measure();
    print_steps();
    out_.paste(filled(kGpuModelWork));
    print_result_shape();
    const GpuCalls calls = print_gpu_calls(unit_, "_run", true);
    return {print_header(unit_, filled(kGpuModelDeclarations) + calls.declarations),
            gpu_source(unit_, device_, out_.text() + calls.definitions,
                       print_loader_includes(model_.embeds))};
  }

 private:
  std::string filled(std::string_view text) {
    using fmt::arg;
    const Driver& driver = driver_of(unit_.target);
    return fmt::format(
        fmt::runtime(text), arg("name", unit_.name), arg("queue_type", driver.queue_type),
        arg("queue", driver.queue_name), arg("bytes", model_.weights.bytes.bytes()),
        arg("steps", model_.steps.size()), arg("uses", uses_),
        arg("sizes", interface_.program.all_sizes().size()),
        arg("source", model_.embeds ? "The path may be null." : "The file must be this build's."),
        arg("result_shape", declaration(result_shape_prototype(unit_))));
  }

  std::string kernel_name(std::size_t kernel) const {
    return inner_kernel_name(unit_.name, kernel);
  }

  void declare_sizes_of(const Step& step) {
    const std::vector<std::string> sizes = packed_sizes(step.sizes, unit_, own("sizes"));
    out_.line("const int64_t {}[] = {{{}}};", own("layer_sizes"),
              sizes.empty() ? "0" : joined(sizes));
  }

  /// The kernels' own workspace follows the slots, and is as large as any of them needs.
  void print_measure() {
    begin_measure(out_, unit_);
    out_.line("{}[{}] = {};", own("bytes"), uses_.size() + 1, model_.weights.bytes.bytes());
    out_.line("i64 {} = 0;", own("scratch"));
    for (const Step& step : distinct_steps(model_, unit_)) {
      out_.line("{}{{", test_of(step, unit_, own("sizes")));
      declare_sizes_of(step);
      out_.line("int64_t {}[{}];", own("parts"), step.arrays.size() + 1);
      out_.line("if ({}_measure({}, {}) != 0) return {};", kernel_name(step.kernel),
                own("layer_sizes"), own("parts"), size_error_of(step, model_, unit_));
      out_.line("{0} = {1}({0}, {2}[0]);", own("scratch"), helpers_.function("max", {Type::I64}),
                own("parts"));
      out_.close();
    }
    out_.line("bool {} = false;", own("overflow"));
    out_.line("{0}[0] = {1}({0}[0], {2}, 1, &{3});", own("bytes"),
              helpers_.function("region_end", {Type::I64}), own("scratch"), own("overflow"));
    out_.line("return {} ? {} : 0;", own("overflow"), unit_.errors.too_large());
    end_function();
  }

  std::string slot(std::size_t number) {
    return fmt::format("dojo_at({}, {}[{}])", own("workspace"), own("offsets"), number);
  }

  std::string memory_of(const Place& place, bool by_value) {
    switch (place.kind) {
      case Place::Kind::Argument:
        if (uses_[place.number] == 'v' && !by_value) return uploaded(place.number);
        return fmt::format("{}[{}]", own("arrays"), place.number);
      case Place::Kind::Constant:
        return fmt::format("dojo_at({}[{}], {})", own("arrays"), uses_.size(),
                           model_.weights.offsets[place.number]);
      case Place::Kind::Slot: return slot(place.number);
      case Place::Kind::Nowhere: break;
    }
    return "dojo_place(NULL, NULL)";
  }

  /// Sends an argument that came by value to its slot, and returns that.
  std::string uploaded(std::size_t argument) {
    std::vector<Parameter> arrays = interface_.program.parameters;
    std::erase_if(arrays, [](const Parameter& parameter) { return parameter.role == Role::Size; });
    std::string place =
        slot(model_.slots.size() + std::ranges::count(uses_.substr(0, argument), 'v'));
    out_.line("dojo_upload({}, {}, {}[{}].host, {});", own("call"), place, own("arrays"), argument,
              byte_size(arrays[argument].buffer.type));
    return place;
  }

  void print_steps() {
    begin_enqueue(out_, unit_, "_steps", fmt::format(", i64 {}, i64 {}", own("first"), own("end")));
    for (std::size_t number = 0; number < model_.steps.size(); ++number) {
      const Step& step = model_.steps[number];
      out_.paste(fmt::format("  /* {} */\n", comment_text(step.layer)));
      out_.line("if ({0} <= {2} && {2} < {1}) {3}{{", own("first"), own("end"), number,
                test_of(step, unit_, own("sizes")));
      print_step(step);
      out_.close();
    }
    out_.line("return 0;");
    end_function();
  }

  void print_step(const Step& step) {
    const code::Function& kernel = model_.kernels[step.kernel];
    const std::string uses = uses_of_arrays(kernel.program);
    std::vector<std::string> arrays;
    arrays.reserve(step.arrays.size());
    for (const Place& place : step.arrays) {
      arrays.push_back(memory_of(place, uses[arrays.size()] == 'v'));
    }
    out_.line("const dojo_memory {}[] = {{{}}};", own("layer_arrays"), joined(arrays));
    declare_sizes_of(step);
    const std::string status = own("call") + "->status";
    out_.line("{}_enqueue({}, {}, {}, {});", kernel_name(step.kernel), own("call"),
              own("layer_arrays"), own("layer_sizes"), slot(unit_.regions.size()));
    if (!reported_arrays(kernel.body).empty()) {
      out_.line("if ({0} > DOJO_DEVICE_FAILED) {0} = {1};", status,
                subscript_error_of(step, unit_));
    }
    out_.line("if ({0} != 0) return {0};", status);
  }

  void print_result_shape() {
    const std::vector<std::string> sizes = size_names(unit_);
    out_.open("{}", result_shape_prototype(unit_));
    out_.line("const int64_t {}[] = {{{}}};", own("sizes"), sizes.empty() ? "0" : joined(sizes));
    out_.line("int64_t {}[{}];", own("bytes"), uses_.size() + 2);
    out_.line("const int {} = {}_measure({}, {});", own("status"), unit_.name, own("sizes"),
              own("bytes"));
    out_.line("if ({0} != 0) return {0};", own("status"));
    print_result_shapes(out_, unit_);
  }

  void end_function() {
    out_.close();
    out_.blank();
  }

  std::string own(const std::string& name) { return unit_.identifiers.own(name); }

  const LoweredModel& model_;
  code::Function interface_;
  std::string uses_;
  Helpers helpers_;
  DeviceCode device_;
  Unit unit_;
  Writer out_;
};

}  // namespace

CSource emit_model_for_gpu(const LoweredModel& model, const Target& target,
                           const std::string& name) {
  return GpuModelPrinter(model, target, name).print();
}

}  // namespace dojo::emit
