// A program as the reference evaluates it: sizes are numbers, and names are slots.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/interpreter/reference/estimate.h"
#include "core/ir/program.h"

namespace dojo::reference {

constexpr int kNoVariable = -1;

/// A set of variables. Slots go by depth of nesting; the rare ones past 63 share a bit.
using VariableSet = std::uint64_t;
inline VariableSet variable_set(int variable) {
  return variable == kNoVariable ? 0 : VariableSet{1} << std::min(variable, 63);
}

struct Multiple {
  int variable = kNoVariable;
  std::int64_t coefficient = 0;
};

/// A value or an index. And, Or and Not are spelt with Select.
struct Node {
  enum class Kind : std::uint8_t { Constant, Linear, Load, Cast, Apply, Reduce };

  /// A range: `bounds` are its start and its stop.
  struct Span {
    int variable = kNoVariable;
    std::vector<Node> bounds;
    std::int64_t step = 1;
  };

  Kind kind = Kind::Constant;
  /// The compute type, except that a Cast has the type that it converts to.
  Type type = Type::I64;
  /// Of an Apply, with one operand if both are the same. A Load's subscripts; a Reduce's body.
  std::vector<Node> operands;
  VariableSet uses = 0;
  /// A Constant's value, what a Linear adds to its multiples, or a Reduce's identity.
  Estimate constant;
  std::vector<Multiple> multiples;
  int buffer = 0;
  Op op = Op::Add;
  Reduction reduction = Reduction::Sum;
  std::vector<Span> spans;
};

using Span = Node::Span;

/// One subscript of a target, as `variable + offset` or as the offset alone.
struct Coordinate {
  int variable = kNoVariable;
  Node offset;
};

struct Step {
  enum class Kind : std::uint8_t { Declare, Assign, Loop, While, If, Raise };

  Kind kind = Kind::Declare;
  /// As a Load: what is assigned, or what is declared with its dimensions for subscripts.
  Node target;
  /// What is assigned, or the condition.
  Node value;
  std::vector<Span> spans;
  std::vector<Step> body;
  std::vector<Step> else_body;

  // The rest describes an Assign.
  std::optional<Reduction> accumulate;
  std::set<int> reads;
  bool reduces = false;
  /// Present if each element of the target is written at most once, by indices that follow from
  /// its subscripts. Such a statement can be evaluated for a few elements alone.
  std::optional<std::vector<Coordinate>> inverse;
};

struct Plan {
  std::vector<Step> steps;
  std::map<std::string, int> buffer_slots;
  std::vector<Type> buffer_types;
  int variables = 0;
};

Plan make_plan(const Program& program, const Sizes& sizes);

}  // namespace dojo::reference
