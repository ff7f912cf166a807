#include "backend/lower/gpu/in_step.h"

#include <algorithm>

#include "backend/lower/gpu/spread.h"
#include "core/analysis/uses.h"

namespace dojo::lowering {
namespace {

Block with_new_temporaries(Block body, const Names& own, Stock& stock) {
  std::map<std::string, std::string> renamed;
  for (const std::string& name : own) {
    renamed[name] = claim_name(name, stock.names);
  }
  const auto rename = [&](Access access) {
    if (renamed.contains(access.buffer)) access.buffer = renamed.at(access.buffer);
    return access;
  };
  body = rewrite(body, [&](const Expr& expr) {
    const auto* read = expr.as<Load>();
    return read && own.contains(read->access.buffer) ? load(rename(read->access), read->stored)
                                                     : expr;
  });
  return rewrite_stmts(body, [&](const Stmt& stmt) -> Block {
    if (const auto* statement = stmt.as<Assign>()) {
      Assign changed = *statement;
      changed.target = rename(changed.target);
      return {Stmt::make(std::move(changed), stmt.location())};
    }
    const auto* declaration = stmt.as<Declare>();
    if (!declaration || !own.contains(declaration->buffer.name)) return {stmt};
    Buffer buffer = declaration->buffer;
    buffer.name = renamed.at(buffer.name);
    stock.buffers[buffer.name] = buffer;
    return {Stmt::make(Declare{buffer}, stmt.location())};
  });
}

/// Walks the body beside its copies, which have the same form.
class Stepper {
 public:
  Stepper(std::string index, Names own, std::vector<Expr> tests, const Stock& stock)
      : index_(std::move(index)), own_(std::move(own)), tests_(std::move(tests)), stock_(stock) {}

  Block join(const Block& block, const std::vector<Block>& copies, const Facts& facts) const {
    Block result;
    for (std::size_t first = 0, end = 0; first < block.size(); first = end) {
      const Stmt& stmt = block[first];
      end = end_of_twins(block, first);
      if (is_joint(stmt)) {
        result.push_back(stmt);
      } else if (is_alike_in_all(stmt) && (copies.size() > 1 || is_collective(stmt))) {
        result.push_back(join_inside(stmt, first, copies, facts));
      } else {
        const auto is_safe = [&](const Stmt& each) { return is_harmless(each, facts); };
        const bool needs_test =
            !tests_.empty() && !std::ranges::all_of(part_of(block, first, end), is_safe);
        for (std::size_t copy = 0; copy < copies.size(); ++copy) {
          const Block part = part_of(copies[copy], first, end);
          append(result, needs_test ? Block{Stmt::make(If{tests_[copy], part})} : part);
        }
      }
    }
    return result;
  }

 private:
  static Block part_of(const Block& block, std::size_t first, std::size_t end) {
    return {block.begin() + static_cast<std::ptrdiff_t>(first),
            block.begin() + static_cast<std::ptrdiff_t>(end)};
  }

  /// The copies that an inner loop made of one assignment stay together, to share wide accesses.
  static std::size_t end_of_twins(const Block& block, std::size_t first) {
    const auto* statement = block[first].as<Assign>();
    std::size_t end = first + 1;
    while (statement && end < block.size() && block[end].as<Assign>() &&
           block[end].as<Assign>()->name == statement->name) {
      ++end;
    }
    return end;
  }

  bool is_joint(const Stmt& stmt) const {
    if (stmt.as<Declare>()) return stock_.joint.contains(stmt.as<Declare>()->buffer.name);
    return stmt.as<Loop>() && stmt.as<Loop>()->marks.parallel;
  }

  bool is_alike_in_all(const Stmt& stmt) const {
    if (const auto* loop = stmt.as<Loop>()) {
      return !depends_on(loop->range, index_) && !intersects(buffers_read(loop->range), own_);
    }
    const auto* branch = stmt.as<If>();
    return branch && !depends_on(branch->condition, index_) &&
           !intersects(buffers_read(branch->condition), own_);
  }

  Stmt join_inside(const Stmt& stmt, std::size_t position, const std::vector<Block>& copies,
                   const Facts& facts) const {
    const auto joined = [&]<class Node>(Block Node::* part, const Facts& inside) {
      std::vector<Block> parts;
      parts.reserve(copies.size());
      for (const Block& copy : copies) {
        parts.push_back(copy[position].as<Node>()->*part);
      }
      return join(stmt.as<Node>()->*part, parts, inside);
    };
    if (const auto* loop = stmt.as<Loop>()) {
      return Stmt::make(
          Loop{loop->range, loop->marks, joined(&Loop::body, facts.inside(loop->range))});
    }
    const Expr& test = stmt.as<If>()->condition;
    return Stmt::make(If{test, joined(&If::then_block, facts.given(test)),
                         joined(&If::else_block, facts.given(test, false))});
  }

  /// Leaving these untested keeps tests out of the inner loop of a register tile.
  bool is_harmless(const Stmt& stmt, const Facts& facts) const {
    const auto* statement = stmt.as<Assign>();
    if (!statement) return stmt.as<Declare>() != nullptr;
    // Another block may be writing any other array just past this one's part.
    const auto is_quiet = [&](const std::string& buffer) {
      return own_.contains(buffer) || stock_.joint.contains(buffer) ||
             stock_.inputs.contains(buffer);
    };
    return own_.contains(statement->target.buffer) && statement->target.subscripts.empty() &&
           std::ranges::all_of(buffers_read(statement->value), is_quiet) &&
           can_speculate(statement->value, facts, stock_.buffers);
  }

  std::string index_;
  Names own_;
  /// For each copy, whether its index is in the loop's range. Empty if all are.
  std::vector<Expr> tests_;
  const Stock& stock_;
};

}  // namespace

Block in_step(const Loop& loop, const std::vector<Index>& indices,
              const std::optional<Range>& widened, const Facts& facts, Stock& stock) {
  const Range& range = loop.range;
  Names own = buffers_declared(loop.body);
  std::erase_if(own, [&](const std::string& name) { return stock.joint.contains(name); });
  std::vector<Block> copies;
  std::vector<Expr> tests;
  for (const Index& index : indices) {
    copies.push_back(
        with_new_temporaries(substitute(loop.body, {{range.name, index}}), own, stock));
    if (widened) tests.push_back(operate(Op::Less, {index_value(index), index_value(range.stop)}));
  }
  return Stepper(range.name, own, tests, stock)
      .join(loop.body, copies, facts.inside(widened.value_or(range)));
}

}  // namespace dojo::lowering
