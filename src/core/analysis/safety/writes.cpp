#include "core/analysis/safety/writes.h"

#include <algorithm>

namespace dojo::safety {
namespace {

std::size_t loops_in_common(const Site& a, const Site& b) {
  return std::ranges::mismatch(a.loops, b.loops).in1 - a.loops.begin();
}

bool are_in_opposite_branches(const Site& a, const Site& b) {
  const std::size_t common = std::min(a.branches.size(), b.branches.size());
  for (std::size_t i = 0; i < common && a.branches[i] == b.branches[i]; ++i) {
    if (a.use.guards[i].truth != b.use.guards[i].truth) return true;
  }
  return false;
}

}  // namespace

std::string coordinate(std::size_t axis) { return fmt::format("#{}", axis); }

Region element_of(const Access& access, Translator& translator) {
  Region region{translator.everything()};
  for (std::size_t axis = 0; axis < access.subscripts.size(); ++axis) {
    region = region & translator.equal(Index::variable(coordinate(axis)), access.subscripts[axis]);
  }
  return region;
}

Writes::Writes(const std::vector<const Site*>& sites, std::size_t depth, Scenario scenario,
               Translator& translator)
    : sites_(sites), depth_(depth), scenario_(std::move(scenario)), translator_(translator) {
  for (std::size_t position = 0; position < sites.size(); ++position) {
    // `+=` needs an element that is written already, so it adds none.
    const Use& use = sites[position]->use;
    if (!use.writes || use.accumulate) continue;
    writes_.push_back({position, std::vector<std::optional<Set>>(use.ranges.size() + 1)});
  }
}

Set Writes::written_once(const Site& site) {
  Set set = element_of(site.use.access, translator_).set;
  for (std::size_t i = 0; i < site.branches.size(); ++i) {
    const auto& [condition, truth] = site.use.guards[i];
    const auto chosen = scenario_.find(site.branches[i]);
    const bool is_avoided = chosen != scenario_.end() && chosen->second != truth;
    set = is_avoided ? set - translator_.where(condition, !truth).set
                     : set & translator_.where(condition, truth).set;
  }
  return set;
}

/// Takes out one index at a time, so that each level of tiles becomes a plain box again.
Set Writes::written(Write& write, std::size_t depth) {
  std::optional<Set>& known = write.by_depth[depth];
  if (known) return *known;
  const Site& site = *sites_[write.position];
  if (depth == site.use.ranges.size()) return known.emplace(written_once(site));
  const Range& range = site.use.ranges[depth];
  const Set iterations = written(write, depth + 1) & translator_.where(range).set;
  return known.emplace(iterations.without(range.name).simplified());
}

Set Writes::written_in_earlier_iterations(Write& write, std::size_t depth) {
  const Range& range = sites_[write.position]->use.ranges[depth];
  const std::string earlier = range.name + "'";
  const Index lead = Index::variable(range.name) - Index::variable(earlier);
  const Set iterations = written(write, depth + 1) & translator_.where(range).set;
  const Set before = translator_.nonnegative((range.step > 0 ? lead : -lead) - 1).set;
  return (iterations.renamed(range.name, earlier) & before).without(earlier);
}

Set Writes::unwritten_before(std::size_t position, Set elements) {
  const Site& read = *sites_[position];
  for (Write& write : writes_) {
    const Site& site = *sites_[write.position];
    if (write.position >= position || are_in_opposite_branches(site, read)) continue;
    elements = elements - written(write, loops_in_common(site, read));
    if (elements.is_empty()) return elements;
  }
  for (Write& write : writes_) {
    const std::size_t common = loops_in_common(*sites_[write.position], read);
    for (std::size_t depth = depth_; depth < common; ++depth) {
      elements = elements - written_in_earlier_iterations(write, depth);
      if (elements.is_empty()) return elements;
    }
  }
  return elements;
}

Set Writes::never_written(Set elements) {
  for (Write& write : writes_) {
    elements = elements - written(write, 0);
    if (elements.is_empty()) break;
  }
  return elements;
}

}  // namespace dojo::safety
