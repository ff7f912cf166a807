#include "frontend/notation/ranges.h"

#include <algorithm>
#include <limits>

#include "core/ir/print.h"
#include "frontend/notation/expressions.h"
#include "frontend/notation/limits.h"
#include "frontend/notation/source.h"

namespace dojo::notation {
namespace {

void demand_few(const std::vector<Binder>& binders) {
  if (binders.size() <= kMaxRank) return;
  fail_at(binders[kMaxRank].location, "there are more than the limit of {} indices here", kMaxRank);
}

/// A dimension that an index subscripts alone.
struct Sighting {
  Index extent;
  std::string array;
  Location location;
};

using Sightings = std::map<std::string, Sighting>;

/// The extent that each of `wanted` has wherever it is sighted under `uses`.
Sightings sight(Context& context, const Names& wanted, const Nodes& uses, bool in_ranges_too) {
  Sightings found;
  if (wanted.empty()) return found;
  for (const NodePtr& use : uses) {
    context.budget.count_operations(use->size, use->location);
  }
  for_each_reference(uses, [&](const NodePtr& element, const Surroundings& around) {
    if (around.is_in_range && !in_ranges_too) return;
    for (std::size_t i = 0; i < element->operands.size(); ++i) {
      const Node& subscript = *element->operands[i];
      if (!is_bare_name(subscript) || !wanted.contains(subscript.name)) continue;
      if (around.binds(subscript.name)) continue;
      const Sighting here{subscripted_view(context, *element).shape[i], element->name,
                          subscript.location};
      const Sighting& first = found.try_emplace(subscript.name, here).first->second;
      if (first.extent == here.extent) continue;
      fail_at(here.location,
              "shapes disagree: '{0}' runs to {1} in '{2}' here, but to {3} in '{4}' at {5}; "
              "if that is meant, give its range, as in '{0} in 0..{3}'",
              subscript.name, to_text(here.extent), here.array, to_text(first.extent), first.array,
              place(first.location));
    }
  });
  return found;
}

/// Subscripts within ranges count only for an index that has no others, so that
/// `y[i] = sum[p in ptr[i]..ptr[i + 1]](...)` runs over `y` although `ptr` is longer.
Sightings sightings(Context& context, const std::vector<Binder>& binders, Nodes uses) {
  Names wanted;
  for (const Binder& binder : binders) {
    if (!binder.stop) wanted.insert(binder.name);
  }
  Sightings found = sight(context, wanted, uses, /*in_ranges_too=*/false);
  for (const Binder& binder : binders) {
    if (found.contains(binder.name)) wanted.erase(binder.name);
    const Nodes parts = parts_of(binder);
    uses.insert(uses.end(), parts.begin(), parts.end());
  }
  found.merge(sight(context, wanted, uses, /*in_ranges_too=*/true));
  return found;
}

std::int64_t read_step(Context& context, const Node& node) {
  const std::int64_t step = read_index(context, node, "a step").as_constant().value_or(0);
  if (step == 0 || step == std::numeric_limits<std::int64_t>::min()) {
    fail_at(node.location, "a step must be an integer constant other than 0");
  }
  return step;
}

bool has_binder(const std::vector<Binder>& binders, const std::string& name) {
  return std::ranges::find(binders, name, &Binder::name) != binders.end();
}

/// Moves each index without a range ahead of the first range that uses it.
std::vector<Binder> in_order_of_use(const std::vector<Binder>& binders) {
  std::vector<Binder> ordered;
  for (const Binder& binder : binders) {
    for (const NodePtr& used : free_names(parts_of(binder))) {
      const auto other = std::ranges::find(binders, used->name, &Binder::name);
      if (other == binders.end() || other->stop || has_binder(ordered, other->name)) continue;
      ordered.push_back(*other);
    }
    if (binder.stop || !has_binder(ordered, binder.name)) ordered.push_back(binder);
  }
  return ordered;
}

}  // namespace

std::vector<Binder> statement_binders(const Context& context, const Assignment& assignment) {
  // The written binders keep their order, in the places that they have on the left.
  std::vector<Binder> binders;
  auto written = assignment.binders.begin();
  demand_few(assignment.binders);
  for (const NodePtr& name : free_names(assignment.targets.front()->operands)) {
    if (has_binder(assignment.binders, name->name)) {
      binders.push_back(*written++);
    } else if (context.scope.find(name->name) == nullptr) {
      binders.push_back({name->name, name->location});
    }
  }
  binders.insert(binders.end(), written, assignment.binders.end());
  demand_few(binders);
  return in_order_of_use(binders);
}

std::vector<Range> bind_indices(Context& context, const std::vector<Binder>& binders,
                                const Nodes& uses) {
  demand_few(binders);
  const Sightings sighted = sightings(context, binders, uses);
  std::vector<Range> ranges;
  for (const Binder& binder : binders) {
    Range range;
    if (binder.stop) {
      range = read_range(context, binder);
    } else if (const auto found = sighted.find(binder.name); found != sighted.end()) {
      range.stop = context.budget.copy(found->second.extent, binder.location);
    } else {
      fail_at(binder.location,
              "'{0}' has no range, since it subscripts no dimension alone; "
              "give it one, as in '{0} in 0..N'",
              binder.name);
    }
    range.name = context.scope.claim_local(binder.name);
    context.scope.bind(binder.name, {binder.location, IndexName{range.name}});
    ranges.push_back(std::move(range));
  }
  return ranges;
}

Range read_range(Context& context, const Binder& binder) {
  return {.start = read_index(context, *binder.start, "a bound"),
          .stop = read_index(context, *binder.stop, "a bound"),
          .step = binder.step ? read_step(context, *binder.step) : 1};
}

}  // namespace dojo::notation
