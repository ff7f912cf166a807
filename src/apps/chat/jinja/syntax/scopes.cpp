#include "apps/chat/jinja/syntax/scopes.h"

#include <set>
#include <span>

#include "apps/chat/jinja/builtins/filters.h"
#include "apps/chat/jinja/builtins/tests.h"

namespace dojo::chat::jinja {
namespace {

struct Surroundings {
  bool can_break = false;
  bool is_in_for = false;
  bool is_in_macro = false;
};

class Scope {
 public:
  Scope(const Scope* outer, Surroundings surroundings)
      : outer_(outer), surroundings_(surroundings) {}

  /// `expressions` belong to the block's tag, but are evaluated in the block's scope.
  void resolve(Block& block, std::span<const Expression> parameters = {},
               std::span<const Expression> expressions = {}) {
    for (const Expression& parameter : parameters) {
      declare(parameter);
    }
    for (const Expression& expression : expressions) {
      read(expression, false);
    }
    visit(block, false);
    block.hidden = std::move(hidden_);
    // They come last, since they see the names of this whole scope.
    for (Statement* statement : with_scopes_) {
      resolve_within(*statement);
    }
  }

 private:
  bool knows(std::string_view name) const {
    return names_.contains(name) || (outer_ && outer_->knows(name));
  }

  bool has_own(std::string_view name) const {
    return names_.contains(name) || (outer_->surroundings_.is_in_macro && outer_->has_own(name));
  }

  void check_settable(const Expression& target) const {
    if (target.name == "loop" && surroundings_.is_in_for) {
      fail_at(target.location, "'loop' cannot be set within a loop");
    }
  }

  void declare(const Expression& parameter) {
    check_settable(parameter);
    names_.insert(parameter.name);
    for (const Expression& part : parameter.operands) {
      declare(part);
    }
  }

  void write(const Expression& target, bool is_conditional) {
    if (target.kind == ExpressionKind::kAttribute) return read(target, is_conditional);
    for (const Expression& part : target.operands) {
      write(part, is_conditional);
    }
    if (target.kind != ExpressionKind::kVariable) return;
    check_settable(target);
    if (!is_conditional && !knows(target.name)) hidden_.push_back(target.name);
    names_.insert(target.name);
  }

  void read_variable(const Expression& variable) {
    const std::string& name = variable.name;
    const bool is_special = name == "caller" || name == "varargs" || name == "kwargs";
    if (is_special && surroundings_.is_in_macro && !has_own(name)) {
      fail_at(variable.location, "a macro's '{}' is not supported", name);
    }
    names_.insert(name);
  }

  static void check_builtin(const Expression& expression) {
    try {
      if (expression.kind == ExpressionKind::kFilter) filter_named(expression.name);
      if (expression.kind == ExpressionKind::kTest) test_named(expression.name);
    } catch (const Error& error) {
      throw SourceError(error.what(), expression.location);
    }
  }

  void read(const Expression& expression, bool is_conditional) {
    if (expression.kind == ExpressionKind::kVariable) read_variable(expression);
    if (!is_conditional) check_builtin(expression);
    for (const Expression& operand : expression.operands) {
      read(operand, is_conditional || expression.kind == ExpressionKind::kConditional);
    }
  }

  void read_all(const Statement& statement, bool is_conditional) {
    for (const Expression& expression : statement.expressions) {
      read(expression, is_conditional);
    }
  }

  void visit(Block& block, bool is_conditional) {
    for (Statement& statement : block.statements) {
      visit(statement, is_conditional);
      const bool has_scopes = !statement.blocks.empty() && statement.kind != StatementKind::kIf;
      if (has_scopes) with_scopes_.push_back(&statement);
    }
  }

  void visit(Statement& statement, bool is_conditional) {
    switch (statement.kind) {
      case StatementKind::kIf:
        read_all(statement, true);
        for (Block& branch : statement.blocks) {
          visit(branch, true);
        }
        return;
      case StatementKind::kBreak:
      case StatementKind::kContinue:
        if (!surroundings_.can_break) fail_at(statement.location, "this is outside any loop");
        return;
      case StatementKind::kFor: return read(statement.expressions[0], is_conditional);
      case StatementKind::kSet: read_all(statement, is_conditional); [[fallthrough]];
      case StatementKind::kSetBlock:
      case StatementKind::kMacro: return write(statement.targets[0], is_conditional);
      case StatementKind::kPrint:
      case StatementKind::kFilterBlock:
      case StatementKind::kWith:
      case StatementKind::kGeneration: return read_all(statement, is_conditional);
    }
  }

  void resolve_loop(Statement& loop) const {
    Surroundings inside = surroundings_;
    inside.is_in_for = true;
    Block no_statements;
    Scope(this, inside)
        .resolve(no_statements, loop.targets, std::span(loop.expressions).subspan(1));
    Scope(this, inside).resolve(loop.blocks[1]);
    inside.can_break = true;
    Scope(this, inside).resolve(loop.blocks[0], loop.targets);
  }

  void resolve_within(Statement& statement) const {
    if (statement.kind == StatementKind::kFor) return resolve_loop(statement);
    Block& body = statement.blocks[0];
    if (statement.kind == StatementKind::kWith) {
      return Scope(this, surroundings_).resolve(body, statement.targets);
    }
    // Jinja makes a macro of a generation block's body.
    const Surroundings in_macro{.is_in_for = surroundings_.is_in_for, .is_in_macro = true};
    if (statement.kind == StatementKind::kGeneration) return Scope(this, in_macro).resolve(body);
    if (statement.kind == StatementKind::kMacro) {
      const std::span parameters = std::span(statement.targets).subspan(1);
      return Scope(this, in_macro).resolve(body, parameters, statement.expressions);
    }
    Scope(this, surroundings_).resolve(body, {}, statement.expressions);
  }

  const Scope* outer_;
  Surroundings surroundings_;
  std::set<std::string_view> names_;
  std::vector<std::string> hidden_;
  std::vector<Statement*> with_scopes_;
};

}  // namespace

void resolve_scopes(Block& root) { Scope(nullptr, {}).resolve(root); }

}  // namespace dojo::chat::jinja
