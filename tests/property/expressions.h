#pragma once

#include <optional>

#include "property/draft.h"

namespace dojo::property {

/// What an expression is wanted for.
struct Wanted {
  /// The indices that it may use.
  Axes scope;
  /// A compute type, but not Bool.
  Type type = Type::F32;
  int depth = 2;
  bool exact = false;

  Wanted deeper() const { return {scope, type, depth - 1, exact}; }
  Wanted within(const Axes& axes) const { return {scope + axes, type, depth - 1, exact}; }
};

/// Makes up expressions, and the inputs that they read. Every subscript is in bounds.
class Expressions {
 public:
  explicit Expressions(Draft& draft) : draft_(draft), random_(draft.random) {}

  Value any(const Wanted& wanted);
  Value reduction(const Wanted& wanted);
  /// A sum of products whose factors share some of the indices, in any order.
  Value contraction(const Wanted& wanted);
  /// Each of the tensor's dimensions is the extent of an index in scope.
  Value load(const Tensor& tensor, const Wanted& wanted);
  /// Reads every one of `axes`, from a tensor of that shape or else from a new input.
  Value load_over(const Axes& axes, const Wanted& wanted);
  /// Joins two values with an operator.
  Value combine(const Value& a, const Value& b);
  std::string condition(const Axes& scope, int depth);
  std::string index_condition(const Axes& scope);
  /// The value where a condition on the indices holds, and a constant elsewhere.
  Value masked(const Value& value, const Axes& scope);
  /// An I64 that is read from data, perhaps data that the kernel computes or changes.
  std::string data_index(const Axes& scope);
  /// `name in ...` over some or all of the axis, perhaps as far as an index in scope.
  std::string range(const Axis& axis, const Axes& scope);

  /// Brings a value's magnitude down if it may be over `limit`.
  Value tamed(const Value& value, double limit = kTame);
  Value converted(Value value, Type type);

 private:
  struct Subscripts {
    std::vector<std::string> texts;
    /// They are in bounds only where these hold.
    std::vector<std::string> guards;
  };

  Value leaf(const Wanted& wanted);
  Value load_new_input(const Wanted& wanted);
  Value loaded(const Tensor& tensor, const Subscripts& subscripts, Type type);
  void add_subscript(const Axis& axis, const Axes& scope, Subscripts& subscripts);
  Value with_literal(const Value& a, bool exact);
  Value unary(const Value& a, bool exact);
  Value smooth_function(const Value& a);
  Value integer_operation(const Value& a, const Value& b);
  Value choice(const Wanted& wanted);
  Value sum(const std::string& ranges, const Axes& axes, const Value& term);
  Value sparse_sum(const Wanted& wanted);
  bool suits(const Tensor& tensor, const Wanted& wanted) const;
  Type stored_type(Type type);

  Draft& draft_;
  Random& random_;
};

}  // namespace dojo::property
