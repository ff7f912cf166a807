#include "frontend/notation/parse.h"

#include <algorithm>
#include <utility>

#include "frontend/notation/limits.h"
#include "frontend/notation/parse_expr.h"
#include "frontend/notation/typing.h"
#include "support/text.h"

namespace dojo::notation {
namespace {

class Parser {
 public:
  explicit Parser(std::vector<Token> tokens) : cursor_(std::move(tokens)), exprs_(cursor_) {}

  FileSyntax file() {
    FileSyntax syntax;
    do {
      kernel_ = {};
      syntax.ends_with_model = is_in_model_ = cursor_.accept("model");
      if (is_in_model_) {
        syntax.models.push_back(model());
        continue;
      }
      if (cursor_.at("gradient")) fail_at(cursor_.location(), "a gradient must follow its kernel");
      if (!cursor_.accept("kernel")) cursor_.expected("'kernel'", {"kernel", "model"});
      signature("the name of a kernel");
      kernel_.body = block();
      syntax.kernels.push_back(std::move(kernel_));
      if (cursor_.accept("gradient")) gradient_of(syntax.kernels.back());
    } while (!cursor_.at(TokenKind::End));
    return syntax;
  }

 private:
  void signature(std::string_view what) {
    kernel_.location = cursor_.location();
    kernel_.name = cursor_.expect_name(what);
    cursor_.expect("(");
    cursor_.list_until(")", [&] { parameter(); });
    if (cursor_.accept("->")) results();
  }

  void gradient_of(KernelSyntax& kernel) {
    kernel_ = {};
    signature("the name of a kernel");
    if (kernel_.name != kernel.name) {
      fail_at(kernel_.location, "a gradient must follow its kernel, but this follows '{}'",
              kernel.name);
    }
    kernel_.body = block();
    kernel.rule = std::make_shared<const KernelSyntax>(std::move(kernel_));
  }

  ModelSyntax model() {
    signature("the name of a model");
    ModelSyntax syntax{kernel_.name, kernel_.location};
    const bool has_entries = cursor_.peek(2).kind == TokenKind::Indent &&
                             cursor_.peek(3).text == "entry" && is_name(cursor_.peek(4));
    if (!has_entries) {
      kernel_.body = block();
      syntax.entries = {kernel_};
      return syntax;
    }
    const KernelSyntax common = kernel_;
    if (!common.parameters.empty() && common.parameters.back().role == Role::Result) {
      fail_at(common.parameters.back().typed.location,
              "a model with entries has no results of its own; give them to an entry");
    }
    syntax.shared = common.parameters.size();
    cursor_.expect(":");
    cursor_.accept(TokenKind::Newline);
    cursor_.accept(TokenKind::Indent);
    while (!cursor_.accept(TokenKind::Dedent)) {
      cursor_.expect("entry");
      kernel_ = common;
      signature("the name of an entry");
      kernel_.body = block();
      syntax.entries.push_back(kernel_);
    }
    return syntax;
  }

  void parameter() {
    if (is_name(cursor_.peek()) && cursor_.peek(1).kind == TokenKind::Word) {
      const bool is_constant = cursor_.accept("const");
      if (!is_constant && !cursor_.accept("inout"))
        cursor_.expected("'inout', 'const' or 'name: type'", {"inout", "const"});
      kernel_.parameters.push_back(
          {typed("the name of a parameter"), is_constant ? Role::Input : Role::InOut, is_constant});
    } else if (cursor_.peek(1).text == ":" && cursor_.peek(2).text == "size") {
      const Location location = cursor_.location();
      kernel_.parameters.push_back(
          {{cursor_.expect_name("the name of a parameter"), location}, Role::Size});
      cursor_.expect(":");
      cursor_.expect("size");
    } else {
      kernel_.parameters.push_back({typed("the name of a parameter"), Role::Input});
    }
  }

  void results() {
    const auto result = [&] {
      const bool is_list = is_in_model_ && cursor_.peek(1).text == "[";
      if (cursor_.peek(1).text != ":" && !is_list)
        cursor_.expected("a named result such as 'y: f32[N]'");
      kernel_.parameters.push_back({typed("the name of a result"), Role::Result});
    };
    if (cursor_.accept("(")) {
      cursor_.list_until(")", result);
      return;
    }
    result();
    if (cursor_.at(",")) fail_at(cursor_.location(), "several results go in parentheses");
  }

