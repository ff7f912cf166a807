#include "apps/sampling/schema/expand.h"

namespace dojo::sampling {
namespace {

constexpr std::size_t kMostAlternatives = 10'000;
constexpr std::size_t kDeepestCombinator = 256;

}  // namespace

std::vector<Conjunction> Expander::expand(const Conjunction& conjunction) {
  Alternatives all(1);
  for (const SubschemaId id : conjunction) {
    all = product(all, alternatives_of(id));
  }
  return all;
}

Expander::Alternatives Expander::product(const Alternatives& left, const Alternatives& right) {
  Alternatives all;
  for (const Conjunction& one : left) {
    for (const Conjunction& other : right) {
      budget_.spend(8 + (one.size() + 1) * (other.size() + 1));
      Conjunction& both = all.emplace_back(one);
      for (const SubschemaId id : other) {
        if (std::ranges::find(one, id) == one.end()) both.push_back(id);
      }
    }
  }
  sort_and_drop_repeats(all);
  if (all.size() > kMostAlternatives) {
    const std::string place = open_.empty() ? "#" : document_.subschemas[open_.back()].path;
    fail("at {}: a value has more than {} alternatives", place, kMostAlternatives);
  }
  return all;
}

const Expander::Alternatives& Expander::alternatives_of(SubschemaId id) {
  if (const auto known = known_.find(id); known != known_.end()) return known->second;
  const Subschema& subschema = document_.subschemas[id];
  if (subschema.assertions) return known_[id] = {Conjunction{id}};
  if (std::ranges::find(open_, id) != open_.end()) {
    fail("at {}: it refers to itself, and not by way of a property or an item", subschema.path);
  }
  if (open_.size() == kDeepestCombinator) {
    fail("at {}: references and combinators are more than {} deep", subschema.path, open_.size());
  }

  open_.push_back(id);
  Alternatives all(1);
  for (const std::vector<SubschemaId>& clause : subschema.clauses) {
    Alternatives any;
    for (const SubschemaId branch : clause) {
      for (const Conjunction& alternative : alternatives_of(branch)) {
        budget_.spend(8 + alternative.size());
        any.push_back(alternative);
      }
    }
    all = product(all, any);
  }
  open_.pop_back();
  return known_[id] = std::move(all);
}

}  // namespace dojo::sampling
