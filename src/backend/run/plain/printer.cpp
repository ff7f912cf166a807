#include "backend/run/plain/printer.h"

#include <algorithm>

#include "backend/run/plain/values.h"
#include "core/ir/control.h"
#include "core/ir/traverse.h"

namespace dojo::plain {
namespace {

constexpr std::string_view kHostText =
#include "host.h.inc"
    ;
constexpr std::string_view kRuntimeText =
#include "runtime.c.inc"
    ;

/// Whether the body walks along rows as `lane` grows, and so across them as its own indices do.
bool reads_rows_along(const Expr& body, const std::string& lane) {
  bool along = false;
  bool across = false;
  for_each_expr(body, [&](const Expr& part) {
    const auto* load = part.as<Load>();
    if (load == nullptr) return;
    for (const Index& subscript : load->access.subscripts) {
      if (!depends_on(subscript, lane)) continue;
      (&subscript == &load->access.subscripts.back() ? along : across) = true;
    }
  });
  return along && !across;
}

/// The sums that are better taken for a row of results at once. A large matrix product would
/// otherwise miss the cache at every term.
void find_row_sums(const Expr& expr, const std::string& lane, std::vector<Expr>& sums) {
  if (const auto* reduce = expr.as<Reduce>()) {
    const bool is_ragged = std::ranges::any_of(
        reduce->ranges, [&](const Range& range) { return depends_on(range, lane); });
    const bool is_float_sum = reduce->reduction == Reduction::Sum && is_float(expr.type());
    if (is_float_sum && !is_ragged && reads_rows_along(reduce->body, lane)) sums.push_back(expr);
  } else if (const auto* cast = expr.as<Cast>()) {
    find_row_sums(cast->operand, lane, sums);
  } else if (const auto* apply = expr.as<Apply>()) {
    for (std::size_t operand = 0; operand < apply->operands.size(); ++operand) {
      if (!guard_of_operand(apply->op, operand))
        find_row_sums(apply->operands[operand], lane, sums);
    }
  }
}

bool reads_own_target(const Assign& assign) {
  Assign replacing = assign;
  replacing.accumulate.reset();
  return buffers_read(Block{Stmt::make(replacing)}).contains(assign.target.buffer);
}

class StatementPrinter {
 public:
  explicit StatementPrinter(const Program& program)
      : program_(program), buffers_(buffers_of(program)) {}

  std::string function() {
    std::string text = "static void run(void){\n";
    int number = 0;
    for (const std::string& size : program_.all_sizes()) {
      text += fmt::format("const i64 {}=host->sizes[{}];\n", values_.variable(size), number++);
    }
    number = 0;
    for (const Parameter& parameter : program_.parameters) {
      if (parameter.role == Role::Size) continue;
      text += extents(parameter.buffer);
      text += pointer(parameter.buffer, fmt::format("host->arrays[{}]", number++));
    }
    return text + block(program_.body) + "}\n";
  }

 private:
  std::string block(const Block& statements) {
    std::string text;
    for (const Stmt& stmt : statements) {
      text += std::visit([&](const auto& node) { return statement(node); }, stmt.node().value);
    }
    return text;
  }

  std::string extents(const Buffer& buffer) {
    std::string text;
    for (std::size_t axis = 0; axis < buffer.shape.size(); ++axis) {
      text += fmt::format("const i64 {}=max_integer({},0);\n", values_.extent(buffer.name, axis),
                          values_.index(buffer.shape[axis]));
    }
    return text;
  }

  std::string pointer(const Buffer& buffer, const std::string& memory) {
    return fmt::format("{} *restrict {}={};\n", stored_type(buffer.type),
                       values_.buffer(buffer.name), memory);
  }

  std::string statement(const Declare& declare) {
    const Buffer& buffer = declare.buffer;
    if (buffer.shape.empty()) {
      return fmt::format("{0} {1}[1];__builtin_memset({1},host->fill,sizeof {1});\n",
                         stored_type(buffer.type), values_.buffer(buffer.name));
    }
    std::string bytes = std::to_string(byte_size(buffer.type));
    for (std::size_t axis = 0; axis < buffer.shape.size(); ++axis) {
      bytes += '*' + values_.extent(buffer.name, axis);
    }
    return extents(buffer) + pointer(buffer, fmt::format("reserve({},{})", ++slots_, bytes));
  }

  std::string statement(const Loop& loop) {
    const If* step = as_while(loop);
    if (step == nullptr) return values_.loops({loop.range}, block(loop.body));
    const int first = 2 * conditions_++;
    return fmt::format(
        "for(i64 {0}=0;{1};++{0}){{begin_step({0});host->branches[{2}]=1;\n{3}}}\n"
        "host->branches[{2}+1]=1;\n",
        values_.variable(loop.range.name), values_.value(step->condition), first,
        block(step->then_block));
  }

