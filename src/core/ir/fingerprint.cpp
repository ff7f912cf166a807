// Writes a program out with each name replaced by its depth in the scope, and hashes that. Whatever
// the IR sorts by name is sorted again, by what is written. The printer plays no part, so it can
// change without changing a stored key.
#include "core/ir/fingerprint.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "support/hash.h"
#include "support/text.h"

namespace dojo {
namespace {

using Pieces = std::vector<std::string>;

std::string in_order(std::string_view head, const Pieces& pieces) {
  std::string text = "(" + std::string(head);
  for (const std::string& piece : pieces) {
    text += ' ';
    text += piece;
  }
  return text + ')';
}

std::string in_any_order(std::string_view head, Pieces pieces) {
  std::ranges::sort(pieces);
  return in_order(head, pieces);
}

std::string_view role_word(Role role) {
  switch (role) {
    case Role::Input: return "input";
    case Role::InOut: return "inout";
    case Role::Result: return "result";
    case Role::Size: return "size";
  }
  internal_error("unknown role");
}

class Anonymiser {
 public:
  Outline outline(const Program& program) {
    for (const std::string& size : program.sizes) {
      bind(size);
    }
    for (const Parameter& parameter : program.parameters) {
      bind(parameter.buffer.name);
    }
    Pieces pieces{std::to_string(program.sizes.size())};
    for (const Parameter& parameter : program.parameters) {
      pieces.push_back(
          buffer(parameter.is_constant ? "const" : role_word(parameter.role), parameter.buffer));
    }
    Pieces needs;
    for (const Expr& need : program.requirements) {
      needs.push_back(requirement(need));
    }
    pieces.push_back(in_any_order("require", needs));
    pieces.push_back(block(program.body));
    return {content_hash(in_order(program.strict ? "strict" : "kernel", pieces)), namings_};
  }

 private:
  void bind(const std::string& name, const std::string& statement = "") {
    scope_.push_back(name);
    namings_.push_back({name, statement});
  }

  std::string mention(const std::string& name) const {
    for (std::size_t depth = scope_.size(); depth > 0; --depth) {
      if (scope_[depth - 1] == name) return "#" + std::to_string(depth);
    }
    return name;
  }

  std::string atom(const Atom& atom) {
    switch (atom->kind) {
      case AtomKind::Variable: return mention(atom->name);
      case AtomKind::Quotient: return in_order("//", indices(atom->operands));
      case AtomKind::Remainder: return in_order("%", indices(atom->operands));
      case AtomKind::Min: return in_any_order("least", indices(atom->operands));
      case AtomKind::Max: return in_any_order("most", indices(atom->operands));
      case AtomKind::Data: return expr(*atom->data);
    }
    internal_error("unknown atom");
  }

  std::string index(const Index& index) {
    Pieces terms{std::to_string(index.constant_term())};
    for (const Term& term : index.terms()) {
      Pieces factors;
      for (const Atom& factor : term.factors) {
        factors.push_back(atom(factor));
      }
      terms.push_back(in_any_order(std::to_string(term.coefficient), std::move(factors)));
    }
    return in_any_order("+", std::move(terms));
  }

  Pieces indices(const std::vector<Index>& all) {
    Pieces pieces;
    for (const Index& one : all) {
      pieces.push_back(index(one));
    }
    return pieces;
  }

  std::string buffer(std::string_view kind, const Buffer& buffer) {
    return in_order(fmt::format("{} {}", kind, type_name(buffer.type)), indices(buffer.shape));
  }

  std::string access(const Access& access) {
    return in_order(mention(access.buffer), indices(access.subscripts));
  }

  /// Leaves the indices in scope.
  std::string ranges(const std::vector<Range>& all, const std::string& statement) {
    Pieces pieces;
    for (const Range& range : all) {
      pieces.push_back(in_order("range", indices({range.start, range.stop, range.step})));
      bind(range.name, statement);
    }
    return in_order("over", pieces);
  }

  std::string expr(const Expr& expr) {
    const std::size_t depth = scope_.size();
    const std::string text =
        std::visit([this](const auto& node) { return this->value(node); }, expr.node().value);
    scope_.resize(depth);
    return std::string(type_name(expr.type())) + text;
  }

