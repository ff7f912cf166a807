#include "random_program.h"

#include <limits>
#include <random>

#include "core/ir/spelling.h"

namespace dojo {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();

const std::vector<Type> kStoredTypes{Type::Bool, Type::I8,   Type::U8,  Type::I16,
                                     Type::U16,  Type::I32,  Type::U32, Type::I64,
                                     Type::F16,  Type::BF16, Type::F32, Type::F64};
const std::vector<Type> kNumberTypes{Type::I32, Type::U32, Type::I64, Type::F32, Type::F64};
const std::vector<std::string> kAwkwardNames{
    "t",     "stream",   "max",    "min",   "sum",     "exp",    "step",     "as",
    "size",  "sizes",    "strict", "pass",  "require", "f32",    "parallel", "b.x",
    "größe", "prefetch", "kernel", "inout", "return",  "vector", "t_2",      "i0"};

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  Program program() {
    Program result{.name = pick(kAwkwardNames), .strict = one_in(4)};
    result.sizes =
        one_in(2) ? std::vector<std::string>{"N", "M"} : std::vector<std::string>{"M", "N"};
    variables_ = {"N", "M", "steps"};
    result.parameters.push_back({{"steps", Type::I64}, Role::Size});
    for (const Type type : kStoredTypes) {
      buffers_.push_back({unique_.take(std::string(type_name(type)) + "s"), type, shape()});
      result.parameters.push_back({buffers_.back(), type < Type::F32 ? Role::InOut : Role::Result});
    }
    if (one_in(3)) {
      result.requirements = {operate(Op::Less, {index_value(size(1)), index_value(size(1))})};
    }
    result.body = block(2);
    return result;
  }

 private:
  int below(int count) { return static_cast<int>(random_() % static_cast<std::uint64_t>(count)); }
  bool one_in(int count) { return below(count) == 0; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }

  Index variable() { return Index::variable(pick(variables_)); }

  Index combine(const Index& a, const Index& b) {
    switch (below(8)) {
      case 0: return a - b;
      case 1: return a * b;
      case 2: return floor_div(a, b);
      case 3: return floor_mod(a, b);
      case 4: return min(a, b);
      case 5: return max(a, b);
      default: return a + b;
    }
  }

  Index size(int depth) {
    if (depth <= 0) return one_in(3) ? Index(below(9) - 3) : variable();
    const Index first = size(below(depth + 1) - 1);
    return combine(first, size(depth - 1));
  }

  Index index(int depth) {
    if (depth <= 0 || one_in(2))
      return one_in(2) ? Index::variable(variables_.back()) : size(below(4));
    const Index data = to_index(tame_integer(depth - 1));
    return one_in(2) ? data : combine(data, size(1));
  }

  /// Not I64, whose extreme constants would overflow an Index.
  Expr tame_integer(int depth) {
    if (one_in(4)) return operate(Op::BitAnd, {expr(Type::I64, depth), index_value(size(1))});
    const Expr value = expr(one_in(2) ? Type::I32 : Type::U32, depth);
    return value.as<Constant>() != nullptr ? index_value(size(1)) : value;
  }

  std::vector<Index> shape() {
    std::vector<Index> dimensions;
    for (int rank = below(3); rank > 0; --rank) {
      const Index dimension = one_in(4) ? size(1) : variable();
      dimensions.push_back(dimension.as_constant() ? Index(4) : dimension);
    }
    return dimensions;
  }

  Access access(const Buffer& buffer, int depth) {
    Access result{buffer.name};
    while (result.subscripts.size() < buffer.shape.size()) {
      result.subscripts.push_back(index(depth));
    }
    return result;
  }

  /// Binds a new variable, which the caller pops.
  Range range(const std::string& name, int depth) {
    Range result{name, one_in(4) ? index(depth) : 0, one_in(4) ? index(depth) : variable()};
    if (one_in(5)) result.step = pick<std::int64_t>({-3, -1, 2});
    variables_.push_back(name);
    return result;
  }

  std::vector<Range> ranges(int count, int depth) {
    std::vector<Range> result;
    for (; count > 0; --count) {
      result.push_back(range("j" + std::to_string(variables_.size()), depth));
    }
    return result;
  }

  Expr constant(Type type) {
    if (!is_float(type)) {
      return integer_constant(
          pick<std::int64_t>({0, 1, 2, -1, -7, 1LL << 31, 1LL << 40, kHighest, -kHighest - 1}),
          type);
    }
    return real_constant(pick<double>({0.0, -0.0, 1, -2, 0.1, -0.1, 1e-5, 1e7, 16777217, 1e16,
                                       1e300, 5e-324, 1e-45, 7.038531e-26F, kInfinity, -kInfinity,
                                       std::numeric_limits<double>::quiet_NaN()}),
                         type);
  }

  Expr leaf(Type type, int depth) {
    if (one_in(3)) return constant(type);
    if (one_in(2)) return cast(type, index_value(size(below(3))));
    const Buffer buffer = pick(buffers_);
    return cast(type, load(access(buffer, depth - 1), buffer.type));
  }

