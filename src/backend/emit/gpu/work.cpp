#include "backend/emit/gpu/work.h"

#include "backend/emit/block.h"
#include "backend/emit/exports.h"
#include "backend/emit/indices.h"
#include "backend/emit/plan.h"

namespace dojo::emit {
namespace {

class HostPrinter : public BlockPrinter {
 public:
  HostPrinter(Unit& unit, DeviceCode& device) : BlockPrinter(unit), device_(device) {}

  void print_body(bool has_status) {
    if (has_status) {
      print_allocate({kStatusArray, Type::I32, static_cast<int>(unit().regions.size()) - 1});
      out().line("{} {} = 0;", unit().helpers.type(Type::I32), own("status"));
      out().line("dojo_upload({}, {}, &{}, 4);", own("call"), status_array(), own("status"));
    }
    print_block(unit().function.body);
    if (has_status) {
      out().line("dojo_download({}, &{}, {}, 4);", own("call"), own("status"), status_array());
    }
    out().line("return dojo_note({}, {});", own("call"), has_status ? own("status") : "0");
  }

 private:
  void print_allocate(const code::Allocate& allocate) override {
    const std::string& identifier = unit().identifiers.of(allocate.name);
    unit().scope.declare(allocate.name,
                         {identifier, Shape(allocate.type).name(), Binding::Kind::Array});
    out().line("const dojo_memory {} = dojo_at({}, {}[{}]);", identifier, own("workspace"),
               own("offsets"), allocate.region.value());
  }

  void print_launch(const code::Launch& launch) override {
    out().line("{{");
    for (const code::Allocate& array : launch.memory) {
      if (array.region) print_allocate(array);
    }
    const DeviceCode::Kernel kernel = device_.add(launch, unit());
    std::vector<std::string> arguments;
    for (const Binding& binding : kernel.arguments) {
      arguments.push_back(binding.kind == Binding::Kind::Scalar
                              ? fmt::format("dojo_number(&{0}, sizeof {0})", binding.identifier)
                              : fmt::format("dojo_array({})", binding.identifier));
    }
    if (!arguments.empty()) {
      out().line("const dojo_argument {}[] = {{{}}};", own("arguments"), joined(arguments));
      out().line("DOJO_LAUNCH({}, {}, {}, {}, {});", own("call"), kernel.name,
                 print_index(launch.blocks, unit()).text, launch.threads, own("arguments"));
    }
    out().close();
  }

  std::string status_array() const { return unit().identifiers.of(kStatusArray); }
  std::string own(const std::string& name) const { return unit().identifiers.own(name); }

  DeviceCode& device_;
};

std::vector<Parameter> arrays_of(const Program& program) {
  std::vector<Parameter> arrays = program.parameters;
  std::erase_if(arrays, [](const Parameter& parameter) { return parameter.role == Role::Size; });
  return arrays;
}

/// Returns the call of the plan.
std::string unpack_sizes(Writer& out, Unit& unit) {
  std::vector<std::string> arguments = size_names(unit);
  for (std::size_t number = 0; number < arguments.size(); ++number) {
    out.line("const i64 {} = {}[{}];", arguments[number], unit.identifiers.own("sizes"), number);
  }
  arguments.push_back(unit.identifiers.own("offsets"));
  out.line("i64 {}[{}];", arguments.back(), unit.regions.size() + 1);
  return fmt::format("{}_plan({})", unit.name, joined(arguments));
}

void begin_enqueue(Writer& out, Unit& unit) {
  Identifiers& names = unit.identifiers;
  out.open(
      "static int {}_enqueue(dojo_call *{}, const dojo_memory *{}, const int64_t *{}, dojo_memory "
      "{})",
      unit.name, names.own("call"), names.own("arrays"), names.own("sizes"),
      names.own("workspace"));
  const std::string plan = unpack_sizes(out, unit);
  out.line("if (dojo_note({0}, {1})) return {0}->status;", names.own("call"), plan);
}

void unpack_number(Writer& out, const Buffer& number, const std::string& source, Unit& unit) {
  const std::string& identifier = unit.identifiers.of(number.name);
  const std::string stored = unit.identifiers.fresh(number.name + ".stored");
  const Shape shape(number.type);
  out.line("{} {} = 0;", unit.helpers.type(number.type == Type::Bool ? Type::U8 : number.type),
           stored);
  out.line("dojo_fetch({0}, &{1}, {2}, sizeof {1});", unit.identifiers.own("call"), stored, source);
  const bool is_coded = shape.is("coded", unit.target);
  out.line("const {} {} = {};", unit.helpers.type(compute_type(number.type)), identifier,
           is_coded ? call(unit.helpers.function("decode", {shape}), {{stored}}).text : stored);
}

void unpack_arrays(Writer& out, Unit& unit) {
  int position = 0;
  for (const Parameter& parameter : arrays_of(unit.function.program)) {
    const std::string source = fmt::format("{}[{}]", unit.identifiers.own("arrays"), position++);
    if (parameter.passes_by_value()) {
      unpack_number(out, parameter.buffer, source, unit);
    } else {
      out.line("const dojo_memory {} = {};", unit.identifiers.of(parameter.buffer.name), source);
    }
  }
}

}  // namespace

const std::vector<std::string>& work_suffixes() {
  static const std::vector<std::string> kSuffixes{"_plan", "_measure",     "_enqueue",
                                                  "_work", "_packed_hold", "_exported"};
  return kSuffixes;
}

code::Function with_status(code::Function function) {
  if (!causes_of_failure(function).empty()) function.workspace.push_back({Type::I32});
  return function;
}

void begin_measure(Writer& out, Unit& unit) {
  const std::string bytes = unit.identifiers.own("bytes");
  const std::string status = unit.identifiers.own("status");
  out.open("static int {}_measure(const int64_t *{}, int64_t *{})", unit.name,
           unit.identifiers.own("sizes"), bytes);
  const std::string plan = unpack_sizes(out, unit);
  out.line("const int {} = {};", status, plan);
  out.line("if ({0} != 0) return {0};", status);
  out.line("{}[0] = {}[{}];", bytes, unit.identifiers.own("offsets"), unit.regions.size());
  int position = 0;
  for (const Parameter& parameter : arrays_of(unit.function.program)) {
    Expression product{fmt::format("(i64){}", byte_size(parameter.buffer.type)), Precedence::Unary};
    for (const Index& length : parameter.buffer.shape) {
      product = infix(product, "*", print_index(length, unit));
    }
    out.line("{}[{}] = {};", bytes, ++position, product.text);
  }
}

std::string uses_of_arrays(const Program& program) {
  std::string uses;
  for (const Parameter& parameter : arrays_of(program)) {
    const char as_array = parameter.role == Role::Input ? 'r' : 'w';
    uses += parameter.passes_by_value() ? 'v' : as_array;
  }
  return uses;
}

std::string print_kernel_work(Unit& unit, DeviceCode& device) {
  Writer out;
  out.paste(print_plan(unit.name + "_plan", unit) + "\n");
  begin_measure(out, unit);
  out.line("return 0;");
  out.close();
  out.blank();

  begin_enqueue(out, unit);
  unpack_arrays(out, unit);
  HostPrinter printer(unit, device);
  add_subscript_errors(unit);
  printer.print_body(!causes_of_failure(unit.function).empty());
  out.paste(printer.text());
  out.close();
  out.blank();
  out.line("static const dojo_work {0}_work = {{{0}_measure, {0}_enqueue, \"{1}\"}};", unit.name,
           uses_of_arrays(unit.function.program));
  return out.text();
}

}  // namespace dojo::emit
