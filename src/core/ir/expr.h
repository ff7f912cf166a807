#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/ir/index.h"
#include "support/error.h"
#include "support/type.h"

namespace dojo {

/// Operands all have one type, which is the result's too, with these exceptions: comparisons and
/// IsNan give Bool, and Select's first operand is Bool. Only And, Or, Not and Select take Bool.
/// Div and everything from Exp on take floats alone; BitAnd to ShiftRight take integers alone.
/// DotHalves takes each I32 as two signed halves, and adds the products of the low and the high.
/// Select, And and Or evaluate later operands only where the first calls for them.
enum class Op : std::uint8_t {
  // clang-format off
  Add, Sub, Mul, FloorDiv, Mod, Pow, Min, Max, Neg, Abs, Div,
  BitAnd, BitOr, BitXor, BitNot, ShiftLeft, ShiftRight, DotHalves,
  Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual,
  And, Or, Not, Select,
  Exp, Expm1, Log, Log1p, Sqrt, Tanh, Erf, Sin, Cos, Atan2, Floor, Ceil, Round, IsNan,
  // clang-format on
};

enum class Reduction : std::uint8_t { Sum, Product, Max, Min, ArgMax, ArgMin };

/// `name in start..stop step step`. The bounds are evaluated once, before the first value.
struct Range {
  std::string name;
  Index start;
  Index stop;
  std::int64_t step = 1;

  /// The number of values; zero or less if there are none.
  Index extent() const;
  std::strong_ordering operator<=>(const Range&) const = default;
};

/// One element of a buffer. A scalar has no subscripts.
struct Access {
  std::string buffer;
  std::vector<Index> subscripts;
  /// The subscripts are not known to be in bounds, so they are tested as they are used.
  /// Like the location, this is derived from the program, and comparisons ignore it.
  bool checked = false;
  Location location;

  std::strong_ordering operator<=>(const Access& other) const;
  bool operator==(const Access& other) const { return (*this <=> other) == 0; }
};

struct ExprNode;

/// An immutable value, typed with a compute type. Comparisons are structural.
class Expr {
 public:
  explicit Expr(std::shared_ptr<const ExprNode> node) : node_(std::move(node)) {}
  Type type() const;
  const ExprNode& node() const { return *node_; }
  /// Null unless the expression is a T.
  template <class T>
  const T* as() const;

  std::strong_ordering operator<=>(const Expr& other) const;
  bool operator==(const Expr& other) const { return (*this <=> other) == 0; }

 private:
  std::shared_ptr<const ExprNode> node_;
};

/// `real` for a float type, already rounded to it; otherwise `integer`.
struct Constant {
  double real = 0;
  std::int64_t integer = 0;
};

/// An Index used as an I64 value. It is not constant and reads no data.
struct IndexValue {
  Index index;
};

struct Load {
  Access access;
  Type stored = Type::F32;
};

/// Converts to `to`, which may be narrower than the compute type that the result then has.
struct Cast {
  Type to = Type::F32;
  Expr operand;
};

struct Apply {
  Op op = Op::Add;
  std::vector<Expr> operands;
};

/// Later ranges may use earlier ones. ArgMax and ArgMin have one range and give its index as I64.
struct Reduce {
  Reduction reduction = Reduction::Sum;
  std::vector<Range> ranges;
  Expr body;
};

struct ExprNode {
  Type type = Type::F32;
  std::variant<Constant, IndexValue, Load, Cast, Apply, Reduce> value;
};

inline Type Expr::type() const { return node_->type; }

template <class T>
const T* Expr::as() const {
  return std::get_if<T>(&node_->value);
}

// The builders below are the only way to make an Expr. They keep one canonical form: casts of
// constants and negated constants are folded, a cast to the operand's own type vanishes, and I64
// arithmetic on indices becomes one IndexValue where it cannot overflow.

Expr real_constant(double value, Type type);
/// Converts the value if the type is a float or Bool.
Expr integer_constant(std::int64_t value, Type type);
Expr index_value(const Index& index);
Expr load(Access access, Type stored);
Expr cast(Type to, const Expr& operand);
/// Operands of the wrong number or type are an internal error.
Expr operate(Op op, std::vector<Expr> operands);
Expr reduce(Reduction reduction, std::vector<Range> ranges, Expr body);

/// An integer value as an Index. What is not I64 arithmetic becomes a Data atom.
Index to_index(const Expr& value);
/// The Index of an IndexValue or of an I64 constant.
std::optional<Index> as_index(const Expr& value);
/// Null unless the expression applies `op`.
const Apply* as_op(const Expr& value, Op op);
/// Whether the expression is a constant equal to `number`.
bool is_constant(const Expr& value, double number);

bool is_well_typed(Op op, const std::vector<Expr>& operands);
int arity(Op op);
bool is_comparison(Op op);
bool is_arg_reduction(Reduction reduction);
/// For a lazy operand: the value that the first operand has wherever this one is evaluated.
std::optional<bool> guard_of_operand(Op op, std::size_t position);
/// A lower-case word: the function's name in the notation where it has one.
std::string_view op_name(Op op);
std::string_view reduction_name(Reduction reduction);
/// For Sum, Product, Max and Min: the operation that joins two values, and its identity.
Op combiner(Reduction reduction);
Expr identity(Reduction reduction, Type type);

}  // namespace dojo
