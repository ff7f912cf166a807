#include "backend/emit/steps.h"

#include "backend/emit/block.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "backend/emit/exports.h"
#include "backend/emit/indices.h"
#include "backend/emit/plan.h"
#include "backend/emit/text.h"
#include "backend/emit/weights.h"
#include "core/ir/implicit.h"

namespace dojo::emit {
namespace {

constexpr std::string_view kStepParameters =
    "dojo_call *call, int step, const dojo_memory *arrays, const dojo_memory *slots, "
    "const int64_t *sizes";

std::string no_such_result(ErrorCodes& errors) {
  return errors.code("ERROR_NO_SUCH_RESULT", "the model has no result of that number");
}

std::string address_text(const code::ArrayAddress& address) {
  using Base = code::ArrayAddress::Base;
  if (address.base == Base::Nowhere) return "DOJO_NOWHERE";
  const std::string base =
      fmt::format("{}[{}]", address.base == Base::Argument ? "arrays" : "slots", address.number);
  return address.offset == 0 ? base : fmt::format("dojo_at({}, {})", base, address.offset);
}

class StepPrinter {
 public:
  StepPrinter(const code::HostFunction& host, const std::vector<CalledKernel>& kernels, Unit& unit)
      : host_(host), kernels_(kernels), unit_(unit) {}

  std::string print() {
    out_.paste(print_plan(unit_.name + "_plan", unit_) + "\n");
    print_layout();
    print_step();
    return out_.text();
  }

 private:
  std::string size_text(const code::SizeAddress& size) const {
    if (!size.is_found) return fmt::format("sizes[{}]", size.number);
    return fmt::format("((int64_t *)slots[{}])[{}]", host_.found_region, size.number);
  }

  std::string sizes_text(const code::CallKernel& call) const {
    std::vector<std::string> sizes;
    for (const code::SizeAddress& size : call.sizes) {
      sizes.push_back(size_text(size));
    }
    return sizes.empty() ? "NULL" : fmt::format("DOJO_LIST({})", joined(sizes));
  }

  /// Empty if the kernel is always called.
  std::string test_text(const code::CallKernel& call) const {
    std::vector<std::string> tests;
    for (const auto& [size, is_one] : call.tests) {
      tests.push_back(fmt::format("{} {} 1", size_text(size), is_one ? "==" : "!="));
    }
    return tests.empty() ? "" : fmt::format("if ({}) ", fmt::join(tests, " && "));
  }

  /// The kernels' own workspace is as large as any of them needs.
  void print_layout() {
    const std::size_t regions = host_.interface.workspace.size();
    out_.open("static int {}_layout(const int64_t *sizes, i64 *offsets)", unit_.name);
    std::string sizes;
    for (std::size_t size = 0; size < host_.interface.program.all_sizes().size(); ++size) {
      sizes += fmt::format("sizes[{}], ", size);
    }
    out_.line("const int status = {}_plan({}offsets);", unit_.name, sizes);
    out_.line("if (status != 0) return status;");
    out_.line("i64 scratch = 0;");
    std::set<std::tuple<std::size_t, std::string, std::string>> measured;
    for (const code::CallKernel& call : host_.calls) {
      if (call.is_late || !measured.emplace(call.kernel, sizes_text(call), test_text(call)).second)
        continue;
      out_.line("{}{{", test_text(call));
      print_measure_of(call);
      out_.line("scratch = {}(scratch, bytes[0]);", unit_.helpers.function("max", {Type::I64}));
      out_.close();
    }
    out_.line("bool overflow = false;");
    out_.line("offsets[{}] = {}(offsets[{}], scratch, 1, &overflow);", regions + 1,
              unit_.helpers.function("region_end", {Type::I64}), regions);
    out_.line("return overflow ? {} : 0;", unit_.errors.too_large());
    end_function();
  }

  void print_measure_of(const code::CallKernel& call) {
    const bool has_needs =
        !call.sizes.empty() && !requirement_texts(host_.kernels[call.kernel].program).empty();
    const std::string refusal =
        has_needs ? unit_.errors.code("ERROR_LAYER_SIZES",
                                      "the sizes do not suit the layer " + call.layer)
                  : unit_.errors.too_large();
    out_.line("int64_t bytes[{}];", call.arrays.size() + 1);
    out_.line("if ({}_measure({}, bytes) != 0) return {};", kernels_[call.kernel].name,
              sizes_text(call), refusal);
  }

  /// The C compiler's time for one function grows with the square of its calls.
  void print_step() {
    constexpr std::size_t kStepsOfAFunction = 256;
    const std::string name = unit_.name + "_step";
    const std::size_t steps = host_.calls.size();
    if (steps <= kStepsOfAFunction) {
      print_switch(name, 0, steps);
      return;
    }
    std::vector<std::string> parts;
    for (std::size_t first = 0; first < steps; first += kStepsOfAFunction) {
      print_switch(parts.emplace_back(fmt::format("{}s_from_{}", name, first)), first,
                   std::min(first + kStepsOfAFunction, steps));
    }
    out_.open("static int {}({})", name, kStepParameters);
    out_.line("static int (*const parts[])({}) = {{{}}};", kStepParameters, joined(parts));
    out_.line("return parts[step / {}](call, step, arrays, slots, sizes);", kStepsOfAFunction);
    end_function();
  }

