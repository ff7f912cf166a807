#include "core/grad/ruled_calls.h"

#include <algorithm>

namespace dojo::grad {
namespace {

/// The condition reads this, at the number of the call.
const std::string kRuleMarker = "%rule";

Block with_rule_in_place(const Block& block, const RuledCall& call, std::size_t number) {
  const auto labelled = [&](const std::string& label) {
    return std::ranges::find_if(block, [&](const Stmt& stmt) {
      return stmt.as<Assign>() && stmt.as<Assign>()->name == label;
    });
  };
  const auto after = labelled(call.after);
  const auto before = labelled(call.before);
  Block result;
  if (after >= before || before == block.end()) {
    for (const Stmt& stmt : block) {
      result.push_back(map_blocks(
          stmt, [&](const Block& inner) { return with_rule_in_place(inner, call, number); }));
    }
    return result;
  }
  // The results are declared first, and outlive the call.
  const auto first =
      std::find_if(after + 1, before, [](const Stmt& stmt) { return !stmt.as<Declare>(); });
  const Expr marker = load({kRuleMarker, {static_cast<std::int64_t>(number)}}, Type::Bool);
  result.assign(block.begin(), first);
  result.push_back(Stmt::make(If{marker, {first, before}, call.rule}, after->location()));
  result.insert(result.end(), before, block.end());
  return result;
}

}  // namespace

Program with_rules_in_place(Program program) {
  for (std::size_t number = 0; number < program.ruled_calls.size(); ++number) {
    program.body = with_rule_in_place(program.body, program.ruled_calls[number], number);
  }
  return program;
}

std::optional<std::size_t> ruled_call_of(const Stmt& stmt) {
  const auto* marker = stmt.as<If>() ? stmt.as<If>()->condition.as<Load>() : nullptr;
  if (marker == nullptr || marker->access.buffer != kRuleMarker) return std::nullopt;
  return marker->access.subscripts.front().constant_term();
}

Block with_rules_left_out(const Block& block) {
  return rewrite_stmts(block, [](const Stmt& stmt) {
    return ruled_call_of(stmt) ? stmt.as<If>()->then_block : Block{stmt};
  });
}

Block without_ruled_calls(const Block& block) {
  return rewrite_stmts(
      block, [](const Stmt& stmt) { return ruled_call_of(stmt) ? Block{} : Block{stmt}; });
}

Block linked_rule(const If& both, const RuledCall& call, const SlopeBuffers& slopes, Draft& draft) {
  Block linked;
  for (const Stmt& stmt : both.else_block) {
    linked.push_back(stmt);
    for (const auto& [result, name] : call.seeds) {
      if (!stmt.as<Declare>() || stmt.as<Declare>()->buffer.name != name) continue;
      const Buffer& seed = stmt.as<Declare>()->buffer;
      linked.push_back(slopes.contains(result)
                           ? draft.copy(element(slopes.at(result)), element(seed), seed.shape)
                           : draft.zero_fill(seed));
    }
  }
  const std::size_t unlinked = linked.size();
  for (const auto& [input, name] : call.slopes) {
    if (!slopes.contains(input)) continue;
    const Buffer& slope = slopes.at(input);
    Assign sum = *draft.copy({name}, element(slope), slope.shape).as<Assign>();
    sum.accumulate = Reduction::Sum;
    linked.push_back(Stmt::make(sum));
  }
  return linked.size() == unlinked ? Block{} : linked;
}

}  // namespace dojo::grad
