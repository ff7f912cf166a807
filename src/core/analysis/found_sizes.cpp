#include "core/analysis/found_sizes.h"

#include <algorithm>

#include "core/analysis/facts.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"

namespace dojo {

bool depends_on_found(const Names& variables, const std::vector<FoundSize>& found) {
  return std::ranges::any_of(found,
                             [&](const FoundSize& size) { return variables.contains(size.name); });
}

Index largest_extent(const Index& extent, const std::vector<FoundSize>& found) {
  Names variables = variables_of(extent);
  std::vector<Range> ranges;
  for (const FoundSize& size : found) {
    if (variables.erase(size.name) == 0) continue;
    ranges.push_back({size.name, 0, size.bound + 1});
    variables.merge(variables_of(size.bound));
  }
  if (ranges.empty()) return extent;
  Facts open;
  for (const std::string& size : variables) {
    open = open.given_nonnegative(Index::variable(size));
  }
  const std::optional<Index> bound = open.inside(ranges).upper_bound(extent, names_of(ranges));
  if (!bound) fail("no bound is known for the extent {}, which depends on data", to_text(extent));
  return open.simplify(max(*bound, 0));
}

Sizes with_largest(Sizes open, const std::vector<FoundSize>& found) {
  for (const FoundSize& size : found) {
    open[size.name] = evaluate(size.bound, open).value_or(0);
  }
  return open;
}

}  // namespace dojo
