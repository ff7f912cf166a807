#include "backend/emit/statements.h"

#include <algorithm>

#include "backend/emit/block.h"
#include "backend/emit/threads.h"
#include "backend/emit/values.h"
#include "core/ir/control.h"

namespace dojo::emit {
namespace {

class CpuPrinter : public BlockPrinter {
 public:
  /// `callees` gets the functions made of threaded loops; it is null inside such a function.
  CpuPrinter(Unit& unit, std::string* callees) : BlockPrinter(unit), callees_(callees) {}

 private:
  void print_allocate(const code::Allocate& allocate) override {
    if (allocate.region) {
      bind_region(allocate, *allocate.region);
      return;
    }
    const Binding binding{.identifier = unit().identifiers.of(allocate.name),
                          .type = unit().helpers.type(allocate.type),
                          .kind = Binding::Kind::Array};
    unit().scope.declare(allocate.name, binding);
    out().line("_Alignas(DOJO_LINE) {} {}[{}];", binding.type, binding.identifier,
               std::max<std::int64_t>(allocate.stack_elements, 1));
  }

  /// A region is a restrict parameter, named after the first buffer that it holds.
  void bind_region(const code::Allocate& allocate, int number) {
    const code::Region& region = unit().function.workspace.at(number);
    const bool in_threaded_loop = callees_ == nullptr;
    if (region.type != allocate.type || (in_threaded_loop && !region.per_thread)) {
      internal_error(allocate.name + " does not suit its part of the workspace");
    }
    std::optional<Binding>& pointer = unit().regions.at(number);
    if (!pointer) {
      pointer = {.identifier = unit().identifiers.fresh(allocate.name),
                 .type = unit().helpers.type(region.type),
                 .kind = Binding::Kind::Array};
    }
    if (in_threaded_loop) {
      pointer->stride = unit().identifiers.own(pointer->identifier + "_stride");
      unit().scope.capture(*pointer);
    }
    Binding binding = *pointer;
    binding.stride.clear();
    unit().scope.declare(allocate.name, binding);
  }

  void print_report(const code::ReportBadSubscript& report) override {
    raise_status(unit().errors.bad_subscript(report.buffer));
  }

  void print_raise(const Raise& raise) override {
    const std::string code = unit().errors.raised(raise.message);
    if (reported_arrays(unit().function.body).empty()) {
      out().line("return {};", code);
    } else {
      out().line("return {0} ? {0} : {1};", unit().identifiers.own("status"), code);
    }
  }

  void raise_status(const std::string& code) {
    const std::string& status = unit().identifiers.own("status");
    out().line("{0} = {1}({0}, {2});", status, unit().helpers.function("max", {Type::I32}), code);
    if (has_while(unit().function.program.body)) out().line("if ({0}) return {0};", status);
  }

  void print_for(const code::For& loop) override {
    if (loop.threading && unit().target.threads > 1) {
      print_threaded(loop, *loop.threading);
      return;
    }
    BlockPrinter::print_for(loop);
    if (loop.threading) out().paste(print_closing(*loop.threading, unit()));
  }

  void print_threaded(const code::For& loop, const code::Threading& threading) {
    if (callees_ == nullptr) internal_error("threaded loops nest");
    unit().scope.begin_function();
    CpuPrinter inner(unit(), nullptr);
    inner.print_loop(loop, unit().identifiers.own("start"), unit().identifiers.own("stop"));
    const ThreadedLoop threaded{
        .name = unit().identifiers.fresh(unit().name + "." + loop.range.name),
        .step = loop.range.step,
        .threading = threading,
        .reports = !reported_arrays(loop.body).empty(),
        .captured = unit().scope.end_function(),
        .loop = inner.text()};
    *callees_ += define_threaded(threaded, unit());
    const std::string run = call_threaded(threaded, print_index(loop.range.start, unit()),
                                          print_index(loop.range.stop, unit()),
                                          print_value(threading.worthwhile, unit()), unit());
    if (threaded.reports) {
      raise_status(run);
    } else {
      out().line("{};", run);
    }
  }

  std::string* callees_;
};

std::vector<std::string> body_parameters(const Unit& unit) {
  std::vector<std::string> declarations;
  declarations.reserve(unit.parameters.size());
  for (const Binding& parameter : unit.parameters) {
    declarations.push_back(parameter.parameter());
  }
  for (const std::optional<Binding>& region : unit.regions) {
    if (!region) continue;
    declarations.push_back(region->parameter());
    if (!region->stride.empty()) declarations.push_back("i64 " + region->stride);
  }
  return declarations;
}

}  // namespace

std::string print_body(const std::string& name, Unit& unit) {
  const bool reports = add_subscript_errors(unit);
  std::string callees;
  CpuPrinter printer(unit, &callees);
  printer.print_block(unit.function.body);

  const std::string& status = unit.identifiers.own("status");
  Writer out;
  out.open("DOJO_SEPARATE int {}({})", name, parameter_list(body_parameters(unit)));
  if (reports) out.line("int {} = {};", status, unit.errors.ok());
  if (unit.uses_threads) out.line("int {} = 0;", unit.identifiers.own("workers"));
  out.paste(printer.text());
  out.line("return {};", reports ? status : unit.errors.ok());
  out.close();
  return callees + out.text();
}

}  // namespace dojo::emit
