#include "emit/statements.h"

#include <algorithm>

#include "emit/text.h"
#include "emit/threads.h"
#include "emit/values.h"

namespace dojo::emit {
namespace {

void collect_reports(const code::Statements& block, std::vector<std::string>& arrays) {
  for (const code::Statement& statement : block) {
    if (const auto* report = std::get_if<code::ReportBadSubscript>(&statement.value)) {
      if (std::ranges::count(arrays, report->buffer) == 0) arrays.push_back(report->buffer);
    } else if (const auto* branch = std::get_if<code::Branch>(&statement.value)) {
      collect_reports(branch->then_block, arrays);
      collect_reports(branch->else_block, arrays);
    } else if (const auto* loop = std::get_if<code::For>(&statement.value)) {
      collect_reports(loop->body, arrays);
    }
  }
}

/// The arrays whose subscripts the block tests, in order.
std::vector<std::string> reported_arrays(const code::Statements& block) {
  std::vector<std::string> arrays;
  collect_reports(block, arrays);
  return arrays;
}

/// Prints statements inside one C function.
class StatementPrinter {
 public:
  /// `callees` gets the functions made of threaded loops; it is null inside such a function.
  StatementPrinter(Unit& unit, std::string* callees) : unit_(unit), callees_(callees) {}

  void print(const code::Statements& block) {
    for (const code::Statement& statement : block) {
      std::visit([this](const auto& node) { this->print(node); }, statement.value);
    }
  }

  /// The lines so far, indented as a function's body.
  const std::string& text() const { return out_.text(); }

 private:
  void print(const code::Let& let) {
    const std::string value = print_value(let.value, unit_).text;
    const Binding binding{
        .identifier = unit_.identifiers.of(let.name),
        .type = unit_.helpers.type(let.value->type),
        .kind = let.value->type.lanes == 1 ? Binding::Kind::Scalar : Binding::Kind::Vector,
        .is_mutable = let.is_mutable};
    unit_.scope.declare(let.name, binding);
    out_.line("{}{} {} = {};", let.is_mutable ? "" : "const ", binding.type, binding.identifier,
              value);
  }

  void print(const code::Set& set) {
    out_.line("{} = {};", unit_.scope.use(set.name).identifier, print_value(set.value, unit_).text);
  }

  void print(const code::Effect& effect) { out_.line("{};", print_value(effect.call, unit_).text); }

  void print(const code::Allocate& allocate) {
    if (allocate.region) {
      bind_region(allocate, *allocate.region);
      return;
    }
    const Binding binding{.identifier = unit_.identifiers.of(allocate.name),
                          .type = unit_.helpers.type(allocate.type),
                          .kind = Binding::Kind::Array};
    unit_.scope.declare(allocate.name, binding);
    out_.line("_Alignas(DOJO_LINE) {} {}[{}];", binding.type, binding.identifier,
              std::max<std::int64_t>(allocate.stack_elements, 1));
  }

  /// A region is a restrict parameter, named after the first buffer that it holds.
  void bind_region(const code::Allocate& allocate, int number) {
    const code::Region& region = unit_.function.workspace.at(number);
    const bool in_threaded_loop = callees_ == nullptr;
    if (region.type != allocate.type || (in_threaded_loop && !region.per_thread)) {
      internal_error(allocate.name + " does not suit its part of the workspace");
    }
    std::optional<Binding>& pointer = unit_.regions.at(number);
    if (!pointer) {
      pointer = {.identifier = unit_.identifiers.fresh(allocate.name),
                 .type = unit_.helpers.type(region.type),
                 .kind = Binding::Kind::Array};
    }
    if (in_threaded_loop) {
      pointer->stride = unit_.identifiers.own(pointer->identifier + "_stride");
      unit_.scope.capture(*pointer);
    }
    Binding binding = *pointer;
    binding.stride.clear();
    unit_.scope.declare(allocate.name, binding);
  }

