#pragma once

#include <vector>

#include "core/ir/index.h"

namespace dojo::graph {

/// An array that is needed from one step to another, both included.
struct Lifetime {
  Index bytes;
  std::size_t first = 0;
  std::size_t last = 0;
};

struct MemoryPlan {
  /// Each is as large as the largest of its arrays, at whatever sizes.
  std::vector<Index> slot_bytes;
  /// For each lifetime.
  std::vector<std::size_t> slots;
};

/// Shares slots among arrays that are never needed together. `typical` has a value for every size.
MemoryPlan plan_memory(const std::vector<Lifetime>& lifetimes, const Sizes& typical);

}  // namespace dojo::graph
