// Leaves out whatever the reader would infer, so that a source program prints much as it was
// written. Each such omission mirrors a rule in src/frontend/notation.
#include "core/ir/print.h"

#include <algorithm>

#include "core/ir/control.h"
#include "core/ir/match.h"
#include "core/ir/print_expr.h"
#include "support/text.h"

namespace dojo {
namespace {

std::string marks_text(const Marks& marks) {
  std::string text = marks.parallel ? " parallel" : "";
  if (marks.level == GpuLevel::Grid) text += " grid";
  if (marks.binds_threads()) {
    text += fmt::format(" {}({})", marks.level == GpuLevel::Warp ? "warp" : "block", marks.threads);
  }
  if (marks.vector != 1) text += fmt::format(" vector({})", marks.vector);
  if (marks.interleave != 1) text += fmt::format(" interleave({})", marks.interleave);
  if (marks.unroll != 1) text += fmt::format(" unroll({})", marks.unroll);
  if (!marks.unit.empty()) text += fmt::format(" unit({})", marks.unit);
  return text;
}

std::string assignment_symbol(std::optional<Reduction> accumulate) {
  if (!accumulate) return "=";
  const Op op = combiner(*accumulate);
  const Operator* spelling = operator_for(op);
  return fmt::format("{}=", spelling != nullptr ? spelling->symbol : op_name(op));
}

/// Whether `indices` bring in `names` in that order, and never two at once.
bool appear_in_order(const std::vector<std::string>& names, const std::vector<Index>& indices) {
  Names waiting(names.begin(), names.end());
  std::vector<std::string> order;
  for (const Index& index : indices) {
    const std::size_t before = order.size();
    for (const std::string& variable : variables_of(index)) {
      if (waiting.erase(variable) != 0) order.push_back(variable);
    }
    if (order.size() > before + 1) return false;
  }
  return order == names;
}

std::vector<std::string> index_names(const Assign& assign) {
  std::vector<std::string> names;
  names.reserve(assign.ranges.size());
  for (const Range& range : assign.ranges) {
    names.push_back(range.name);
  }
  return names;
}

/// Whether the statement writes the new buffer with no need for it to exist already.
bool initialises(const Stmt& stmt, const Buffer& buffer) {
  const auto* assign = stmt.as<Assign>();
  return assign != nullptr && assign->target.buffer == buffer.name && !assign->stream &&
         !assign->accumulate && !buffers_read(Block{stmt}).contains(buffer.name);
}

/// Whether assigning to the undeclared name would declare this very buffer.
bool implies_declaration(const Assign& assign, const Buffer& buffer) {
  if (buffer.type != assign.value.type()) return false;
  for (std::size_t i = 0; i < buffer.shape.size(); ++i) {
    const auto spans_dimension = [&](const Range& range) {
      return assign.target.subscripts[i] == Index::variable(range.name) && range.step > 0 &&
             range.stop == buffer.shape[i];
    };
    if (std::ranges::none_of(assign.ranges, spans_dimension)) return false;
  }
  return true;
}

bool is_fill(const Assign& assign, const Buffer& buffer) {
  if (assign.ranges.size() != buffer.shape.size()) return false;
  for (std::size_t i = 0; i < buffer.shape.size(); ++i) {
    const Range whole{fill_index(i), 0, buffer.shape[i]};
    if (assign.ranges[i] != whole || assign.target.subscripts[i] != Index::variable(whole.name) ||
        depends_on(assign.value, whole.name)) {
      return false;
    }
  }
  return true;
}

class ProgramPrinter {
 public:
  ProgramPrinter(const Program& program, std::size_t depth)
      : exprs_(buffers_of(program)), depth_(depth) {}

  void heading(const Program& program, std::string_view keyword, std::size_t first_parameter) {
    signature(program, keyword, first_parameter);
    signature_end_ = text_.size();
    ++depth_;
    preamble(program);
  }

  void body(const Block& block) {
    statements(block);
    if (text_.size() == signature_end_) line("pass");
  }

  const std::string& text() const { return text_; }

 private:
  void line(const std::string& content) { text_ += std::string(4 * depth_, ' ') + content + "\n"; }

  std::string declaration(const Buffer& buffer) const {
    return fmt::format("{}{}: {}{}", buffer.is_shared ? "shared " : "", buffer.name,
                       type_name(buffer.type), exprs_.brackets(buffer.shape));
  }

  void signature(const Program& program, std::string_view keyword, std::size_t first_parameter) {
    std::vector<std::string> parameters;
    std::vector<std::string> results;
    for (const Parameter& parameter : std::span(program.parameters).subspan(first_parameter)) {
      const Buffer buffer = parameter.declared();
      switch (parameter.role) {
        case Role::Input:
          parameters.push_back((parameter.is_constant ? "const " : "") + declaration(buffer));
          break;
        case Role::InOut: parameters.push_back("inout " + declaration(buffer)); break;
        case Role::Size: parameters.push_back(buffer.name + ": size"); break;
        case Role::Result: results.push_back(declaration(buffer)); break;
      }
    }
    std::string arrow;
    if (results.size() == 1) arrow = " -> " + results[0];
    if (results.size() > 1) arrow = " -> (" + comma_separated(results) + ")";
    line(fmt::format("{} {}({}){}:", keyword, program.name, comma_separated(parameters), arrow));
  }

