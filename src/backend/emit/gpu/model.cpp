// A model's library for a GPU: its steps join one queue, and its weights stay on the device.
#include "backend/emit/block.h"
#include "backend/emit/exports.h"
#include "backend/emit/gpu/drivers.h"
#include "backend/emit/gpu/library.h"
#include "backend/emit/gpu/work.h"
#include "backend/emit/header.h"
#include "backend/emit/model_units.h"
#include "backend/emit/steps.h"
#include "backend/emit/weights.h"
#include "emit_c.h"

namespace dojo::emit {
namespace {

class GpuModelPrinter {
 public:
  GpuModelPrinter(const LoweredModel& model, const Target& target, const std::string& name)
      : model_(model), name_(name), units_(model, target, name), device_(target) {}

  CSource print() {
    out_.paste(c_text::gpu_step_spellings);
    out_.paste(print_weights_mapping(model_, units_.library()));
    std::string declarations = model_.has_handle ? print_handle() : "";
    std::string entries;
    for (std::size_t number = 0; number < model_.entries.size(); ++number) {
      entries += print_entry(model_.entries[number].variants.front(), units_.entry(number));
    }
    std::string functions = out_.text();
    units_.add_library_errors(functions, declarations);
    return {print_header(units_.library(), declarations + entries),
            gpu_source(units_.library(), device_, functions, print_loader_includes(model_))};
  }

 private:
  /// Returns its declarations, as print_entry() does.
  std::string print_handle() {
    const Driver& driver = driver_of(units_.library().target);
    const std::map<std::string_view, std::string> values{
        {"name", name_},
        {"queue_type", std::string(driver.queue_type)},
        {"queue", std::string(driver.queue_name)},
        {"bytes", std::to_string(model_.layout.bytes)},
        {"loading",
         model_.embedded ? "The path may be null." : "The file must have this library's layout."}};
    out_.paste(filled(c_text::gpu_loader, values));
    return filled(c_text::gpu_handle_declarations, values);
  }

  std::string print_entry(const code::HostFunction& host, Unit& unit) {
    std::vector<CalledKernel> kernels;
    for (const code::Function& kernel : host.kernels) {
      const std::string name = inner_kernel_name(unit.name, kernels.size());
      out_.paste(print_inner_gpu_kernel({name, kernel}, units_.helpers(), device_, unit.target));
      kernels.push_back({name, name + "_enqueue(call, ", causes_of_failure(kernel)});
    }
    out_.paste(print_steps(host, kernels, unit));
    const Program& interface = host.interface.program;
    const std::string uses = uses_of_arrays(interface);
    print_measure(unit, uses.size());
    out_.paste(
        filled(c_text::gpu_step_runner, {{"name", unit.name},
                                         {"slots", std::to_string(unit.regions.size())},
                                         {"steps", std::to_string(host.calls.size())},
                                         {"uses", uses},
                                         {"sizes", std::to_string(interface.all_sizes().size())}}));
    print_result_shape(unit, uses.size());
    const GpuCalls calls =
        print_gpu_calls(unit, model_.has_handle ? GpuWeights{name_ + "_model"}
                                                : GpuWeights{"", name_ + "_weights"});
    out_.paste(calls.definitions);
    return units_.heading_of(unit) + calls.declarations +
           filled(c_text::result_shape_declaration,
                  {{"result_shape", declaration(result_shape_prototype(unit))}});
  }

  void print_measure(Unit& unit, std::size_t arrays) {
    Identifiers& names = unit.identifiers;
    begin_measure(out_, unit);
    out_.line("{}[{}] = {};", names.own("bytes"), arrays + 1, model_.layout.bytes);
    out_.line("i64 {}[{}];", names.own("parts"), unit.regions.size() + 2);
    out_.line("const int {} = {}_layout({}, {});", names.own("refusal"), unit.name,
              names.own("sizes"), names.own("parts"));
    out_.line("if ({} == 0) {}[0] = {}[{}];", names.own("refusal"), names.own("bytes"),
              names.own("parts"), unit.regions.size() + 1);
    out_.line("return {};", names.own("refusal"));
    out_.close();
    out_.blank();
  }

  void print_result_shape(Unit& unit, std::size_t arrays) {
    Identifiers& names = unit.identifiers;
    const std::vector<std::string> sizes = size_names(unit);
    out_.open("{}", result_shape_prototype(unit));
    out_.line("const int64_t {}[] = {{{}}};", names.own("sizes"),
              sizes.empty() ? "0" : joined(sizes));
    out_.line("int64_t {}[{}];", names.own("bytes"), arrays + 2);
    out_.line("const int {} = {}_measure({}, {});", names.own("status"), unit.name,
              names.own("sizes"), names.own("bytes"));
    out_.line("if ({0} != 0) return {0};", names.own("status"));
    print_result_shapes(out_, unit);
  }

  const LoweredModel& model_;
  const std::string& name_;
  ModelUnits units_;
  DeviceCode device_;
  Writer out_;
};

}  // namespace

CSource emit_model_for_gpu(const LoweredModel& model, const Target& target,
                           const std::string& name) {
  return GpuModelPrinter(model, target, name).print();
}

}  // namespace dojo::emit