  Typed typed(std::string_view what) {
    Typed result{.location = cursor_.location()};
    result.name = cursor_.expect_name(what);
    if (is_in_model_ && cursor_.accept("[")) {
      result.count = exprs_.expression();
      cursor_.expect("]");
    }
    if (!cursor_.accept(":")) cursor_.expected("':' and a type");
    const std::optional<Type> type = type_named(cursor_.peek().text);
    if (!type) {
      cursor_.expected("a type (" + comma_separated(type_names()) + ")", type_names());
    }
    cursor_.next();
    result.type = *type;
    result.shape = exprs_.subscripts();
    if (cursor_.at("blocks")) result.blocks = block_shape(result);
    return result;
  }

  sparse::BlockShape block_shape(const Typed& array) {
    if (depth_ > 0 || array.shape.size() != 2 || array.type == Type::Bool ||
        is_complex(array.type)) {
      fail_at(cursor_.location(),
              "only a parameter or result that is a matrix of numbers can be block-sparse");
    }
    cursor_.next();
    if (!cursor_.accept("(")) cursor_.expected("the shape of a block, as in blocks(32, 32)");
    const std::int64_t rows = whole_number("a block's side", sparse::kLongestBlockSide);
    cursor_.expect(",");
    const std::int64_t columns = whole_number("a block's side", sparse::kLongestBlockSide);
    cursor_.expect(")");
    return {rows, columns};
  }

  std::int64_t whole_number(std::string_view what, std::int64_t most) {
    if (!cursor_.at(TokenKind::Number)) cursor_.expected("a number");
    const Token& token = cursor_.next();
    const std::int64_t number = number_value(token).as<Constant>()->integer;
    if (number < 1 || number > most) {
      fail_at(token.location, "{} is a whole number from 1 to {}", what, most);
    }
    return number;
  }

  void descend() {
    if (++depth_ > kMaxBlockDepth) {
      fail_at(cursor_.location(), "blocks nest deeper than the limit of {}", kMaxBlockDepth);
    }
  }

  /// A colon, and the statements on the rest of its line or indented under it.
  Statements block() {
    cursor_.expect(":");
    descend();
    Statements statements;
    if (cursor_.accept(TokenKind::Newline)) {
      if (!cursor_.accept(TokenKind::Indent)) cursor_.expected("an indented block");
      while (!cursor_.accept(TokenKind::Dedent)) {
        statement(statements);
      }
    } else {
      simple_statements(statements);
    }
    --depth_;
    return statements;
  }

  void statement(Statements& statements) {
    const Location location = cursor_.location();
    if (cursor_.accept("for")) {
      statements.push_back({location, for_block()});
    } else if (at_while_block()) {
      statements.push_back({location, while_block()});
    } else if (cursor_.accept("if")) {
      statements.push_back({location, if_block()});
    } else if (cursor_.at("else") || cursor_.at("elif")) {
      fail_at(location, "this '{}' follows no 'if' at its indentation", cursor_.peek().text);
    } else {
      simple_statements(statements);
    }
  }

  ForBlock for_block() {
    ForBlock loop{.binder = exprs_.binder()};
    if (!loop.binder.stop) cursor_.expected("'in' and a range");
    if (cursor_.at(",")) fail_at(cursor_.location(), "a 'for' block has one index; nest another");
    while (cursor_.at(TokenKind::Word)) {
      mark(loop.marks);
    }
    loop.body = loop_body();
    if (loop.marks != Marks{} && std::ranges::any_of(loop.body, may_break))
      fail_at(loop.binder.location, "a loop with a 'break' takes no mark");
    return loop;
  }

  /// `while` may also be the name of an array or a kernel.
  bool at_while_block() const {
    if (!cursor_.at("while") || continues_target(1)) return false;
    const Token& next = cursor_.peek(1);
    const Token& after = cursor_.peek(next.span + 2);
    return next.text != "(" || (after.kind != TokenKind::Newline && after.text != ";");
  }

  WhileBlock while_block() {
    cursor_.expect("while");
    WhileBlock loop{.condition = exprs_.expression()};
    if (cursor_.at("=")) fail_at(cursor_.location(), "write '==' to compare");
    if (cursor_.accept("as")) loop.name = cursor_.expect_name("a name for the count of steps");
    loop.body = loop_body();
    return loop;
  }