  void print(const code::Branch& branch) {
    out_.open("if ({})", print_value(branch.condition, unit_).text);
    print(branch.then_block);
    if (!branch.else_block.empty()) {
      out_.open("}} else");
      print(branch.else_block);
    }
    out_.close();
  }

  void print(const code::ReportBadSubscript& report) {
    raise_status(unit_.errors.bad_subscript(report.buffer));
  }

  void raise_status(const std::string& code) {
    out_.line("{0} = {1}({0}, {2});", unit_.identifiers.own("status"),
              unit_.helpers.function("max", {Type::I32}), code);
  }

  void print(const code::For& loop) {
    if (loop.threading && unit_.target.threads > 1) {
      print_threaded(loop, *loop.threading);
      return;
    }
    const Range& range = loop.range;
    std::string start = print_index(range.start, unit_).text;
    std::string stop = print_index(range.stop, unit_).text;
    if (!is_fixed(range.stop)) {
      const std::string& variable = unit_.identifiers.own(range.name + ".stop");
      start += fmt::format(", {} = {}", variable, stop);
      stop = variable;
    }
    print_loop(loop, start, stop);
    if (loop.threading && loop.threading->fence)
      out_.line("{}();", unit_.helpers.function("fence"));
  }

  /// Whether the bound is a number or a name that keeps its value.
  bool is_fixed(const Index& bound) {
    const std::string* variable = bound.as_variable();
    return variable != nullptr ? !unit_.scope.use(*variable).is_mutable : bound.terms().empty();
  }

  void print_loop(const code::For& loop, const std::string& start, const std::string& stop) {
    const std::string& index = unit_.identifiers.of(loop.range.name);
    const std::int64_t step = loop.range.step;
    unit_.scope.declare(loop.range.name, {.identifier = index, .type = "i64"});
    out_.open("for (i64 {0} = {1}; {0} {2} {3}; {4})", index, start, step > 0 ? '<' : '>', stop,
              step == 1 ? "++" + index : fmt::format("{} += {}", index, literal(step).text));
    print(loop.body);
    out_.close();
  }

  void print_threaded(const code::For& loop, const code::Threading& threading) {
    if (callees_ == nullptr) internal_error("threaded loops nest");
    unit_.scope.begin_function();
    StatementPrinter inner(unit_, nullptr);
    inner.print_loop(loop, unit_.identifiers.own("start"), unit_.identifiers.own("stop"));
    const ThreadedLoop threaded{.name = unit_.identifiers.fresh(unit_.name + "." + loop.range.name),
                                .step = loop.range.step,
                                .threading = threading,
                                .reports = !reported_arrays(loop.body).empty(),
                                .captured = unit_.scope.end_function(),
                                .loop = inner.text()};
    *callees_ += define_threaded(threaded, unit_);
    const std::string run = call_threaded(threaded, print_index(loop.range.start, unit_),
                                          print_index(loop.range.stop, unit_),
                                          print_value(threading.worthwhile, unit_), unit_);
    if (threaded.reports) {
      raise_status(run);
    } else {
      out_.line("{};", run);
    }
  }

  Unit& unit_;
  std::string* callees_;
  Writer out_{1};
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
  // A call returns the greatest code that it meets, which does not depend on timing. The array
  // that is tested first gets the greatest, since its fault may cause the others.
  const std::vector<std::string> reported = reported_arrays(unit.function.body);
  for (std::size_t count = reported.size(); count > 0; --count) {
    unit.errors.bad_subscript(reported[count - 1]);
  }
  std::string callees;
  StatementPrinter printer(unit, &callees);
  printer.print(unit.function.body);

  const std::string& status = unit.identifiers.own("status");
  Writer out;
  out.open("DOJO_SEPARATE int {}({})", name, parameter_list(body_parameters(unit)));
  if (!reported.empty()) out.line("int {} = {};", status, unit.errors.ok());
  if (unit.uses_threads) out.line("int {} = 0;", unit.identifiers.own("workers"));
  out.paste(printer.text());
  out.line("return {};", reported.empty() ? unit.errors.ok() : status);
  out.close();
  return callees + out.text();
}

}  // namespace dojo::emit
