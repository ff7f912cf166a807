#include "core/grad/activity.h"

#include <algorithm>

#include "core/grad/ruled_calls.h"

namespace dojo::grad {
namespace {

using Edges = std::multimap<std::string, std::string>;

Names reachable(Names found, const Edges& edges) {
  std::vector<std::string> pending(found.begin(), found.end());
  while (!pending.empty()) {
    const auto [first, end] = edges.equal_range(pending.back());
    pending.pop_back();
    for (auto edge = first; edge != end; ++edge) {
      if (found.insert(edge->second).second) pending.push_back(edge->second);
    }
  }
  return found;
}

bool is_a_step(Op op) {
  return op == Op::Floor || op == Op::Ceil || op == Op::Round || op == Op::FloorDiv;
}

}  // namespace

Names sloping_reads(const Expr& value) {
  if (!is_float(value.type())) return {};
  if (const auto* read = value.as<Load>()) return {read->access.buffer};
  Names names;
  if (value.as<Apply>() && is_a_step(value.as<Apply>()->op)) return names;
  for_each_child(
      value, [&](const Expr& child) { names.merge(sloping_reads(child)); }, [](const Index&) {});
  return names;
}

Names active_buffers(const Block& body, const Names& inputs, const Names& outputs,
                     const std::vector<RuledCall>& calls) {
  Edges forward;
  Edges backward;
  const auto connect = [&](const std::string& source, const std::string& target) {
    forward.emplace(source, target);
    backward.emplace(target, source);
  };
  for_each_stmt(without_ruled_calls(body), [&](const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    for (const std::string& source : assign ? sloping_reads(assign->value) : Names{}) {
      connect(source, assign->target.buffer);
    }
  });
  for_each_stmt(body, [&](const Stmt& stmt) {
    const std::optional<std::size_t> call = ruled_call_of(stmt);
    if (!call) return;
    for (const auto& input : calls[*call].slopes) {
      for (const auto& result : calls[*call].seeds) {
        connect(input.first, result.first);
      }
    }
  });
  Names active;
  std::ranges::set_intersection(reachable(inputs, forward), reachable(outputs, backward),
                                std::inserter(active, active.end()));
  return active;
}

}  // namespace dojo::grad