  static std::string value(const Constant& node) {
    return fmt::format("={:x},{}", std::bit_cast<std::uint64_t>(node.real), node.integer);
  }
  std::string value(const IndexValue& node) { return index(node.index); }
  std::string value(const Load& node) { return access(node.access); }
  std::string value(const Cast& node) { return in_order(type_name(node.to), {expr(node.operand)}); }
  std::string value(const Reduce& node) {
    return in_order(reduction_name(node.reduction),
                    {ranges(node.ranges, statement_), expr(node.body)});
  }
  std::string value(const Apply& node) {
    Pieces operands;
    for (const Expr& operand : node.operands) {
      operands.push_back(expr(operand));
    }
    return in_order(op_name(node.op), operands);
  }

  /// The reader derives requirements, and how it words them may depend on the order of names.
  std::string requirement(const Expr& need) {
    const auto* apply = need.as<Apply>();
    if (!apply || apply->operands.size() != 2) return expr(need);
    if (apply->op == Op::And || apply->op == Op::Or) {
      Pieces operands;
      add_joined(apply->op, need, operands);
      return in_any_order(op_name(apply->op), operands);
    }
    const auto left = as_index(apply->operands[0]);
    const auto right = as_index(apply->operands[1]);
    if (!is_comparison(apply->op) || !left || !right) return expr(need);
    try {
      return comparison(apply->op, *left - *right);
    } catch (const Error&) {  // The difference overflows.
      return expr(need);
    }
  }

  void add_joined(Op op, const Expr& need, Pieces& operands) {
    if (const Apply* joined = as_op(need, op)) {
      add_joined(op, joined->operands[0], operands);
      add_joined(op, joined->operands[1], operands);
    } else {
      operands.push_back(requirement(need));
    }
  }

  std::string comparison(Op op, const Index& difference) {
    switch (op) {
      case Op::Less: return index(-difference - 1);
      case Op::LessEqual: return index(-difference);
      case Op::Greater: return index(difference - 1);
      case Op::GreaterEqual: return index(difference);
      default: return in_any_order(op_name(op), indices({difference, -difference}));
    }
  }

  std::string block(const Block& block) {
    const std::size_t depth = scope_.size();
    Pieces pieces;
    for (const Stmt& stmt : block) {
      pieces.push_back(
          std::visit([&](const auto& node) { return statement(node); }, stmt.node().value));
    }
    scope_.resize(depth);
    return in_order("do", pieces);
  }

  std::string statement(const Declare& node) {
    std::string text = buffer(node.buffer.is_shared ? "share" : "declare", node.buffer);
    bind(node.buffer.name);
    return text;
  }

  std::string statement(const Assign& node) {
    const std::size_t depth = scope_.size();
    namings_.push_back({node.name});
    statement_ = node.name;
    const Pieces pieces{std::string(node.accumulate ? reduction_name(*node.accumulate) : "="),
                        ranges(node.ranges, node.name), access(node.target), expr(node.value)};
    statement_.clear();
    scope_.resize(depth);
    return in_order(node.stream ? "stream" : "assign", pieces);
  }

  std::string statement(const Loop& node) {
    const Marks& marks = node.marks;
    const std::string binding =
        marks.level == GpuLevel::None
            ? ""
            : fmt::format(" {} {}", static_cast<int>(marks.level), marks.threads);
    const Pieces pieces{fmt::format("{} {} {} {}{}{}", marks.parallel, marks.vector,
                                    marks.interleave, marks.unroll, binding, marks.unit),
                        ranges({node.range}, ""), block(node.body)};
    scope_.pop_back();
    return in_order("for", pieces);
  }

  std::string statement(const If& node) {
    return in_order("if", {expr(node.condition), block(node.then_block), block(node.else_block)});
  }

  std::string statement(const Prefetch& node) {
    return in_order("prefetch", {access(node.access)});
  }

  static std::string statement(const Raise& node) {
    return "raise " + as_json_string(node.message);
  }

  std::vector<std::string> scope_;
  std::vector<Naming> namings_;
  std::string statement_;
};

}  // namespace

Outline outline_of(const Program& program) { return Anonymiser().outline(program); }

std::string fingerprint(const Program& program) { return outline_of(program).fingerprint; }

}  // namespace dojo