  static std::string statement(const Raise& /*raise*/) { return "leave(kPlainRaised);\n"; }

  std::string statement(const If& branch) {
    const int first = 2 * conditions_++;
    const std::string when_true = block(branch.then_block);
    const std::string when_false = block(branch.else_block);
    return fmt::format("if({}){{host->branches[{}]=1;\n{}}}else{{host->branches[{}]=1;\n{}}}\n",
                       values_.value(branch.condition), first, when_true, first + 1, when_false);
  }

  static std::string statement(const Prefetch& /*prefetch*/) { return ""; }

  std::string statement(const Assign& assign) {
    if (!assign.ranges.empty() && reads_own_target(assign)) return read_then_write(assign);
    return for_each_element(assign, [&] {
      return write(assign, values_.position(assign.target), values_.value(assign.value));
    });
  }

  std::string write(const Assign& assign, const std::string& position, const std::string& value) {
    const Type stored = buffers_.at(assign.target.buffer).type;
    const std::string element = values_.element(assign.target.buffer, "at", stored);
    std::string result = "value";
    if (assign.accumulate) {
      result = values_.operation(combiner(*assign.accumulate), assign.value.type(),
                                 ValuePrinter::loaded(element, stored), result);
    }
    result = ValuePrinter::for_storing(result, stored);
    const std::string store =
        is_nibble(stored)
            ? fmt::format("set_nibble({},at,{})", values_.buffer(assign.target.buffer), result)
            : element + '=' + result;
    return fmt::format("{{const i64 at={};const {} value={};{};}}\n", position, value_type(stored),
                       value, store);
  }

  /// Slot 0 holds the writes that wait.
  std::string read_then_write(const Assign& assign) {
    const char* const member = is_float(assign.value.type()) ? "real" : "integer";
    const std::string counting = values_.loops(assign.ranges, "++count;\n");
    const std::string reading = for_each_element(assign, [&] {
      return fmt::format("next->position={};next->{}={};++next;\n", values_.position(assign.target),
                         member, values_.value(assign.value));
    });
    return fmt::format(
        "{{i64 count=0;\n{}struct Write *const first=reserve(0,count*sizeof(struct Write));\n"
        "struct Write *next=first;\n{}for(next=first;next<first+count;++next){}}}\n",
        counting, reading, write(assign, "next->position", fmt::format("next->{}", member)));
  }

  std::string for_each_element(const Assign& assign, const std::function<std::string()>& action) {
    std::vector<Expr> sums;
    if (!assign.ranges.empty() && assign.ranges.back().step == 1) {
      find_row_sums(assign.value, assign.ranges.back().name, sums);
    }
    if (sums.empty()) return values_.loops(assign.ranges, action());

    const Range& row = assign.ranges.back();
    const std::string along_row = fmt::format(
        "for(i64 lane=0;lane<lanes;++lane){{const i64 {}=base+lane;\n", values_.variable(row.name));
    std::string work;
    for (const Expr& sum : sums) {
      work += row_sum(sum, along_row);
    }
    work += along_row + action() + "}\n";
    values_.hoisted.clear();
    const std::string blocks = fmt::format(
        "for(i64 base={},end={};base<end;base+=LANES){{const i64 lanes=min_integer(end-base,LANES);"
        "\n{}}}\n",
        values_.index(row.start), values_.index(row.stop), work);
    return values_.loops({assign.ranges.begin(), assign.ranges.end() - 1}, blocks);
  }

  std::string row_sum(const Expr& sum, const std::string& along_row) {
    const Reduce& reduce = *sum.as<Reduce>();
    const std::string name = values_.fresh("row");
    const std::string step = fmt::format(
        "++{0}_terms;\n_Pragma(\"omp simd\")\n{1}const f64 term={2};{0}[lane]+=term;"
        "if(NOISY){0}_squares[lane]+=term*term;}}\n",
        name, along_row, values_.term(reduce.body));
    values_.hoisted[&sum.node()] = fmt::format("total_{1}({0}[lane],{0}_squares[lane],{0}_terms)",
                                               name, type_name(sum.type()));
    return fmt::format(
        "f64 {0}[LANES],{0}_squares[LANES];i64 {0}_terms=0;\n"
        "for(i64 lane=0;lane<lanes;++lane){0}[lane]={0}_squares[lane]=0;\n{1}",
        name, values_.loops(reduce.ranges, step));
  }

  const Program& program_;
  Buffers buffers_;
  ValuePrinter values_;
  int slots_ = 0;
  int conditions_ = 0;
};

}  // namespace

std::string print_c(const Program& program) {
  return fmt::format("{}{}{}", kHostText, kRuntimeText, StatementPrinter(program).function());
}

int branch_count(const Program& program) {
  int count = 0;
  for_each_stmt(program.body, [&](const Stmt& stmt) { count += stmt.as<If>() ? 2 : 0; });
  return count;
}

}  // namespace dojo::plain