  Statements loop_body() {
    ++loops_;
    Statements body = block();
    --loops_;
    return body;
  }

  void mark(Marks& marks) {
    if (cursor_.accept("parallel")) {
      marks.parallel = true;
    } else if (cursor_.accept("vector")) {
      marks.vector = mark_factor();
    } else if (cursor_.accept("interleave")) {
      marks.interleave = mark_factor();
    } else if (cursor_.accept("unroll")) {
      marks.unroll = mark_factor();
    } else if (cursor_.accept("unit")) {
      cursor_.expect("(");
      marks.unit = cursor_.expect_name("the name of a matrix unit");
      cursor_.expect(")");
    } else if (cursor_.accept("grid")) {
      marks.level = GpuLevel::Grid;
    } else if (cursor_.at("block") || cursor_.at("warp")) {
      marks.level = cursor_.next().text == "warp" ? GpuLevel::Warp : GpuLevel::Block;
      marks.threads = mark_factor();
    } else {
      cursor_.expected("':' or a mark", {"step", "parallel", "vector", "interleave", "unroll",
                                         "unit", "grid", "block", "warp"});
    }
  }

  int mark_factor() {
    if (!cursor_.accept("(")) cursor_.expected("a factor in parentheses");
    const std::int64_t factor = whole_number("a mark's factor", kMaxMarkFactor);
    cursor_.expect(")");
    return static_cast<int>(factor);
  }

  IfBlock if_block() {
    IfBlock branch{.condition = exprs_.expression()};
    if (cursor_.at("=")) fail_at(cursor_.location(), "write '==' to compare");
    branch.then_block = block();
    const Location location = cursor_.location();
    if (cursor_.accept("elif")) {
      descend();
      branch.else_block.push_back({location, if_block()});
      --depth_;
    } else if (cursor_.accept("else")) {
      branch.else_block = block();
    }
    return branch;
  }

  void simple_statements(Statements& statements) {
    do {
      if (!header_line()) statements.push_back(simple_statement());
    } while (cursor_.accept(";") && !cursor_.at(TokenKind::Newline));
    if (!cursor_.accept(TokenKind::Newline))
      cursor_.expected("the end of the line", {"for", "step"});
  }

  /// Whether the token `ahead` goes on with an assignment, a declaration or a list of targets.
  bool continues_target(std::size_t ahead) const {
    const Token& token = cursor_.peek(ahead);
    if (token.kind == TokenKind::Symbol) {
      return token.text.ends_with('=') || token.text == "[" || token.text == ":" ||
             token.text == ",";
    }
    // `stream max= 1` accumulates into `stream`; `stream max = 1` stores into `max`.
    const Token& after = cursor_.peek(ahead + 1);
    const bool touches = after.text.data() == token.text.data() + token.text.size();
    return (token.text == "max" || token.text == "min") && after.text == "=" && touches;
  }

  /// Takes a word that starts a kind of statement, unless it is here the name of an array.
  bool accept_keyword(std::string_view word) {
    const bool calls = word != "require" && cursor_.peek(1).text == "(";
    return !calls && !continues_target(1) && cursor_.accept(word);
  }

  void demand_top_level(std::string_view word, Location location) const {
    if (depth_ > 1) fail_at(location, "'{}' belongs at the top of the kernel, in no block", word);
  }

  /// Reads a line that adds no statement, if one is next.
  bool header_line() {
    const Location location = cursor_.location();
    if (accept_keyword("strict")) {
      demand_top_level("strict", location);
      kernel_.strict = true;
      return true;
    }
    if (accept_keyword("sizes")) {
      demand_top_level("sizes", location);
      do {
        kernel_.sizes.push_back(exprs_.reference());
      } while (cursor_.accept(","));
      return true;
    }
    if (is_in_model_ && accept_keyword("play")) {
      MoveLine& line = kernel_.moves.emplace_back(
          MoveLine{location, {cursor_.expect_name("the name of a move")}});
      while (cursor_.at(TokenKind::Word) || cursor_.at(TokenKind::Number)) {
        line.words.emplace_back(cursor_.next().text);
      }
      return true;
    }
    return accept_keyword("pass");
  }

