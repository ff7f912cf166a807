#include "core/graph/memory.h"

#include <algorithm>
#include <limits>

namespace dojo::graph {

MemoryPlan plan_memory(const std::vector<Lifetime>& lifetimes, const Sizes& typical) {
  // The largest go first, so that a later array seldom makes its slot grow.
  std::multimap<std::int64_t, std::size_t, std::greater<>> by_size;
  for (const Lifetime& lifetime : lifetimes) {
    const std::optional<std::int64_t> bytes = evaluate(lifetime.bytes, typical);
    by_size.emplace(bytes.value_or(std::numeric_limits<std::int64_t>::max()), by_size.size());
  }

  MemoryPlan plan{.slots = std::vector<std::size_t>(lifetimes.size())};
  std::vector<std::vector<const Lifetime*>> tenants;
  for (const auto& [bytes, array] : by_size) {
    const Lifetime& lifetime = lifetimes[array];
    const auto overlaps = [&](const Lifetime* other) {
      return other->first <= lifetime.last && lifetime.first <= other->last;
    };
    std::size_t slot = 0;
    while (slot < tenants.size() && std::ranges::any_of(tenants[slot], overlaps)) {
      ++slot;
    }
    if (slot == tenants.size()) {
      tenants.emplace_back();
      plan.slot_bytes.push_back(lifetime.bytes);
    }
    tenants[slot].push_back(&lifetime);
    plan.slot_bytes[slot] = max(plan.slot_bytes[slot], lifetime.bytes);
    plan.slots[array] = slot;
  }
  return plan;
}

}  // namespace dojo::graph
