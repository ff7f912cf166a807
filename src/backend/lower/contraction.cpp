#include "backend/lower/contraction.h"

#include <algorithm>

#include "core/ir/traverse.h"

namespace dojo::lowering {
namespace {

bool starts_afresh(const Block& body, const std::string& buffer) {
  return any_stmt(body, [&](const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    return assign && !assign->accumulate && assign->target.buffer == buffer;
  });
}

class ProductRounder {
 public:
  explicit ProductRounder(const Block& body) {
    for_each_stmt(body, [&](const Stmt& stmt) {
      if (const auto* assign = stmt.as<Assign>()) ++writers_[assign->target.buffer];
    });
  }

  Block in_block(Block block) {
    for (Stmt& stmt : block) {
      stmt = in_statement(stmt);
    }
    return block;
  }

 private:
  Stmt in_statement(const Stmt& stmt) {
    if (const auto* assign = stmt.as<Assign>()) {
      if (!is_lone_sum(*assign)) return stmt;
      Assign rounded = *assign;
      rounded.value = operate(Op::Pow, {assign->value, real_constant(1, assign->value.type())});
      return Stmt::make(rounded, stmt.location());
    }
    if (const auto* loop = stmt.as<Loop>()) loops_.push_back(loop);
    Stmt result = map_blocks(stmt, [&](const Block& block) { return in_block(block); });
    if (stmt.as<Loop>()) loops_.pop_back();
    return result;
  }

  bool is_lone_sum(const Assign& assign) const {
    if (assign.accumulate != Reduction::Sum || !is_float(assign.value.type())) return false;
    const Access& target = assign.target;
    const auto repeats_it = [&](const Loop* loop) {
      return !depends_on(target, loop->range.name) && !starts_afresh(loop->body, target.buffer);
    };
    return writers_.at(target.buffer) > 1 && std::ranges::none_of(loops_, repeats_it);
  }

  std::map<std::string, int> writers_;
  std::vector<const Loop*> loops_;
};

}  // namespace

Program with_lone_products_rounded(Program program) {
  program.body = ProductRounder(program.body).in_block(program.body);
  return program;
}

}  // namespace dojo::lowering
