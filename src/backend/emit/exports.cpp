#include "backend/emit/exports.h"

#include <algorithm>

#include "backend/emit/processor.h"
#include "backend/emit/text.h"

namespace dojo::emit {
namespace {

using Strings = std::vector<std::string>;

Strings with(Strings list, std::initializer_list<std::string> more) {
  list.insert(list.end(), more);
  return list;
}

Strings unpacked_arguments(Unit& unit) {
  Strings arguments;
  int sizes = 0;
  int pointers = 0;
  for (const Parameter& parameter : arguments_of(unit.function.program)) {
    if (parameter.role == Role::Size) {
      arguments.push_back(fmt::format("{}[{}]", unit.identifiers.own("sizes"), sizes++));
      continue;
    }
    // Any byte but 0 is true, though C's bool may hold only 1.
    const Type type = parameter.buffer.type == Type::Bool ? Type::U8 : parameter.buffer.type;
    const std::string read =
        parameter.passes_by_value() ? fmt::format("*(const {} *)", element_of(type).c_type) : "";
    arguments.push_back(
        fmt::format("{}{}[{}]", read, unit.identifiers.own("arguments"), pointers++));
  }
  return arguments;
}

class ExportPrinter {
 public:
  ExportPrinter(std::string plan, std::string body, Unit& unit)
      : unit_(unit),
        plan_(std::move(plan)),
        body_(std::move(body)),
        call_(own(unit.name + "_call")),
        offsets_(own("offsets")),
        workspace_(own("workspace")),
        status_(own("status")),
        regions_(unit.regions.size()) {}

  std::string print() {
    const Prototypes prototypes = prototypes_of(unit_);
    tests_processor_ = true;
    print_call();
    print_forwarding(prototypes.plain, passed_arguments(), "NULL", "true");
    print_workspace_bytes(prototypes.workspace_bytes);
    print_forwarding(prototypes.with_workspace, passed_arguments(), workspace_, "false");
    out_.paste(print_error_string(prototypes.error_string, unit_));
    return out_.text() + print_packed_exports(unit_, {unit_.name});
  }

  std::string print_inner() {
    print_call();
    print_packed();
    out_.paste(print_error_string("DOJO_KERNEL " + prototypes_of(unit_).error_string, unit_));
    return out_.text();
  }

 private:
  /// Exports call this rather than each other, which another library could interpose on.
  void print_call() {
    out_.open("static int {}({})", call_,
              joined(with(public_parameters(unit_),
                          {"void *" + workspace_, "bool " + own("allocates")})));
    out_.line("i64 {}[{}];", offsets_, regions_ + 1);
    out_.line("int {} = {};", status_, plan_call());
    out_.line("if ({0} != {1}) return {0};", status_, unit_.errors.ok());
    if (regions_ == 0) {
      out_.line("return {}({});", body_, joined(body_arguments()));
    } else {
      print_run_in_workspace();
    }
    end_function();
  }

  void print_run_in_workspace() {
    const std::string allocates = own("allocates");
    out_.line("if ({}) {} = DOJO_ALLOCATE({});", allocates, workspace_, workspace_size());
    out_.line("if (!{}) return {} ? {} : {};", workspace_, allocates, unit_.errors.out_of_memory(),
              unit_.errors.no_workspace());
    out_.line("char *const {0} = (char *){1} + -(uintptr_t){1} % DOJO_LINE;", own("aligned"),
              workspace_);
    out_.line("{} = {}({});", status_, body_, joined(body_arguments()));
    out_.line("if ({}) DOJO_FREE({});", allocates, workspace_);
    out_.line("return {};", status_);
  }

  Strings body_arguments() {
    Strings arguments;
    for (const Parameter& parameter : arguments_of(unit_.function.program)) {
      const Type type = parameter.buffer.type;
      const std::string& name = unit_.identifiers.of(parameter.buffer.name);
      const bool is_code = parameter.passes_by_value() && (type == Type::F16 || type == Type::BF16);
      if (parameter.passes_by_value() && is_nibble(type)) {
        arguments.push_back(
            fmt::format("{}({})", unit_.helpers.function("convert", {type, Type::I32}), name));
        continue;
      }
      arguments.push_back(
          is_code ? fmt::format("{}({})", unit_.helpers.function("decode", {type}), name) : name);
    }
    for (std::size_t number = 0; number < regions_; ++number) {
      const std::optional<Binding>& region = unit_.regions[number];
      if (!region) continue;
      arguments.push_back(
          fmt::format("({} *)({} + {}[{}])", region->type, own("aligned"), offsets_, number));
      if (region->stride.empty()) continue;
      arguments.push_back(fmt::format("({0}[{1}] - {0}[{2}]) / DOJO_THREADS / sizeof({3})",
                                      offsets_, number + 1, number, region->type));
    }
    return arguments;
  }

  void print_forwarding(const std::string& prototype, const Strings& arguments,
                        const std::string& workspace, const std::string& allocates) {
    begin_export(prototype, tests_processor_ ? unit_.errors.wrong_processor() : "");
    out_.line("return {}({});", call_, joined(with(arguments, {workspace, allocates})));
    end_function();
  }

  void print_workspace_bytes(const std::string& prototype, const Strings& preamble = {}) {
    begin_export(prototype, "0");
    for (const std::string& line : preamble) {
      out_.line("{}", line);
    }
    if (regions_ == 0) {
      out_.line("return 0;");
    } else {
      out_.line("i64 {}[{}];", offsets_, regions_ + 1);
      out_.line("return {} == {} ? {} : 0;", plan_call(), unit_.errors.ok(), workspace_size());
    }
    end_function();
  }

