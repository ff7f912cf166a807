#include "apps/chat/jinja/syntax/parser.h"

#include <set>

#include "apps/chat/jinja/syntax/expressions.h"

namespace dojo::chat::jinja {
namespace {

class StatementParser {
 public:
  explicit StatementParser(std::string_view source) : cursor_(tokenise(source)), parser_(cursor_) {}

  /// Stops at the end, or within a tag at one of `ends`.
  Block block_until(std::initializer_list<std::string_view> ends) {
    const TokenCursor::Nesting nesting(cursor_);
    Block block;
    while (!cursor_.is_at(TokenKind::kEnd)) {
      if (!cursor_.skip("{%")) {
        block.statements.push_back(output());
        continue;
      }
      if (cursor_.is_at_any(ends)) break;
      block.statements.push_back(tag());
      cursor_.expect("%}");
    }
    return block;
  }

 private:
  Statement output() {
    const Token& token = cursor_.take();
    Statement statement{.location = token.location};
    if (token.kind == TokenKind::kText) {
      statement.expressions.push_back(
          {.location = token.location, .value = Value::string(token.text)});
    } else {
      statement.expressions.push_back(parser_.expressions());
      cursor_.expect("}}");
    }
    return statement;
  }

  Statement tag() {
    const Token& token = cursor_.take_name();
    const std::string& name = token.text;
    Statement statement{.location = token.location};
    if (name == "if") {
      read_if(statement);
    } else if (name == "for") {
      read_for(statement);
    } else if (name == "set") {
      read_set(statement);
    } else if (name == "macro") {
      read_macro(statement);
    } else if (name == "filter") {
      statement.kind = StatementKind::kFilterBlock;
      read_filters(statement, parser_.filter({.kind = ExpressionKind::kCaptured}));
      read_body(statement, {"endfilter"});
    } else if (name == "with") {
      read_with(statement);
    } else if (name == "generation") {
      statement.kind = StatementKind::kGeneration;
      read_body(statement, {"endgeneration"});
    } else if (name == "break" || name == "continue") {
      statement.kind = name == "break" ? StatementKind::kBreak : StatementKind::kContinue;
    } else if (name.starts_with("end") || name == "else" || name == "elif") {
      fail_at(token.location, "this '{}' does not belong to the block that is open", name);
    } else {
      fail_at(token.location, "the tag '{}' is not supported", name);
    }
    return statement;
  }

  /// Gives the one of `ends` that it stopped after. The first is the one that closes the statement.
  std::string_view read_body(Statement& statement, std::initializer_list<std::string_view> ends) {
    cursor_.skip(":");
    cursor_.expect("%}");
    statement.blocks.push_back(block_until(ends));
    if (cursor_.is_at(TokenKind::kEnd)) {
      fail_at(statement.location, "this block is never closed with '{}'", *ends.begin());
    }
    return cursor_.take().text;
  }

  void read_if(Statement& statement) {
    statement.kind = StatementKind::kIf;
    std::string_view end = "elif";
    while (end == "elif") {
      statement.expressions.push_back(parser_.unconditional_expressions());
      end = read_body(statement, {"endif", "elif", "else"});
    }
    if (end == "else") read_body(statement, {"endif"});
  }

  void read_for(Statement& statement) {
    statement.kind = StatementKind::kFor;
    statement.targets.push_back(parser_.targets());
    cursor_.expect("in");
    statement.expressions.push_back(parser_.unconditional_expressions());
    if (cursor_.skip("if")) statement.expressions.push_back(parser_.expression());
    if (cursor_.is_at("recursive")) {
      fail_at(cursor_.peek().location, "'recursive' loops are not supported");
    }
    if (read_body(statement, {"endfor", "else"}) == "else") {
      read_body(statement, {"endfor"});
    } else {
      statement.blocks.emplace_back();
    }
  }

  void read_set(Statement& statement) {
    statement.targets.push_back(parser_.set_targets());
    if (cursor_.skip("=")) {
      statement.kind = StatementKind::kSet;
      statement.expressions.push_back(parser_.expressions());
      return;
    }
    statement.kind = StatementKind::kSetBlock;
    read_filters(statement, {.kind = ExpressionKind::kCaptured});
    read_body(statement, {"endset"});
  }

  void read_filters(Statement& statement, Expression subject) {
    while (cursor_.skip("|")) {
      subject = parser_.filter(std::move(subject));
    }
    statement.expressions.push_back(std::move(subject));
  }

  void read_macro(Statement& statement) {
    statement.kind = StatementKind::kMacro;
    statement.targets.push_back(parser_.variable());
    cursor_.expect("(");
    std::set<std::string> names;
    while (!cursor_.skip(")")) {
      if (!names.empty()) cursor_.expect(",");
      const Expression& parameter = statement.targets.emplace_back(parser_.variable());
      if (!names.insert(parameter.name).second) {
        fail_at(parameter.location, "there are two parameters '{}'", parameter.name);
      }
      if (cursor_.skip("=")) {
        statement.expressions.push_back(parser_.expression());
      } else if (!statement.expressions.empty()) {
        cursor_.fail_expecting("a default");
      }
    }
    read_body(statement, {"endmacro"});
  }

  void read_with(Statement& statement) {
    statement.kind = StatementKind::kWith;
    while (!cursor_.is_at("%}")) {
      if (!statement.targets.empty()) cursor_.expect(",");
      statement.targets.push_back(parser_.targets());
      cursor_.expect("=");
      statement.expressions.push_back(parser_.expression());
    }
    read_body(statement, {"endwith"});
  }

  TokenCursor cursor_;
  ExpressionParser parser_;
};

}  // namespace

Block parse_template(std::string_view source) { return StatementParser(source).block_until({}); }

}  // namespace dojo::chat::jinja
