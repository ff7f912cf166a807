// A parsed template.
#pragma once

#include <string>
#include <vector>

#include "apps/chat/jinja/values/value.h"
#include "support/error.h"

namespace dojo::chat::jinja {

enum class ExpressionKind {
  kConstant,
  kVariable,
  kList,
  kTuple,
  /// Keys and values by turns.
  kDict,
  kAttribute,
  kItem,
  /// The subject, the start, the stop and the step.
  kSlice,
  /// These three have the callee or the subject, and then the arguments.
  kCall,
  kFilter,
  kTest,
  kNot,
  kSign,
  kArithmetic,
  kConcatenation,
  /// As `a < b <= c`.
  kComparison,
  kAnd,
  kOr,
  /// The result if true, the condition, and the result if false.
  kConditional,
  /// What a block rendered, as the subject of the filters in its tag.
  kCaptured,
};

struct Expression {
  ExpressionKind kind = ExpressionKind::kConstant;
  Location location;
  /// Of a variable, an attribute, a filter or a test; or an operator's symbol.
  std::string name;
  /// A constant, or the name of a variable or an attribute as a string.
  Value value;
  std::vector<Expression> operands;
  /// The keywords of the last arguments, or the symbols of a comparison.
  std::vector<std::string> words;
  int depth = 1;
};

struct Statement;

struct Block {
  std::vector<Statement> statements;
  /// Variables that are undefined when the block starts, whatever the caller gave: see scopes.h.
  std::vector<std::string> hidden;
};

enum class StatementKind {
  /// Text too, as a constant.
  kPrint,
  /// A block for each condition, and perhaps one for `else`.
  kIf,
  /// What to loop over and perhaps a condition; the body and the block for `else`.
  kFor,
  kBreak,
  kContinue,
  kSet,
  /// These two have one expression, which is made from the text of their block.
  kSetBlock,
  kFilterBlock,
  /// The targets are its name and its parameters, and the expressions the last ones' defaults.
  kMacro,
  kWith,
  kGeneration,
};

struct Statement {
  StatementKind kind = StatementKind::kPrint;
  Location location;
  /// Variables, attributes of namespaces, and tuples of them.
  std::vector<Expression> targets;
  std::vector<Expression> expressions;
  std::vector<Block> blocks;
};

}  // namespace dojo::chat::jinja