  void print_packed() {
    const std::string linkage = "DOJO_KERNEL ";
    const std::string sizes = own("sizes");
    Strings unpacking = size_names(unit_, "const i64 ");
    for (std::size_t number = 0; number < unpacking.size(); ++number) {
      unpacking[number] += fmt::format(" = {}[{}];", sizes, number);
    }
    print_forwarding(
        linkage + fmt::format("int {}_packed(void *const *{}, const int64_t *{}, void *{})",
                              unit_.name, own("arguments"), sizes, workspace_),
        unpacked_arguments(unit_), workspace_, "!" + workspace_);
    print_workspace_bytes(
        linkage +
            fmt::format("size_t {}_packed_workspace_bytes(const int64_t *{})", unit_.name, sizes),
        unpacking);
  }

  Strings passed_arguments() const {
    Strings arguments(unit_.parameters.size());
    std::ranges::transform(unit_.parameters, arguments.begin(), &Binding::identifier);
    return arguments;
  }

  std::string plan_call() {
    return fmt::format("{}({})", plan_, joined(with(size_names(unit_), {offsets_})));
  }

  /// Has room to align the start.
  std::string workspace_size() const {
    return fmt::format("(size_t){}[{}] + DOJO_LINE - 1", offsets_, regions_);
  }

  void begin_export(const std::string& prototype, const std::string& refusal) {
    out_.open("{}{}", tests_processor_ ? "DOJO_ANYWHERE " : "", prototype);
    if (tests_processor_) out_.line("{}", processor_test(refusal));
  }

  void end_function() {
    out_.close();
    out_.blank();
  }

  std::string own(const std::string& name) { return unit_.identifiers.own(name); }

  Unit& unit_;
  std::string plan_;
  std::string body_;
  std::string call_;
  std::string offsets_;
  std::string workspace_;
  std::string status_;
  std::size_t regions_;
  /// An inner kernel is reached only through exports that do.
  bool tests_processor_ = false;
  Writer out_;
};

}  // namespace

Strings public_parameters(Unit& unit) {
  Strings declarations;
  for (const Parameter& parameter : arguments_of(unit.function.program)) {
    const bool by_value = parameter.passes_by_value();
    declarations.push_back(
        fmt::format("{}{} {}{}", !by_value && parameter.role == Role::Input ? "const " : "",
                    element_of(parameter.buffer.type).c_type, by_value ? "" : "*",
                    unit.identifiers.of(parameter.buffer.name)));
  }
  return declarations;
}

Strings argument_addresses(Unit& unit) {
  Strings addresses;
  for (const Parameter& parameter : unit.function.program.parameters) {
    if (parameter.role == Role::Size) continue;
    addresses.push_back(fmt::format("(void *){}{}", parameter.passes_by_value() ? "&" : "",
                                    unit.identifiers.of(parameter.buffer.name)));
  }
  return addresses;
}

Strings size_names(Unit& unit, const std::string& before) {
  Strings names = unit.function.program.all_sizes();
  for (std::string& name : names) {
    name = before + unit.identifiers.of(name);
  }
  return names;
}

std::string print_error_string(const std::string& prototype, Unit& unit) {
  Writer out;
  out.open("{}", prototype);
  out.open("switch ({})", unit.identifiers.own("code"));
  for (const ErrorCodes::Code& code : unit.errors.all()) {
    out.line("case {}: return {};", code.constant, string_literal(code.message));
  }
  out.line("default: return \"unknown error code\";");
  out.close();
  out.close();
  out.blank();
  return out.text();
}

std::string print_packed_exports(Unit& unit, const PublicCall& call) {
  const std::string sizes = unit.identifiers.own("sizes");
  const std::string workspace = unit.identifiers.own("workspace");
  Strings arguments = unpacked_arguments(unit);
  if (!call.handle.empty()) arguments.insert(arguments.begin(), call.handle);
  Strings each_size;
  while (each_size.size() < size_names(unit).size()) {
    each_size.push_back(fmt::format("{}[{}]", sizes, each_size.size()));
  }

  Writer out;
  out.line("#ifdef DOJO_PACKED_CALL");
  out.open("DOJO_ANYWHERE int {}_packed(void *const *{}, const int64_t *{}, void *{})", unit.name,
           unit.identifiers.own("arguments"), sizes, workspace);
  out.line("if (!{}) return {}({});", workspace, call.name, joined(arguments));
  out.line("return {}_with_workspace({});", call.name, joined(with(arguments, {workspace})));
  out.close();
  out.blank();
  out.open("DOJO_ANYWHERE size_t {}_packed_workspace_bytes(const int64_t *{})", unit.name, sizes);
  out.line("return {}_workspace_bytes({});", unit.name, joined(each_size));
  out.close();
  out.line("#endif");
  return out.text();
}

std::string print_inner_exports(const std::string& plan, const std::string& body, Unit& unit) {
  return ExportPrinter(plan, body, unit).print_inner();
}

Prototypes prototypes_of(Unit& unit) {
  const Strings parameters = public_parameters(unit);
  const std::string workspace = "void *" + unit.identifiers.own("workspace");
  return {.plain = fmt::format("int {}({})", unit.name, parameter_list(parameters)),
          .workspace_bytes = fmt::format("size_t {}_workspace_bytes({})", unit.name,
                                         parameter_list(size_names(unit, "int64_t "))),
          .with_workspace = fmt::format("int {}_with_workspace({})", unit.name,
                                        joined(with(parameters, {workspace}))),
          .error_string = fmt::format("const char *{}_error_string(int {})", unit.name,
                                      unit.identifiers.own("code"))};
}

std::string print_exports(const std::string& plan, const std::string& body, Unit& unit) {
  return ExportPrinter(plan, body, unit).print();
}

}  // namespace dojo::emit
