#include "backend/emit/gpu/device.h"

#include <algorithm>
#include <array>

#include "backend/emit/block.h"
#include "backend/emit/indices.h"
#include "backend/lower/make.h"
#include "emit_c.h"

namespace dojo::emit {
namespace {

/// What OpenCL C calls the types and limits of stdint.h.
constexpr std::array<std::pair<std::string_view, std::string_view>, 20> kOpenClWords{
    {{"int8_t", "char"},        {"uint8_t", "uchar"},        {"int16_t", "short"},
     {"uint16_t", "ushort"},    {"int32_t", "int"},          {"uint32_t", "uint"},
     {"int64_t", "long"},       {"uint64_t", "ulong"},       {"INT8_MIN", "SCHAR_MIN"},
     {"INT8_MAX", "SCHAR_MAX"}, {"UINT8_MAX", "UCHAR_MAX"},  {"INT16_MIN", "SHRT_MIN"},
     {"INT16_MAX", "SHRT_MAX"}, {"UINT16_MAX", "USHRT_MAX"}, {"INT32_MIN", "INT_MIN"},
     {"INT32_MAX", "INT_MAX"},  {"UINT32_MAX", "UINT_MAX"},  {"INT64_MIN", "LONG_MIN"},
     {"INT64_MAX", "LONG_MAX"}, {"UINT64_C", "(ulong)"}}};

/// Both languages overload the functions of C's maths library, where the CPU's code has builtins.
std::string take_device_word(std::string_view word, std::string_view& rest, bool is_opencl) {
  constexpr std::string_view kBuiltin = "__builtin_";
  const auto known =
      std::ranges::find(kOpenClWords, word, &decltype(kOpenClWords)::value_type::first);
  if (is_opencl && known != kOpenClWords.end()) return std::string(known->second);
  if (!word.starts_with(kBuiltin)) return std::string(word);
  word.remove_prefix(kBuiltin.size());
  const bool is_single = word.ends_with('f') && word != "inf" && word != "erf";
  word.remove_suffix(is_single ? 1 : 0);
  if (word != "inf" && word != "nan") return std::string(word);
  rest.remove_prefix(rest.find(')') + 1);
  return fmt::format(fmt::runtime(is_single ? "{}" : "(double){}"),
                     word == "inf" ? "INFINITY" : "NAN");
}

/// No name that comes from the program is among the words that change, since those end otherwise.
std::string in_device_words(std::string_view text, bool is_opencl) {
  std::string result;
  while (!text.empty()) {
    const auto length = std::ranges::find_if_not(text, is_identifier_character) - text.begin();
    const std::string_view word = text.substr(0, std::max<std::size_t>(length, 1));
    text.remove_prefix(word.size());
    result += take_device_word(word, text, is_opencl);
  }
  return result;
}

std::string as_string_lines(std::string_view text) {
  std::string lines;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    std::string line = string_literal(text.substr(0, end));
    lines += "\n  " + line.insert(line.size() - 1, "\\n");
    text.remove_prefix(end + 1);
  }
  return lines;
}

/// OpenCL lets no bool cross from the host.
std::string stored_type(const std::string& type, Helpers& helpers) {
  return helpers.type(type == "bool" ? Shape(Type::U8) : *Shape::named(type));
}

class KernelPrinter : public BlockPrinter {
 public:
  KernelPrinter(Unit& unit, ErrorCodes& errors) : BlockPrinter(unit), errors_(errors) {}

  void print_kernel(const code::Launch& launch, const Interval& blocks) {
    for (const code::Allocate& array : launch.memory) {
      if (!array.region) declare_array(array, "DOJO_SHARED ");
    }
    declare_place(launch.thread, "DOJO_THREAD", launch.threads);
    declare_place(launch.block, "DOJO_BLOCK", std::max(blocks.high, 1.0));
    print_block(launch.body);
  }

 private:
  void declare_place(const std::string& name, std::string_view spelling, double count) {
    const std::string& identifier = unit().identifiers.of(name);
    unit().scope.declare(name, {.identifier = identifier, .type = "i32", .values = {0, count - 1}});
    out().line("const {} {} = {};", unit().helpers.type(Type::I32), identifier, spelling);
  }

  void declare_array(const code::Allocate& array, std::string_view space) {
    const Binding binding{.identifier = unit().identifiers.of(array.name),
                          .type = stored_type(Shape(array.type).name(), unit().helpers),
                          .kind = Binding::Kind::Array};
    unit().scope.declare(array.name, binding);
    out().line("{}{} {}[{}];", space, binding.type, binding.identifier,
               std::max<std::int64_t>(array.stack_elements, 1));
  }

