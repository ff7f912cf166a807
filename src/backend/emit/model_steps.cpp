#include "backend/emit/model_steps.h"

#include "backend/emit/kernels.h"
#include "backend/emit/model_parts.h"
#include "backend/emit/plan.h"
#include "backend/emit/text.h"

namespace dojo::emit {
namespace {

/// The functions that do not depend on the user's names.
constexpr std::string_view kModelRunner =
    R"(static int {name}_accepts(const int64_t *sizes) {{
  i64 offsets[{slots} + 2];
  return {name}_measure(sizes, offsets);
}}

static size_t {name}_bytes(const int64_t *sizes) {{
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

)";

class StepPrinter {
 public:
  StepPrinter(const LoweredModel& model, Unit& unit)
      : model_(model), unit_(unit), name_(unit.name), sizes_(unit.function.program.all_sizes()) {}

  std::string print() {
    for (const code::Function& kernel : model_.kernels) {
      kernels_.push_back(
          print_inner_kernel(kernel, inner_kernel_name(name_, kernels_.size()), unit_));
      out_.paste(kernels_.back().text);
    }
    out_.paste(print_plan(name_ + "_plan", unit_) + "\n");
    print_measure();
    print_step();
    print_runner();
    return out_.text();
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
              unit_.helpers.function("region_end", {Type::I64}), slots);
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
    out_.line("scratch = {}(scratch, parts[{}]);", unit_.helpers.function("max", {Type::I64}),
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
    out_.paste(fmt::format(fmt::runtime(kModelRunner), arg("name", name_),
                           arg("slots", model_.slots.size()), arg("arguments", arrays),
                           arg("ok", unit_.errors.ok()),
                           arg("out_of_memory", unit_.errors.out_of_memory()),
                           arg("no_workspace", unit_.errors.no_workspace())));
  }

  void end_function() {
    out_.close();
    out_.blank();
  }

  const LoweredModel& model_;
  Unit& unit_;
  std::string name_;
  std::vector<std::string> sizes_;
  std::vector<InnerKernel> kernels_;
  Writer out_;
};

}  // namespace

std::string print_model_steps(const LoweredModel& model, Unit& unit) {
  return StepPrinter(model, unit).print();
}

}  // namespace dojo::emit