  Expr operation(Op op, Type type, int depth) {
    std::vector<Expr> operands;
    if (op == Op::Select) operands.push_back(expr(Type::Bool, depth - 1));
    while (std::ssize(operands) < arity(op)) {
      operands.push_back(expr(type, below(depth)));
    }
    return operate(op, operands);
  }

  Op op_between(Op first, Op last) {
    const int count = static_cast<int>(last) - static_cast<int>(first) + 1;
    return static_cast<Op>(static_cast<int>(first) + below(count));
  }

  Expr condition(int depth) {
    if (one_in(8)) return operation(Op::IsNan, one_in(2) ? Type::F32 : Type::F64, depth);
    if (one_in(2)) return operation(op_between(Op::And, Op::Select), Type::Bool, depth);
    const Op op = op_between(Op::Less, Op::NotEqual);
    return operation(op, pick(kNumberTypes), depth);
  }

  Expr reduction(Type type, int depth) {
    const auto kind = static_cast<Reduction>(below(type == Type::I64 ? 6 : 4));
    const bool gives_index = kind >= Reduction::ArgMax;
    const std::vector<Range> own = ranges(gives_index ? 1 : 1 + below(2), depth - 1);
    const Expr body = expr(gives_index ? pick(kNumberTypes) : type, depth - 1);
    variables_.resize(variables_.size() - own.size());
    return reduce(kind, own, body);
  }

  Expr expr(Type type, int depth) {
    if (depth <= 0 || one_in(8)) return leaf(type, depth);
    if (one_in(5)) {
      const Expr operand = expr(compute_type(pick(kStoredTypes)), depth - 1);
      return cast(type, cast(one_in(2) ? type : pick(kStoredTypes), operand));
    }
    if (type == Type::Bool) return condition(depth);
    if (one_in(6)) return reduction(type, depth);
    if (one_in(5)) return operation(Op::Select, type, depth);
    if (!one_in(3))
      return operation(op_between(Op::Add, is_float(type) ? Op::Div : Op::Abs), type, depth);
    return operation(
        is_float(type) ? op_between(Op::Exp, Op::Round) : op_between(Op::BitAnd, Op::ShiftRight),
        type, depth);
  }

  std::string label(const std::string& buffer) {
    return labels_.take(one_in(4) ? pick(kAwkwardNames) : buffer);
  }

  Stmt assign(const Buffer& buffer) {
    const std::vector<Range> own = ranges(below(3), 1);
    const Type type = compute_type(buffer.type);
    Assign result{label(buffer.name), own,           access(buffer, 1),
                  std::nullopt,       expr(type, 4), one_in(6)};
    if (type != Type::Bool && one_in(3)) result.accumulate = static_cast<Reduction>(below(4));
    variables_.resize(variables_.size() - own.size());
    return Stmt::make(result);
  }

  /// Writes a whole buffer, so that its declaration may be implied or become a fill.
  Stmt define(const Buffer& buffer) {
    const bool fills = one_in(2) && !is_in_use("i0");
    std::vector<Range> own;
    Access target{buffer.name};
    for (const Index& dimension : buffer.shape) {
      own.push_back(
          {fills ? fill_index(own.size()) : "j" + std::to_string(variables_.size()), 0, dimension});
      target.subscripts.push_back(Index::variable(own.back().name));
      if (!fills) variables_.push_back(own.back().name);
    }
    const Expr value = expr(compute_type(buffer.type), 2);
    if (!fills) variables_.resize(variables_.size() - own.size());
    return Stmt::make(Assign{label(buffer.name), own, target, std::nullopt, value});
  }

  bool is_in_use(const std::string& name) { return unique_.next(name) != name; }

  Stmt loop(int depth) {
    Loop result{range(unique_.take(pick(kAwkwardNames)), 1)};
    if (one_in(2)) result.marks = {one_in(2), 1 + below(3), 1 + below(3), 1 + below(3)};
    result.body = block(depth - 1);
    variables_.pop_back();
    return Stmt::make(result);
  }

  void declare(Block& block) {
    const Buffer buffer{unique_.take(pick(kAwkwardNames)), pick(kStoredTypes), shape()};
    block.push_back(Stmt::make(Declare{buffer}));
    if (!one_in(4)) block.push_back(define(buffer));
    buffers_.push_back(buffer);
  }

  Block block(int depth) {
    const std::size_t outer = buffers_.size();
    Block result;
    for (int count = below(4); count > 0; --count) {
      switch (below(depth > 0 ? 8 : 5)) {
        case 0:
        case 1: declare(result); break;
        case 2: result.push_back(Stmt::make(Prefetch{access(pick(buffers_), 0)})); break;
        case 5:
        case 6: result.push_back(loop(depth)); break;
        case 7:
          result.push_back(Stmt::make(If{expr(Type::Bool, 2), block(depth - 1), block(depth - 1)}));
          break;
        default: result.push_back(assign(pick(buffers_)));
      }
    }
    buffers_.resize(outer);
    return result;
  }

  std::mt19937_64 random_;
  std::vector<std::string> variables_;
  std::vector<Buffer> buffers_;
  NamePool unique_;
  NamePool labels_;
};

}  // namespace

Program random_program(std::uint64_t seed) { return Generator(seed).program(); }

}  // namespace dojo
