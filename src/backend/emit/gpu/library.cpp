#include "backend/emit/gpu/library.h"

#include "backend/emit/exports.h"
#include "backend/emit/gpu/drivers.h"
#include "backend/emit/gpu/runtime.h"
#include "backend/emit/gpu/work.h"
#include "backend/emit/header.h"
#include "emit_c.h"

namespace dojo::emit {
namespace {

class GpuCallPrinter {
 public:
  GpuCallPrinter(Unit& unit, const GpuWeights& weights)
      : unit_(unit), driver_(driver_of(unit.target)), handle_type_(weights.handle_type) {
    const std::vector<Parameter> arguments = arguments_of(unit.function.program);
    parameters_ = public_parameters(unit);
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      if (arguments[at].role == Role::Size) continue;
      const std::string& name = unit.identifiers.of(arguments[at].buffer.name);
      const bool by_value = arguments[at].passes_by_value();
      if (!by_value && !driver_.array_type.empty())
        parameters_[at] = std::string(driver_.array_type) + name;
      arrays_.push_back(by_value ? fmt::format("dojo_place(NULL, &{})", name)
                                 : fmt::format("dojo_place((dojo_buffer){}, NULL)", name));
    }
    if (weights.handle_type.empty()) {
      arrays_.push_back(fmt::format("dojo_place(NULL, {})", weights.address));
    } else {
      parameters_.insert(parameters_.begin(),
                         fmt::format("const {} *{}", weights.handle_type, own("model")));
      arrays_.push_back(own("model") + "->weights");
    }
  }

  GpuCalls print(const std::string& name) {
    const std::string plain = print_call(name, false);
    const std::string with_workspace = print_call(name + "_with_workspace", true);
    print_exported(name + "_with_workspace");
    const Prototypes common = prototypes_of(unit_);
    out_.open("{}", common.workspace_bytes);
    pack_sizes();
    out_.line("return dojo_workspace_bytes(&{}_work, {});", unit_.name, own("sizes"));
    end_function();
    out_.paste(print_error_string(common.error_string, unit_));
    return {out_.text(), filled(c_text::gpu_declarations,
                                {{"name", name},
                                 {"manual", std::string(driver_.manual)},
                                 {"arguments", describe_arguments(unit_.function.program)},
                                 {"plain", declaration(plain)},
                                 {"workspace_bytes", declaration(common.workspace_bytes)},
                                 {"with_workspace", declaration(with_workspace)},
                                 {"error_string", declaration(common.error_string)}})};
  }

 private:
  /// Returns its prototype.
  std::string print_call(const std::string& name, bool takes_workspace) {
    const std::string queue = own(std::string(driver_.queue_name));
    std::vector<std::string> parameters = parameters_;
    if (takes_workspace) {
      parameters.push_back(std::string(driver_.array_type.empty() ? "void *" : driver_.array_type) +
                           own("workspace"));
    }
    parameters.push_back(std::string(driver_.queue_type) + queue);
    std::string prototype = fmt::format("int {}({})", name, joined(parameters));
    out_.open("{}", prototype);
    out_.line("const dojo_memory {}[] = {{{}}};", own("arrays"), joined(arrays_));
    pack_sizes();
    out_.line("return dojo_run(&{}_work, {}, {}, {}, {});", unit_.name, own("arrays"), own("sizes"),
              takes_workspace ? own("workspace") + ", false" : "NULL, true", queue);
    end_function();
    return prototype;
  }

