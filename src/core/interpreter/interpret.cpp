// Each part of the program becomes a closure, so that names are looked up only once.
#include "core/interpreter/interpret.h"

#include <cmath>
#include <deque>
#include <functional>
#include <utility>

#include "core/interpreter/memory.h"
#include "core/interpreter/scalar.h"
#include "core/ir/control.h"
#include "core/ir/print.h"
#include "support/half.h"
#include "support/text.h"

namespace dojo {
namespace {

using Action = std::function<void()>;
using ValueCode = std::function<Scalar()>;
using IndexCode = std::function<std::int64_t()>;
/// Runs an action once for each value of some ranges' indices.
using Iteration = std::function<void(const Action&)>;
/// The indices and sizes that can be named at one place.
using Scope = std::map<std::string, const std::int64_t*>;

Scalar truth(bool value) { return {.integer = value ? 1 : 0}; }

/// Any operation that needs all of its operands, which have type `type`.
Scalar apply(Op op, Type type, Scalar a, Scalar b) {
  if (op == Op::Not) return truth(a.integer == 0);
  if (op == Op::IsNan) return truth(std::isnan(a.real));
  if (is_comparison(op)) {
    return truth(is_float(type) ? apply_comparison(op, a.real, b.real)
                                : apply_comparison(op, a.integer, b.integer));
  }
  if (is_float(type)) return {.real = apply_real(op, type, a.real, b.real)};
  return {.integer = apply_integer(op, type, a.integer, b.integer)};
}

Scalar convert(Scalar value, Type from, Type to) {
  if (is_float(from)) {
    if (is_float(to)) return {.real = round_to_type(value.real, to)};
    return {.integer = saturate_integer(value.real, to)};
  }
  if (to == Type::Bool) return truth(value.integer != 0);
  if (to == Type::F64) return {.real = static_cast<double>(value.integer)};
  if (is_float(to)) return {.real = round_to_type(static_cast<float>(value.integer), to)};
  return {.integer = wrap_integer(value.integer, to)};
}

/// Whether argmax or argmin prefers a later value. As in NumPy, the first NaN wins.
bool beats(Reduction reduction, Type type, Scalar later, Scalar best) {
  if (is_float(type) && std::isnan(later.real)) return !std::isnan(best.real);
  const Op op = reduction == Reduction::ArgMax ? Op::Greater : Op::Less;
  return apply(op, type, later, best).integer != 0;
}

class Interpreter {
 public:
  Interpreter(const Program& program, const Arguments& arguments) : program_(program) {
    for (const std::string& name : program.all_sizes()) {
      const auto size = arguments.sizes.find(name);
      if (size == arguments.sizes.end()) fail("no value is given for size {}", name);
      if (size->second < 0) fail("size {} is negative: {}", name, size->second);
      sizes_[name] = &size->second;
    }
    for (const Expr& requirement : program.requirements) {
      if (compile(requirement, sizes_)().integer != 0) continue;
      fail("the sizes break the requirement {}", to_text(requirement));
    }
    for (const Parameter& parameter : program.parameters) {
      if (parameter.role != Role::Size) bind(parameter, arguments);
    }
  }

  void run() {
    compile(program_.body, sizes_)();
    for (const Parameter& parameter : program_.parameters) {
      if (parameter.role != Role::Result) continue;
      if (const auto element = buffers_.at(parameter.buffer.name).first_unwritten()) {
        fail_at(parameter.location, "the result {} is left unwritten", *element);
      }
    }
  }

 private:
  void bind(const Parameter& parameter, const Arguments& arguments) {
    const Buffer& buffer = parameter.buffer;
    const auto given = arguments.arrays.find(buffer.name);
    if (given == arguments.arrays.end()) fail("no array is given for {}", buffer.name);
    const Array& array = given->second;
    const std::vector<std::int64_t> shape = compile(buffer.shape, sizes_)();
    if (array.type() != buffer.type || array.shape() != shape) {
      fail("{} must be {}{}, not {}{}", buffer.name, type_name(buffer.type), bracketed(shape),
           type_name(array.type()), bracketed(array.shape()));
    }
    buffers_[buffer.name] = Memory(buffer.name, array, parameter.role != Role::Result);
  }

  // Indices

