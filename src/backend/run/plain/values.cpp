#include "backend/run/plain/values.h"

#include <cmath>
#include <limits>
#include <ranges>

#include "core/interpreter/scalar.h"

namespace dojo::plain {
namespace {

std::string integer_literal(std::int64_t value) {
  if (value == std::numeric_limits<std::int64_t>::min()) return "(-__INT64_MAX__-1)";
  return fmt::format("({}LL)", value);
}

const char* infix_of(Op op) {
  switch (op) {
    case Op::Add: return "+";
    case Op::Sub: return "-";
    case Op::Mul: return "*";
    case Op::Div: return "/";
    case Op::BitAnd: return "&";
    case Op::BitOr: return "|";
    case Op::BitXor: return "^";
    case Op::Less: return "<";
    case Op::LessEqual: return "<=";
    case Op::Greater: return ">";
    case Op::GreaterEqual: return ">=";
    case Op::Equal: return "==";
    case Op::NotEqual: return "!=";
    case Op::And: return "&&";
    case Op::Or: return "||";
    default: return nullptr;
  }
}

std::string host_call(const char* function, Op op, Type type, const std::string& a,
                      const std::string& b) {
  return fmt::format("host->{}({},{},{},{})", function, static_cast<int>(op),
                     static_cast<int>(type), a, b);
}

std::string integer_operation(Op op, Type type, const std::string& a, const std::string& b) {
  if (op == Op::Min || op == Op::Max) return fmt::format("{}_integer({},{})", op_name(op), a, b);
  const char* const infix = infix_of(op);
  if (infix == nullptr) return host_call("apply_integer", op, type, a, b);
  return fmt::format("(i64)({})({}{}{})", stored_type(type), a, infix, b);
}

std::string real_operation(Op op, Type type, const std::string& a, const std::string& b) {
  const std::string_view name = type_name(type);
  switch (op) {
    case Op::Add: return fmt::format("add_{}({},{})", name, a, b);
    case Op::Sub: return fmt::format("add_{}({},-{})", name, a, b);
    case Op::Mul:
    case Op::Div: return fmt::format("rounded_{}({}{}{})", name, a, infix_of(op), b);
    case Op::Min:
    case Op::Max: return fmt::format("{}_{}({},{})", op_name(op), name, a, b);
    case Op::Neg: return fmt::format("(-{})", a);
    case Op::Abs: return fmt::format("({})__builtin_fabs({})", name, a);
    case Op::Sqrt: return fmt::format("rounded_{}(__builtin_sqrt({}))", name, a);
    case Op::Floor:
    case Op::Ceil:
    case Op::Round:
    case Op::FloorDiv: return fmt::format("({}){}", name, host_call("apply_real", op, type, a, b));
    default: return fmt::format("rounded_{}({})", name, host_call("apply_real", op, type, a, b));
  }
}

bool is_half(Type type) { return type == Type::F16 || type == Type::BF16; }

}  // namespace

std::string stored_type(Type type) {
  if (type == Type::Bool) return "u8";
  return is_half(type) ? "u16" : std::string(type_name(unpacked_type(type)));
}

std::string value_type(Type type) {
  return is_float(type) ? std::string(type_name(compute_type(type))) : "i64";
}

std::string ValuePrinter::number_of(const std::string& name) {
  return std::to_string(numbers_.emplace(name, numbers_.size()).first->second);
}

std::string ValuePrinter::extent(const std::string& name, std::size_t axis) {
  return fmt::format("{}_{}", buffer(name), axis);
}

std::string ValuePrinter::fresh(std::string_view stem) {
  return fmt::format("{}{}", stem, fresh_count_++);
}

std::string ValuePrinter::atom(const Atom& atom) {
  if (atom->kind == AtomKind::Variable) return variable(atom->name);
  if (atom->kind == AtomKind::Data) return value(*atom->data);
  const Op op = op_of(atom->kind);
  std::string text = index(atom->operands.front());
  for (const Index& operand : atom->operands | std::views::drop(1)) {
    const bool divides = op == Op::FloorDiv || op == Op::Mod;
    if (divides && operand.as_constant().value_or(0) > 0) {
      const char* const function = op == Op::Mod ? "remainder_of" : "quotient_of";
      text = fmt::format("{}({},{})", function, text, index(operand));
    } else {
      text = integer_operation(op, Type::I64, text, index(operand));
    }
  }
  return text;
}

std::string ValuePrinter::index(const Index& index) {
  if (const Atom* only = index.as_atom()) return atom(*only);
  std::string text = integer_literal(index.constant_term());
  for (const Term& term : index.terms()) {
    text += '+' + integer_literal(term.coefficient);
    for (const Atom& factor : term.factors) {
      text += '*' + atom(factor);
    }
  }
  return '(' + text + ')';
}

std::string ValuePrinter::position(const Access& access) {
  std::string text = "0";
  for (std::size_t axis = 0; axis < access.subscripts.size(); ++axis) {
    const std::string length = extent(access.buffer, axis);
    std::string subscript = index(access.subscripts[axis]);
    if (access.checked || reads_data(access.subscripts[axis])) {
      subscript = fmt::format("in_bounds({},{})", subscript, length);
    }
    text = axis == 0 ? subscript : fmt::format("({})*{}+{}", text, length, subscript);
  }
  return text;
}

std::string ValuePrinter::loaded(const std::string& element, Type stored) {
  if (is_half(stored)) return fmt::format("host->from_{}[{}]", type_name(stored), element);
  return is_float(stored) ? element : "(i64)" + element;
}

std::string ValuePrinter::for_storing(const std::string& value, Type stored) {
  if (is_half(stored)) return fmt::format("host->to_{}({})", type_name(stored), value);
  if (is_nibble(stored)) return fmt::format("as_{}({})", type_name(stored), value);
  return fmt::format("({})({})", stored_type(stored), value);
}

std::string ValuePrinter::element(const std::string& array, const std::string& at, Type stored) {
  if (is_nibble(stored))
    return fmt::format("as_{}(nibble_at({},{}))", type_name(stored), buffer(array), at);
  return fmt::format("{}[{}]", buffer(array), at);
}

std::string ValuePrinter::value(const Expr& expr) {
  if (const auto found = hoisted.find(&expr.node()); found != hoisted.end()) return found->second;
  return std::visit([&](const auto& each) { return node(each, expr.type()); }, expr.node().value);
}

std::string ValuePrinter::term(const Expr& expr) {
  const Apply* product = as_op(expr, Op::Mul);
  if (product == nullptr) return value(expr);
  return fmt::format("({}*{})", value(product->operands[0]), value(product->operands[1]));
}

std::string ValuePrinter::operation(Op op, Type type, const std::string& a,
                                    const std::string& b) const {
  if (op == Op::Not) return fmt::format("(!{})", a);
  if (op == Op::IsNan) return fmt::format("(__builtin_isnan({})!=0)", a);
  if (is_float(type) && (op == Op::Equal || op == Op::NotEqual)) {
    return fmt::format("({}equal_{}({},{}))", op == Op::Equal ? "" : "!", type_name(type), a, b);
  }
  if (is_comparison(op) || op == Op::And || op == Op::Or) {
    return fmt::format("({}{}{})", a, infix_of(op), b);
  }
  return is_float(type) ? real_operation(op, type, a, b) : integer_operation(op, type, a, b);
}

std::string ValuePrinter::loops(const std::vector<Range>& ranges, const std::string& body,
                                const std::string& pragma) {
  std::string text = body;
  for (const Range& range : ranges | std::views::reverse) {
    text = fmt::format(
        "{{const i64 {0}_start={1},{0}_stop={2};\n{3}for(i64 {0}={0}_start;{0}{4}{0}_stop;{0}+={5})"
        "{{\n{6}}}}}\n",
        variable(range.name), index(range.start), index(range.stop),
        &range == &ranges.back() ? pragma : "", range.step > 0 ? '<' : '>', range.step, text);
  }
  return text;
}

std::string ValuePrinter::node(const Constant& constant, Type type) const {
  if (!is_float(type)) return integer_literal(constant.integer);
  std::string digits = fmt::format("{:a}", constant.real);
  if (std::isnan(constant.real)) digits = "__builtin_nan(\"\")";
  if (std::isinf(constant.real))
    digits = constant.real > 0 ? "__builtin_inf()" : "-__builtin_inf()";
  return fmt::format("({})({})", type_name(type), digits);
}

std::string ValuePrinter::node(const IndexValue& node, Type /*type*/) { return index(node.index); }

std::string ValuePrinter::node(const Load& load, Type /*type*/) {
  return loaded(element(load.access.buffer, position(load.access), load.stored), load.stored);
}

std::string ValuePrinter::node(const Cast& cast, Type /*type*/) {
  std::string operand = value(cast.operand);
  const bool is_real = is_float(cast.operand.type());
  if (cast.to == Type::Bool) return fmt::format("({}!=0)", operand);
  if (is_real && !is_float(cast.to)) {
    return fmt::format("host->saturate({},{})", operand, static_cast<int>(cast.to));
  }
  if (!is_real && is_half(cast.to)) operand = "(f32)" + operand;
  return loaded(for_storing(operand, cast.to), cast.to);
}

std::string ValuePrinter::node(const Apply& apply, Type /*type*/) {
  const std::vector<Expr>& operands = apply.operands;
  const std::string first = value(operands[0]);
  const std::string second = operands.size() > 1 ? value(operands[1]) : "0";
  if (apply.op == Op::Select) return fmt::format("({}?{}:{})", first, second, value(operands[2]));
  return operation(apply.op, operands[0].type(), first, second);
}

std::string ValuePrinter::node(const Reduce& reduce, Type type) {
  if (is_arg_reduction(reduce.reduction)) return position_of_best(reduce);
  if (reduce.reduction == Reduction::Sum && is_float(type)) return float_sum(reduce, type);
  const std::string total = fresh("total");
  const std::string joined = operation(combiner(reduce.reduction), type, total, value(reduce.body));
  return fmt::format("({{{0} {1}={2};\n{3}{1};}})", value_type(type), total,
                     value(identity(reduce.reduction, type)),
                     loops(reduce.ranges, fmt::format("{}={};\n", total, joined)));
}

std::string ValuePrinter::float_sum(const Reduce& reduce, Type type) {
  const std::string sum = fresh("sum");
  const std::string step =
      fmt::format("const f64 term={1};{0}+=term;if(NOISY){{{0}_squares+=term*term;++{0}_terms;}}\n",
                  sum, term(reduce.body));
  const std::string pragma =
      fmt::format("_Pragma(\"omp simd reduction(+:{0},{0}_squares,{0}_terms)\")\n", sum);
  return fmt::format(
      "({{f64 {0}=0,{0}_squares=0;i64 {0}_terms=0;\n{1}total_{2}({0},{0}_squares,{0}_terms);}})",
      sum, loops(reduce.ranges, step, pragma), type_name(type));
}

/// As in NumPy, the first NaN wins.
std::string ValuePrinter::position_of_best(const Reduce& reduce) {
  const std::string best = fresh("best");
  const std::string type = value_type(reduce.body.type());
  const std::string step = fmt::format(
      "const {1} next={2};\n"
      "if(!{0}_found||next{3}{0}||(next!=next&&{0}=={0})){{{0}=next;{0}_at={4};{0}_found=1;}}\n",
      best, type, value(reduce.body), reduce.reduction == Reduction::ArgMax ? '>' : '<',
      variable(reduce.ranges.front().name));
  return fmt::format("({{{1} {0}=0;i64 {0}_at=-1;int {0}_found=0;\n{2}{0}_at;}})", best, type,
                     loops(reduce.ranges, step));
}

}  // namespace dojo::plain
