#include "backend/emit/plan.h"

#include <algorithm>

#include "backend/emit/text.h"
#include "backend/emit/values.h"
#include "core/ir/print.h"

namespace dojo::emit {
namespace {

/// Whether the form alone shows that sizes cannot make the index negative.
bool is_plainly_natural(const Index& index) {
  const auto is_natural_atom = [](const Atom& atom) {
    return atom->kind == AtomKind::Max ? std::ranges::any_of(atom->operands, is_plainly_natural)
                                       : std::ranges::all_of(atom->operands, is_plainly_natural);
  };
  return index.constant_term() >= 0 && std::ranges::all_of(index.terms(), [&](const Term& term) {
           return term.coefficient > 0 && std::ranges::all_of(term.factors, is_natural_atom);
         });
}

struct Dimension {
  std::string array;
  Index extent;
};

std::vector<Dimension> doubtful_dimensions(const Program& program) {
  std::vector<Dimension> found;
  for (const Parameter& parameter : program.parameters) {
    for (const Index& extent : parameter.buffer.shape) {
      if (is_plainly_natural(extent)) continue;
      if (std::ranges::count(found, extent, &Dimension::extent) > 0) continue;
      found.push_back({parameter.buffer.name, extent});
    }
  }
  return found;
}

class PlanPrinter {
 public:
  explicit PlanPrinter(Unit& unit)
      : unit_(unit),
        program_(unit.function.program),
        offsets_(unit.identifiers.own("offsets")),
        overflow_(unit.identifiers.own("overflow")) {}

  std::string print(const std::string& name) {
    std::string sizes;
    for (const std::string& size : program_.all_sizes()) {
      sizes += "i64 " + unit_.identifiers.of(size) + ", ";
    }
    out_.line("/* Checks the sizes, and lays out the workspace. */");
    out_.open("static int {}({}i64 *{})", name, sizes, offsets_);
    out_.line("bool {} = false;", overflow_);
    check_sizes();
    check_arrays();
    check_requirements();
    lay_out_workspace();
    out_.line("return {} ? {} : {};", overflow_, unit_.errors.too_large(), unit_.errors.ok());
    out_.close();
    return out_.text();
  }

 private:
  void check_sizes() {
    for (const std::string& size : program_.all_sizes()) {
      refuse_if(unit_.identifiers.of(size) + " < 0", "ERROR_NEGATIVE_" + size,
                fmt::format("the size {} is negative", size));
      const Parameter* given = program_.parameter(size);
      if (!given || given->role != Role::Size) continue;
      // No array's bytes limit it, and bounds and masks need room to add to it.
      out_.line("if ({} > (i64)1 << 62) return {};", unit_.identifiers.of(size),
                unit_.errors.too_large());
    }
  }

  void check_arrays() {
    std::vector<std::string> counted;
    for (const Parameter& parameter : program_.parameters) {
      if (parameter.buffer.shape.empty()) continue;
      const std::string count = bytes_of(parameter.buffer.type, parameter.buffer.shape);
      if (std::ranges::count(counted, count) == 0) out_.line("{};", count);
      counted.push_back(count);
    }
    out_.line("if ({}) return {};", overflow_, unit_.errors.too_large());
    for (const auto& [array, extent] : doubtful_dimensions(program_)) {
      refuse_if(print_index(extent, unit_).text + " < 0", "ERROR_SHAPE_" + array,
                fmt::format("the dimension {} of {} is negative", to_text(extent), array));
    }
  }

  void check_requirements() {
    for (std::size_t number = 0; number < program_.requirements.size(); ++number) {
      const Expression holds =
          print_value(unit_.function.requirements.at(number), unit_, Overflow::Checked);
      refuse_if(prefix("!", holds).text, fmt::format("ERROR_REQUIREMENT_{}", number + 1),
                "the sizes do not meet the requirement " + to_text(program_.requirements[number]));
    }
  }

  void lay_out_workspace() {
    out_.line("{}[0] = 0;", offsets_);
    for (std::size_t number = 0; number < unit_.function.workspace.size(); ++number) {
      const code::Region& region = unit_.function.workspace[number];
      out_.line("{0}[{1}] = {2}({0}[{3}], {4}, {5}, &{6});", offsets_, number + 1,
                unit_.helpers.function("region_end", {Type::I64}), number,
                bytes_of(region.type, region.shape), region.per_thread ? "DOJO_THREADS" : "1",
                overflow_);
    }
  }

  std::string bytes_of(Type type, const std::vector<Index>& shape) {
    if (shape.empty()) return std::to_string(byte_size(type));
    std::vector<std::string> extents;
    extents.reserve(shape.size());
    for (const Index& extent : shape) {
      extents.push_back(print_index(extent, unit_, Overflow::Checked).text);
    }
    return fmt::format("{}({}, {}, DOJO_LIST({}), &{})",
                       unit_.helpers.function("array_bytes", {Type::I64}), byte_size(type),
                       shape.size(), joined(extents), overflow_);
  }

  void refuse_if(const std::string& condition, const std::string& hint,
                 const std::string& message) {
    out_.line("if ({}) return {};", condition, unit_.errors.code(hint, message));
  }

  Unit& unit_;
  const Program& program_;
  std::string offsets_;
  std::string overflow_;
  Writer out_;
};

}  // namespace

std::vector<std::string> requirement_texts(const Program& program) {
  std::vector<std::string> texts;
  for (const Dimension& dimension : doubtful_dimensions(program)) {
    texts.push_back(to_text(dimension.extent) + " >= 0");
  }
  for (const Expr& requirement : program.requirements) {
    texts.push_back(to_text(requirement));
  }
  return texts;
}

std::string print_plan(const std::string& name, Unit& unit) {
  return PlanPrinter(unit).print(name);
}

}  // namespace dojo::emit