  /// The check goes through this, and so through what users call.
  void print_exported(const std::string& function) {
    std::vector<std::string> passed;
    if (!handle_type_.empty()) passed.push_back("&" + own("model"));
    std::size_t arrays = 0;
    std::size_t sizes = 0;
    for (const Parameter& argument : arguments_of(unit_.function.program)) {
      const std::string& declared = parameters_[passed.size()];
      const std::string type =
          declared.substr(0, declared.size() - unit_.identifiers.of(argument.buffer.name).size());
      if (argument.role == Role::Size) {
        passed.push_back(fmt::format("{}[{}]", own("sizes"), sizes++));
      } else if (argument.passes_by_value()) {
        passed.push_back(fmt::format("*(const {}*){}[{}].host", type, own("arrays"), arrays++));
      } else {
        passed.push_back(fmt::format("({}){}[{}].buffer", type, own("arrays"), arrays++));
      }
    }
    passed.insert(passed.end(), {own("workspace"), own("queue")});
    out_.line("#ifdef DOJO_PACKED_CALL");
    out_.open(
        "static int {}_exported(const dojo_memory *{}, const int64_t *{}, dojo_buffer {}, "
        "dojo_queue {})",
        unit_.name, own("arrays"), own("sizes"), own("workspace"), own("queue"));
    if (!handle_type_.empty())
      out_.line("const {} {} = {{{}[{}]}};", handle_type_, own("model"), own("arrays"), arrays);
    out_.line("return {}({});", function, joined(passed));
    out_.close();
    out_.line("#endif");
    out_.blank();
  }

  void pack_sizes() {
    const std::vector<std::string> sizes = size_names(unit_);
    out_.line("const int64_t {}[] = {{{}}};", own("sizes"), sizes.empty() ? "0" : joined(sizes));
  }

  void end_function() {
    out_.close();
    out_.blank();
  }

  std::string own(const std::string& name) { return unit_.identifiers.own(name); }

  Unit& unit_;
  const Driver& driver_;
  std::string handle_type_;
  std::vector<std::string> parameters_;
  std::vector<std::string> arrays_;
  Writer out_;
};

}  // namespace

GpuCalls print_gpu_calls(Unit& unit, const GpuWeights& weights) {
  return GpuCallPrinter(unit, weights)
      .print(weights.handle_type.empty() ? unit.name : unit.name + "_run");
}

std::string gpu_source(const Unit& unit, const DeviceCode& device, const std::string& functions,
                       const std::string& first_lines) {
  if (unit.name == "dojo" || unit.name.starts_with("dojo_")) {
    refuse_library_name(unit.name, "the generated code uses names that start so");
  }
  return print_gpu_prelude(unit.name, first_lines) + unit.helpers.text() + device.text() +
         print_gpu_runtime(unit.target) + functions;
}

std::string print_inner_gpu_kernel(const NamedFunction& kernel, Helpers& helpers,
                                   DeviceCode& device, const Target& target) {
  const code::Function function = with_status(kernel.function);
  Unit unit(function, helpers, target, kernel.name, work_suffixes());
  const std::string work = print_kernel_work(unit, device);
  return fmt::format("enum {{\n{}}};\n\n{}DOJO_PACKED({})\n\n#ifdef DOJO_PACKED_CALL\n{}#endif\n\n",
                     list_codes(unit.errors), work, unit.name,
                     print_error_string("DOJO_EXPORT " + prototypes_of(unit).error_string, unit));
}

CSource emit_for_gpu(const code::Function& function, const Target& target,
                     const std::string& name) {
  const code::Function whole = with_status(function);
  Helpers helpers(target);
  DeviceCode device(target);
  Unit unit(whole, helpers, target, name, work_suffixes());
  const std::string work =
      print_kernel_work(unit, device) + fmt::format("DOJO_PACKED_PUBLIC({})\n\n", unit.name);
  const GpuCalls calls = print_gpu_calls(unit);
  return {print_header(unit, calls.declarations),
          gpu_source(unit, device, work + calls.definitions)};
}

CSource emit_kernels_for_gpu(const std::vector<NamedFunction>& kernels, const Target& target,
                             const std::string& name) {
  const code::Function none;
  Helpers helpers(target);
  DeviceCode device(target);
  const Unit file(none, helpers, target, name);
  std::string functions;
  for (const NamedFunction& kernel : kernels) {
    functions += print_inner_gpu_kernel(kernel, helpers, device, target);
  }
  return {print_header(file, ""), gpu_source(file, device, functions)};
}

}  // namespace dojo::emit