  IndexCode compile(const Atom& atom, const Scope& scope) {
    if (atom->kind == AtomKind::Variable) {
      const auto variable = scope.find(atom->name);
      if (variable == scope.end()) internal_error(atom->name + " is not in scope");
      return [value = variable->second] { return *value; };
    }
    if (atom->kind == AtomKind::Data) {
      return [data = compile(*atom->data, scope)] { return data().integer; };
    }
    IndexCode code = compile(atom->operands.front(), scope);
    for (std::size_t i = 1; i < atom->operands.size(); ++i) {
      code = [op = op_of(atom->kind), a = std::move(code), b = compile(atom->operands[i], scope)] {
        return apply_integer(op, Type::I64, a(), b());
      };
    }
    return code;
  }

  IndexCode compile(const Index& index, const Scope& scope) {
    if (const Atom* atom = index.as_atom()) return compile(*atom, scope);
    std::vector<std::pair<std::int64_t, std::vector<IndexCode>>> terms;
    for (const Term& term : index.terms()) {
      terms.push_back({term.coefficient, {}});
      for (const Atom& factor : term.factors) {
        terms.back().second.push_back(compile(factor, scope));
      }
    }
    return [terms = std::move(terms), constant = index.constant_term()] {
      std::int64_t sum = constant;
      for (const auto& [coefficient, factors] : terms) {
        std::int64_t product = coefficient;
        for (const IndexCode& factor : factors) {
          product = wrapping_multiply(product, factor());
        }
        sum = wrapping_add(sum, product);
      }
      return sum;
    };
  }

  /// The values stay valid until the code runs again.
  std::function<const std::vector<std::int64_t>&()> compile(const std::vector<Index>& indices,
                                                            const Scope& scope) {
    std::vector<IndexCode> codes;
    codes.reserve(indices.size());
    for (const Index& index : indices) {
      codes.push_back(compile(index, scope));
    }
    std::vector<std::int64_t> values(indices.size());
    return [codes = std::move(codes), values]() mutable -> const std::vector<std::int64_t>& {
      for (std::size_t i = 0; i < codes.size(); ++i) {
        values[i] = codes[i]();
      }
      return values;
    };
  }

  /// Gives the element's flat position.
  IndexCode compile(const Access& access, const Scope& scope) {
    return [&memory = buffers_.at(access.buffer), subscripts = compile(access.subscripts, scope),
            location = access.location] { return memory.position(subscripts(), location); };
  }

  /// Adds the ranges' indices to the scope.
  Iteration enter(const std::vector<Range>& ranges, Scope& scope) {
    Iteration nest = [](const Action& action) { action(); };
    for (const Range& range : ranges) {
      std::int64_t& index = indices_.emplace_back();
      nest = [outer = std::move(nest), start = compile(range.start, scope),
              stop = compile(range.stop, scope), step = range.step, &index](const Action& action) {
        outer([&] {
          const std::int64_t first = start();
          const std::int64_t count = trip_count(first, stop(), step);
          for (std::int64_t trip = 0; trip < count; ++trip) {
            index = first + (trip * step);
            action();
          }
        });
      };
      scope[range.name] = &index;
    }
    return nest;
  }

  // Values

  ValueCode compile(const Expr& expr, const Scope& scope) {
    return std::visit([&](const auto& node) { return value(node, scope); }, expr.node().value);
  }

  static ValueCode value(const Constant& constant, const Scope& /*scope*/) {
    return [constant] { return Scalar{constant.real, constant.integer}; };
  }

  ValueCode value(const IndexValue& node, const Scope& scope) {
    return [index = compile(node.index, scope)] { return Scalar{.integer = index()}; };
  }

  ValueCode value(const Load& node, const Scope& scope) {
    return [&memory = buffers_.at(node.access.buffer), position = compile(node.access, scope),
            location = node.access.location] { return memory.read(position(), location); };
  }

  ValueCode value(const Cast& node, const Scope& scope) {
    return [operand = compile(node.operand, scope), from = node.operand.type(), to = node.to] {
      return convert(operand(), from, to);
    };
  }

  ValueCode value(const Apply& node, const Scope& scope) {
    std::vector<ValueCode> operands;
    operands.reserve(node.operands.size());
    for (const Expr& operand : node.operands) {
      operands.push_back(compile(operand, scope));
    }
    return [op = node.op, type = node.operands.front().type(), operands = std::move(operands)] {
      const Scalar first = operands[0]();
      if (op == Op::Select) return first.integer != 0 ? operands[1]() : operands[2]();
      if (op == Op::And) return first.integer != 0 ? operands[1]() : first;
      if (op == Op::Or) return first.integer != 0 ? first : operands[1]();
      return apply(op, type, first, operands.size() > 1 ? operands[1]() : Scalar{});
    };
  }