  void print_switch(const std::string& name, std::size_t first, std::size_t end) {
    out_.open("static int {}({})", name, kStepParameters);
    out_.open("switch (step)");
    for (std::size_t number = first; number < end; ++number) {
      const code::CallKernel& call = host_.calls[number];
      std::string uploads;
      for (const code::Upload& upload : call.uploads) {
        uploads += fmt::format("dojo_upload(call, slots[{}], arrays[{}].host, {}); ", upload.region,
                               upload.argument, upload.bytes);
      }
      out_.paste(fmt::format("    /* {} */\n", comment_text(call.layer)));
      if (call.is_late || !call.findings.empty()) {
        print_case_with_data(number, call);
      } else {
        out_.line("case {}: {}{}return {};", number, uploads, test_text(call), call_text(call));
      }
      if (!call.tests.empty()) out_.line("return 0;");
    }
    out_.line("default: return 0;");
    out_.close();
    end_function();
  }

  void print_case_with_data(std::size_t number, const code::CallKernel& call) {
    out_.line("case {}: {}{{", number, test_text(call));
    if (call.is_late) print_measure_of(call);
    out_.line("const int status = {};", call_text(call));
    out_.line("if (status != 0) return status;");
    for (std::size_t at = 0; at < call.findings.size(); ++at) {
      const auto& [size, error] = call.findings[at];
      const std::string value = fmt::format("((int64_t *){})[{}]", address_text(call.found_at), at);
      if (!error.empty()) out_.line("if ({} < 0) return {};", value, code_of(error));
      if (size) out_.line("{} = {};", size_text(*size), value);
    }
    if (call.repeats_from) out_.line("{}return -1 - {};", test_text(call), *call.repeats_from);
    out_.line("return 0;");
    out_.close();
  }

  /// One code stands for any lack of room, so that a caller can try again.
  std::string code_of(const std::string& error) {
    if (!error.starts_with(kBeyondMaxExtent)) return unit_.errors.raised(error);
    return unit_.errors.code("ERROR_MAX_EXTENT", std::string(kBeyondMaxExtent));
  }

  std::string call_text(const code::CallKernel& call) {
    const CalledKernel& kernel = kernels_[call.kernel];
    std::vector<std::string> arrays;
    for (const code::ArrayAddress& address : call.arrays) {
      arrays.push_back(address_text(address));
    }
    const std::string text = fmt::format(
        "{}DOJO_ARRAYS({}), {}, slots[{}])", kernel.start_of_call, joined(arrays), sizes_text(call),
        call.is_late ? host_.late_region : host_.interface.workspace.size());
    const std::vector<std::string>& causes = kernel.causes_of_failure;
    if (causes.empty()) return text;
    const std::string message =
        fmt::format("{} in the layer {}", fmt::join(causes, ", or "), call.layer);
    const std::string code = causes.front() == kBadIndex
                                 ? unit_.errors.code("ERROR_SUBSCRIPT", message)
                                 : unit_.errors.raised(message);
    return fmt::format("dojo_blame(call, {}, {})", text, code);
  }

  void end_function() {
    out_.close();
    out_.blank();
  }

  const code::HostFunction& host_;
  const std::vector<CalledKernel>& kernels_;
  Unit& unit_;
  Writer out_;
};

}  // namespace

std::string print_steps(const code::HostFunction& host, const std::vector<CalledKernel>& kernels,
                        Unit& unit) {
  return StepPrinter(host, kernels, unit).print();
}

std::vector<std::string> entry_suffixes() {
  return {"_model",
          "_load",
          "_free",
          "_run",
          "_run_with_workspace",
          "_result_shape",
          "_shape_of",
          "_plan",
          "_layout",
          "_measure",
          "_accepts",
          "_bytes",
          "_step",
          "_steps",
          "_target",
          "_chosen",
          "_weights",
          "_enqueue",
          "_work",
          "_part_packed",
          "_part_packed_workspace_bytes",
          "_part_error_string"};
}

void add_model_errors(ErrorCodes& errors) {
  add_loading_errors(errors);
  no_such_result(errors);
}

std::string result_shape_prototype(Unit& unit) {
  std::vector<std::string> parameters = size_names(unit, "int64_t ");
  parameters.insert(parameters.begin(), "int " + unit.identifiers.own("result"));
  return fmt::format("int {}_result_shape({}, int64_t *{})", unit.name, joined(parameters),
                     unit.identifiers.own("shape"));
}

void print_result_shapes(Writer& out, Unit& unit) {
  int number = 0;
  for (const Parameter& parameter : unit.function.program.parameters) {
    if (parameter.role != Role::Result) continue;
    out.open("if ({} == {})", unit.identifiers.own("result"), number++);
    for (std::size_t dimension = 0; dimension < parameter.buffer.shape.size(); ++dimension) {
      out.line("{}[{}] = {};", unit.identifiers.own("shape"), dimension,
               print_index(parameter.buffer.shape[dimension], unit).text);
    }
    out.line("return {};", unit.errors.ok());
    out.close();
  }
  out.line("return {};", no_such_result(unit.errors));
  out.close();
  out.blank();
}

}  // namespace dojo::emit