  void print_allocate(const code::Allocate& allocate) override { declare_array(allocate, ""); }

  void print_report(const code::ReportBadSubscript& report) override {
    set_status(errors_.bad_subscript(report.buffer));
  }

  void print_raise(const Raise& raise) override { set_status(errors_.raised(raise.message)); }

  /// A thread cannot leave while others may wait for it, so an error only ends its `while` loops.
  void print_for(const code::For& loop) override {
    const bool is_while = loop.range.stop == code::kMostWhileSteps;
    if (!is_while || causes_of_failure(unit().function).empty())
      return BlockPrinter::print_for(loop);
    const code::Value status =
        code::call(code::Primitive::Load, {Type::I32},
                   {code::make({Type::I32}, code::Address{kStatusArray, Type::I32})});
    code::For stopping = loop;
    stopping.body.insert(stopping.body.begin(),
                         {code::Branch{code::convert(Type::Bool, status), {{code::Break{}}}}});
    BlockPrinter::print_for(stopping);
  }

  void set_status(const std::string& code) {
    out().line("DOJO_RAISE({}, {});", unit().scope.use(kStatusArray).identifier,
               errors_.value_of(code));
  }

  ErrorCodes& errors_;
};

/// An OpenCL kernel takes an array as a buffer, and its place there in bytes.
std::string head_of(const std::string& name, int threads, const std::vector<Binding>& taken,
                    Unit& unit) {
  std::vector<std::string> parameters;
  Writer offsets(1);
  for (const Binding& binding : taken) {
    const std::string type = stored_type(binding.type, unit.helpers);
    const std::string& identifier = binding.identifier;
    if (binding.kind == Binding::Kind::Scalar) {
      parameters.push_back(fmt::format("{} {}", type, identifier));
      continue;
    }
    const bool is_written = binding.kind == Binding::Kind::Array;
    parameters.push_back(fmt::format("DOJO_GLOBAL {}{} *{}{}", is_written ? "" : "const ", type,
                                     is_written ? "" : "DOJO_RESTRICT ", identifier));
    if (!unit.target.is(Architecture::OpenCl)) continue;
    const std::string offset = unit.identifiers.fresh(identifier + "offset");
    parameters.push_back("ulong " + offset);
    offsets.line("{0} += {1} / sizeof *{0};", identifier, offset);
  }
  Writer head;
  head.open("DOJO_KERNEL({}) {}({})", threads, name, parameter_list(parameters));
  return head.text() + offsets.text();
}

}  // namespace

DeviceCode::Kernel DeviceCode::add(const code::Launch& launch, Unit& host) {
  const code::Function none;
  Unit unit(none, helpers_, target_, "kernel");
  unit.is_device = true;
  unit.identifiers.end_all_with_underscores();
  std::map<std::string, Binding> on_host;
  for (auto [name, binding] : host.scope.all()) {
    on_host[unit.identifiers.of(name)] = binding;
    binding.identifier = unit.identifiers.of(name);
    const bool is_written = launch.written.contains(name) || name == kStatusArray;
    if (binding.kind == Binding::Kind::Array && !is_written)
      binding.kind = Binding::Kind::ReadOnlyArray;
    unit.scope.declare(name, binding);
  }
  unit.scope.begin_function();
  KernelPrinter printer(unit, host.errors);
  printer.print_kernel(launch, values_of(launch.blocks, host));
  const std::vector<Binding> taken = unit.scope.end_function();

  Kernel kernel{fmt::format("dojo_kernel{}", count_++)};
  kernels_ += head_of(kernel.name, launch.threads, taken, unit) + printer.text() + "}\n\n";
  for (const Binding& binding : taken) {
    kernel.arguments.push_back(on_host.at(binding.identifier));
  }
  return kernel;
}

std::string DeviceCode::text() const {
  const bool is_opencl = target_.is(Architecture::OpenCl);
  const std::string code = in_device_words(helpers_.text() + kernels_, is_opencl);
  if (is_opencl) {
    return fmt::format("static const char dojo_device_source[] ={};\n\n",
                       as_string_lines(std::string(c_text::opencl_spellings) + code));
  }
  return fmt::format("namespace dojo_device {{\n\n{}{}}}  // namespace dojo_device\n\n",
                     c_text::cuda_spellings, code);
}

}  // namespace dojo::emit