  ValueCode value(const Reduce& node, Scope scope) {
    if (node.reduction == Reduction::ArgMax || node.reduction == Reduction::ArgMin) {
      return position_of_best(node, scope);
    }
    const Iteration iterate = enter(node.ranges, scope);
    const Type type = node.body.type();
    const bool widens = node.reduction == Reduction::Sum && is_float(type);
    return [iterate, type, body = compile(node.body, scope), op = combiner(node.reduction),
            initial = compile(identity(node.reduction, type), scope)(),
            accumulator_type = widens ? Type::F64 : type] {
      Scalar total = initial;
      iterate([&] { total = apply(op, accumulator_type, total, body()); });
      return convert(total, accumulator_type, type);
    };
  }

  ValueCode position_of_best(const Reduce& node, Scope& scope) {
    const Iteration iterate = enter(node.ranges, scope);
    return [iterate, body = compile(node.body, scope), index = scope.at(node.ranges.front().name),
            reduction = node.reduction, type = node.body.type()] {
      std::optional<Scalar> best;
      Scalar position{.integer = -1};
      iterate([&] {
        const Scalar candidate = body();
        if (best && !beats(reduction, type, candidate, *best)) return;
        best = candidate;
        position.integer = *index;
      });
      return position;
    };
  }

  // Statements

  Action compile(const Block& block, const Scope& scope) {
    std::vector<Action> actions;
    actions.reserve(block.size());
    for (const Stmt& stmt : block) {
      const auto to_action = [&](const auto& node) { return action(node, scope); };
      actions.push_back(std::visit(to_action, stmt.node().value));
    }
    return [actions = std::move(actions)] {
      for (const Action& step : actions) {
        step();
      }
    };
  }

  Action action(const Declare& node, const Scope& scope) {
    const Buffer& buffer = node.buffer;
    return [&buffer, &memory = buffers_[buffer.name], dimensions = compile(buffer.shape, scope)] {
      std::vector<std::int64_t> shape = dimensions();
      for (std::int64_t& dimension : shape) {
        dimension = std::max<std::int64_t>(dimension, 0);  // As a range that runs backwards.
      }
      memory = Memory(buffer.name, Array(buffer.type, shape), false);
    };
  }

  Action action(const Assign& node, Scope scope) {
    const Iteration iterate = enter(node.ranges, scope);
    return [&node, &memory = buffers_.at(node.target.buffer), iterate,
            position = compile(node.target, scope), right_side = compile(node.value, scope)] {
      std::vector<std::pair<std::int64_t, Scalar>> writes;
      iterate([&] { writes.push_back({position(), right_side()}); });
      for (auto [where, result] : writes) {
        if (node.accumulate) {
          const Scalar old = memory.read(where, node.target.location);
          result = apply(combiner(*node.accumulate), node.value.type(), old, result);
        }
        memory.write(where, result);
      }
    };
  }

  Action action(const Loop& node, Scope scope) {
    if (const If* step = as_while(node)) return while_action(node.range.name, *step, scope);
    const Iteration iterate = enter({node.range}, scope);
    return [iterate, body = compile(node.body, scope)] { iterate(body); };
  }

  Action while_action(const std::string& name, const If& step, Scope& scope) {
    std::int64_t& index = indices_.emplace_back();
    scope[name] = &index;
    return [&index, condition = compile(step.condition, scope),
            body = compile(step.then_block, scope)] {
      for (index = 0; condition().integer != 0; ++index) {
        body();
      }
    };
  }

  Action action(const If& node, const Scope& scope) {
    return [condition = compile(node.condition, scope), if_true = compile(node.then_block, scope),
            if_false = compile(node.else_block, scope)] {
      (condition().integer != 0 ? if_true : if_false)();
    };
  }

  static Action action(const Prefetch& /*node*/, const Scope& /*scope*/) {
    return [] {};
  }

  static Action action(const Raise& node, const Scope& /*scope*/) {
    return [&node] { fail("{}", node.message); };
  }

  const Program& program_;
  Scope sizes_;
  // Closures point into these two, whose elements never move.
  std::map<std::string, Memory> buffers_;
  std::deque<std::int64_t> indices_;
};

}  // namespace

void interpret(const Program& program, const Arguments& arguments) {
  Interpreter(program, arguments).run();
}

}  // namespace dojo