  Statement simple_statement() {
    const Location location = cursor_.location();
    if (accept_keyword("require")) {
      demand_top_level("require", location);
      return {location, RequireLine{exprs_.expression()}};
    }
    if (accept_keyword("break")) {
      if (loops_ == 0) fail_at(location, "this 'break' is in no loop");
      return {location, BreakLine{}};
    }
    if (accept_keyword("raise")) return {location, Raise{message()}};
    if (accept_keyword("size")) return {location, size_definition()};
    if (accept_keyword("prefetch")) return {location, PrefetchLine{exprs_.reference()}};
    if (accept_keyword("stream")) return {location, assignment(/*stream=*/true)};
    if (cursor_.peek(2).text == ":" && accept_keyword("shared")) {
      Declaration shared = declaration();
      shared.is_shared = true;
      return {location, shared};
    }
    if (!cursor_.at(TokenKind::Word)) cursor_.expected("a statement");
    if (cursor_.peek(1).text == ":") return {location, declaration()};
    if (cursor_.peek(1).text == "(")
      return {location,
              Assignment{.value = exprs_.expression(), .label = is_in_model_ ? label() : ""}};
    if (cursor_.at("return") && !continues_target(1)) {
      fail_at(location, "there is no 'return'; assign to the results that follow '->'");
    }
    const Token& second = cursor_.peek(1);
    if (is_name(second) && second.text != "max" && second.text != "min") misspelt_keyword();
    return {location, assignment(/*stream=*/false)};
  }

  std::string message() {
    if (!cursor_.at(TokenKind::String)) cursor_.expected("a message in double quotes");
    const Token& token = cursor_.next();
    const std::optional<std::string> text = from_json_string(token.text);
    if (!text || text->find('\0') != std::string::npos)
      fail_at(token.location, "a message must be UTF-8 text, with the escapes of JSON");
    if (text->size() > kMaxMessageBytes)
      fail_at(token.location, "this message is longer than the limit of {} bytes",
              kMaxMessageBytes);
    return *text;
  }

  [[noreturn]] void misspelt_keyword() const {
    if (is_in_model_ && cursor_.at("entry"))
      fail_at(cursor_.location(), "a model has either statements or entries, and not both");
    if (cursor_.at("kernel")) fail_at(cursor_.location(), "a kernel cannot be inside another");
    cursor_.expected("a statement",
                     {"for", "while", "if", "elif", "size", "require", "stream", "prefetch"});
  }

  SizeDefinition size_definition() {
    SizeDefinition definition{.location = cursor_.location()};
    definition.name = cursor_.expect_name("the name of a size");
    cursor_.expect("=");
    definition.value = exprs_.expression();
    return definition;
  }

  Declaration declaration() {
    Declaration result{.typed = typed("the name of an array")};
    if (cursor_.accept("=")) {
      result.fill = exprs_.expression();
      result.label = label();
    }
    return result;
  }

  Assignment assignment(bool stream) {
    Assignment result{.stream = stream};
    do {
      result.targets.push_back(exprs_.reference());
    } while (cursor_.accept(","));
    result.update = update();
    result.value = exprs_.expression();
    if (cursor_.accept("for")) {
      do {
        result.binders.push_back(exprs_.binder());
      } while (cursor_.accept(","));
    }
    result.label = label();
    return result;
  }

  std::optional<Op> update() {
    if (cursor_.accept("=")) return std::nullopt;
    if (cursor_.accept("+=")) return Op::Add;
    if (cursor_.accept("-=")) return Op::Sub;
    if (cursor_.accept("*=")) return Op::Mul;
    if (cursor_.accept("/=")) return Op::Div;
    const bool is_max = cursor_.accept("max");
    if (!is_max && !cursor_.accept("min")) {
      cursor_.expected("'=', '+=', '-=', '*=', '/=', 'max=' or 'min='");
    }
    cursor_.expect("=");
    return is_max ? Op::Max : Op::Min;
  }

  std::string label() {
    return cursor_.accept("as") ? cursor_.expect_name("the name of a statement") : "";
  }

  Cursor cursor_;
  ExprParser exprs_;
  KernelSyntax kernel_;
  std::size_t depth_ = 0;
  std::size_t loops_ = 0;
  bool is_in_model_ = false;
};

}  // namespace

FileSyntax parse(std::string_view source) { return parse(tokenize(source)); }

FileSyntax parse(std::vector<Token> tokens) { return Parser(std::move(tokens)).file(); }

}  // namespace dojo::notation
