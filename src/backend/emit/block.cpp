#include "backend/emit/block.h"

#include <algorithm>
#include <cmath>

#include "backend/emit/values.h"
#include "core/ir/control.h"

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
    } else if (const auto* launch = std::get_if<code::Launch>(&statement.value)) {
      collect_reports(launch->body, arrays);
    }
  }
}

}  // namespace

void BlockPrinter::print_block(const code::Statements& block) {
  for (const auto& [node] : block) {
    if (const auto* let = std::get_if<code::Let>(&node)) {
      print_let(*let);
    } else if (const auto* set = std::get_if<code::Set>(&node)) {
      out_.line("{} = {};", unit_.scope.use(set->name).identifier,
                print_value(set->value, unit_).text);
    } else if (const auto* effect = std::get_if<code::Effect>(&node)) {
      out_.line("{};", print_value(effect->call, unit_).text);
    } else if (const auto* allocate = std::get_if<code::Allocate>(&node)) {
      print_allocate(*allocate);
    } else if (const auto* branch = std::get_if<code::Branch>(&node)) {
      print_branch(*branch);
    } else if (const auto* loop = std::get_if<code::For>(&node)) {
      print_for(*loop);
    } else if (const auto* launch = std::get_if<code::Launch>(&node)) {
      print_launch(*launch);
    } else if (std::holds_alternative<code::Break>(node)) {
      out_.line("break;");
    } else if (const auto* raise = std::get_if<Raise>(&node)) {
      print_raise(*raise);
    } else {
      print_report(std::get<code::ReportBadSubscript>(node));
    }
  }
}

void BlockPrinter::print_report(const code::ReportBadSubscript& /*report*/) {
  internal_error("the host tests a subscript of a GPU's array");
}

void BlockPrinter::print_raise(const Raise& /*raise*/) {
  internal_error("the host raises a GPU's error");
}

void BlockPrinter::print_launch(const code::Launch& /*launch*/) {
  internal_error("only the host of a GPU launches kernels");
}

Binding BlockPrinter::declare_index(const std::string& name, const Interval& values,
                                    bool may_be_narrow) {
  const bool is_narrow = unit_.is_device && may_be_narrow && values.is_narrow();
  const Binding binding{.identifier = unit_.identifiers.of(name),
                        .type = unit_.helpers.type(is_narrow ? Type::I32 : Type::I64),
                        .values = values};
  unit_.scope.declare(name, binding);
  return binding;
}

void BlockPrinter::print_let(const code::Let& let) {
  const std::string value = print_value(let.value, unit_).text;
  const auto* index = std::get_if<Index>(&let.value->value);
  Binding binding;
  if (index && !let.is_mutable) {
    binding = declare_index(let.name, values_of(*index, unit_), true);
  } else {
    binding = {.identifier = unit_.identifiers.of(let.name),
               .type = unit_.helpers.type(let.value->type),
               .kind = let.value->type.lanes == 1 ? Binding::Kind::Scalar : Binding::Kind::Vector,
               .is_mutable = let.is_mutable};
    unit_.scope.declare(let.name, binding);
  }
  out_.line("{}{} {} = {};", let.is_mutable ? "" : "const ", binding.type, binding.identifier,
            value);
}

void BlockPrinter::print_branch(const code::Branch& branch) {
  const auto* known = std::get_if<Constant>(&branch.condition->value);
  if (known && known->integer != 0 && branch.else_block.empty()) {
    out_.line("{{");
  } else {
    out_.open("if ({})", print_value(branch.condition, unit_).text);
  }
  print_block(branch.then_block);
  if (!branch.else_block.empty()) {
    out_.open("}} else");
    print_block(branch.else_block);
  }
  out_.close();
}

void BlockPrinter::print_for(const code::For& loop) {
  const Range& range = loop.range;
  std::string start = print_index(range.start, unit_).text;
  std::string stop = print_index(range.stop, unit_).text;
  if (!is_fixed(range.stop)) {
    const std::string& variable = unit_.identifiers.own(range.name + ".stop");
    start += fmt::format(", {} = {}", variable, stop);
    stop = variable;
  }
  print_loop(loop, start, stop);
}

/// Whether the bound is a number or a name that keeps its value.
bool BlockPrinter::is_fixed(const Index& bound) const {
  const std::string* variable = bound.as_variable();
  return variable != nullptr ? !unit_.scope.use(*variable).is_mutable : bound.terms().empty();
}

void BlockPrinter::print_loop(const code::For& loop, const std::string& start,
                              const std::string& stop) {
  const std::int64_t step = loop.range.step;
  const Interval first = values_of(loop.range.start, unit_);
  const Interval end = values_of(loop.range.stop, unit_);
  const Interval values = step > 0 ? Interval{first.low, std::max(first.low, end.high - 1)}
                                   : Interval{std::min(first.high, end.low + 1), first.high};
  const double furthest =
      std::max(first.magnitude(), end.magnitude()) + std::abs(static_cast<double>(step));
  const Binding index = declare_index(loop.range.name, values, Interval{0, furthest}.is_narrow());
  const std::string& name = index.identifier;
  out_.open("for ({0} {1} = {2}; {1} {3} {4}; {5})", index.type, name, start, step > 0 ? '<' : '>',
            stop, step == 1 ? "++" + name : fmt::format("{} += {}", name, literal(step).text));
  print_block(loop.body);
  out_.close();
}

std::vector<std::string> reported_arrays(const code::Statements& block) {
  std::vector<std::string> arrays;
  collect_reports(block, arrays);
  return arrays;
}

std::vector<std::string> causes_of_failure(const code::Function& function) {
  std::vector<std::string> causes = raised_messages(function.program.body);
  if (!reported_arrays(function.body).empty()) causes.emplace_back(kBadIndex);
  return causes;
}

bool add_subscript_errors(Unit& unit) {
  // A call returns the greatest code that it meets, which does not depend on timing. The array
  // that is tested first gets the greatest, since its fault may cause the others.
  const std::vector<std::string> reported = reported_arrays(unit.function.body);
  for (std::size_t count = reported.size(); count > 0; --count) {
    unit.errors.bad_subscript(reported[count - 1]);
  }
  return !reported.empty();
}

}  // namespace dojo::emit