  void preamble(const Program& program) {
    std::vector<Index> dimensions;
    for (const Parameter& parameter : program.parameters) {
      const std::vector<Index>& shape = parameter.buffer.shape;
      dimensions.insert(dimensions.end(), shape.begin(), shape.end());
    }
    if (!appear_in_order(program.sizes, dimensions))
      line("sizes " + comma_separated(program.sizes));
    if (program.strict) line("strict");
    for (const Expr& requirement : program.requirements) {
      line("require " + exprs_.expr(requirement).exact.text);
    }
  }

  void indented(const std::string& head, const Block& block) {
    line(head + ":");
    ++depth_;
    statements(block);
    if (block.empty()) line("pass");
    --depth_;
  }

  void statements(const Block& block) {
    for (std::size_t i = 0; i < block.size(); ++i) {
      const auto* declare = block[i].as<Declare>();
      if (declare != nullptr && i + 1 < block.size() &&
          initialises(block[i + 1], declare->buffer)) {
        definition(declare->buffer, *block[++i].as<Assign>());
      } else {
        statement(block[i]);
      }
    }
  }

  void statement(const Stmt& stmt) {
    match(
        stmt, [&](const Declare& declare) { line(declaration(declare.buffer)); },
        [&](const Assign& assign) { assignment(assign, /*declares=*/false); },
        [&](const Loop& loop) { repetition(loop); },
        [&](const If& branch) { branches("if", branch); },
        [&](const Prefetch& hint) { line("prefetch " + exprs_.access(hint.access)); },
        [&](const Raise& raise) { line("raise " + as_json_string(raise.message)); });
  }

  void repetition(const Loop& loop) {
    if (const If* step = as_while(loop)) {
      const std::string condition = exprs_.expr(step->condition).exact.text;
      indented(fmt::format("while {} as {}", condition, loop.range.name), step->then_block);
    } else {
      indented("for " + exprs_.range(loop.range) + marks_text(loop.marks), loop.body);
    }
  }

  void branches(const std::string& keyword, const If& branch) {
    indented(keyword + " " + exprs_.expr(branch.condition).exact.text, branch.then_block);
    const Block& rest = branch.else_block;
    if (rest.size() == 1 && rest[0].as<If>() != nullptr) {
      branches("elif", *rest[0].as<If>());
    } else if (!rest.empty()) {
      indented("else", rest);
    }
  }

  /// A declaration together with the assignment that follows it.
  void definition(const Buffer& buffer, const Assign& assign) {
    const bool implied = !buffer.is_shared && implies_declaration(assign, buffer);
    const bool reads_better_as_fill =
        !buffer.shape.empty() || assign.value.as<Constant>() != nullptr;
    if (is_fill(assign, buffer) && (reads_better_as_fill || !implied)) {
      line(declaration(buffer) + " = " + stored_value(assign) + label(assign));
      return;
    }
    if (!implied) line(declaration(buffer));
    assignment(assign, implied);
  }

  void assignment(const Assign& assign, bool declares) {
    line(fmt::format("{}{} {} {}{}{}", assign.stream ? "stream " : "", exprs_.access(assign.target),
                     assignment_symbol(assign.accumulate),
                     declares ? exprs_.expr(assign.value).exact.text : stored_value(assign),
                     trailing_ranges(assign, declares), label(assign)));
  }

  std::string stored_value(const Assign& assign) const {
    const Wording wording = exprs_.expr(assign.value);
    return wording.loose.value_or(wording.exact).text;
  }

  std::string trailing_ranges(const Assign& assign, bool declares) const {
    const bool order_is_implied = appear_in_order(index_names(assign), assign.target.subscripts);
    const Access* target = declares ? nullptr : &assign.target;
    std::vector<std::string> written;
    for (std::span<const Range> rest = assign.ranges; !rest.empty(); rest = rest.subspan(1)) {
      if (order_is_implied && exprs_.is_implied(rest, assign.value, target)) continue;
      written.push_back(exprs_.range(rest[0]));
    }
    return written.empty() ? "" : " for " + comma_separated(written);
  }

  std::string label(const Assign& assign) {
    const bool is_default = assign.name == labels_.next(assign.target.buffer);
    labels_.take(assign.name);
    return is_default ? "" : " as " + assign.name;
  }

  ExprPrinter exprs_;
  NamePool labels_;
  std::string text_;
  std::size_t depth_;
  std::size_t signature_end_ = 0;
};

}  // namespace

std::string to_text(const Program& program) {
  ProgramPrinter printer(program, 0);
  printer.heading(program, "kernel", 0);
  printer.body(program.body);
  return printer.text();
}

std::string heading_text(const Program& program, std::string_view keyword,
                         std::size_t first_parameter, std::size_t depth) {
  ProgramPrinter printer(program, depth);
  printer.heading(program, keyword, first_parameter);
  return printer.text();
}

std::string to_text(const Expr& expr) { return ExprPrinter().expr(expr).exact.text; }
std::string to_text(const Index& index) { return ExprPrinter().index(index); }
std::string to_text(const Access& access) { return ExprPrinter().access(access); }

}  // namespace dojo
