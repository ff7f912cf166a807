#include "apps/sampling/schema/merge.h"

#include <set>

namespace dojo::sampling {

ChoiceId Merger::choice_of(const Conjunction& conjunction) {
  budget_.spend(8 + conjunction.size());
  const auto [known, is_new] = choices_.try_emplace(conjunction, choices_.size());
  if (is_new) waiting_.push_back(conjunction);
  return known->second;
}

Grammar Merger::finish() {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    std::vector<RuleId> choice;
    for (const Conjunction& alternative : expander_.expand(waiting_.front())) {
      const std::vector<RuleId>& rules = rules_of(alternative);
      choice.insert(choice.end(), rules.begin(), rules.end());
    }
    grammar_.choices.push_back(std::move(choice));
  }
  return std::move(grammar_);
}

const std::vector<RuleId>& Merger::rules_of(const Conjunction& assertions) {
  const auto [known, is_new] = rules_.try_emplace(assertions);
  if (!is_new) return known->second;
  std::vector<const Assertions*> parts;
  for (const SubschemaId id : assertions) {
    parts.push_back(&*document_.subschemas[id].assertions);
  }
  for (Rule& rule : merge(parts)) {
    budget_.spend(64);
    known->second.push_back(grammar_.rules.size());
    grammar_.rules.push_back(std::move(rule));
  }
  return known->second;
}

std::vector<Rule> Merger::merge(Parts parts) {
  unsigned kinds = kAnyValue;
  Interval interval;
  for (const Assertions* part : parts) {
    kinds &= part->kinds;
    interval = interval.within(part->interval);
  }
  std::vector<Rule> rules;
  if (kinds & kNullValue) rules.emplace_back(WordRule{"null"});
  if (kinds & kTrueValue) rules.emplace_back(WordRule{"true"});
  if (kinds & kFalseValue) rules.emplace_back(WordRule{"false"});
  if (kinds & kIntegerValue) {
    budget_.spend(128);
    NumberRule number(std::move(interval), (kinds & kFractionValue) == 0);
    if (number.is_satisfiable()) rules.emplace_back(std::move(number));
  }
  if (kinds & kStringValue) {
    StringRule string = merge_strings(parts);
    if (string.could_finish(0, 0)) rules.emplace_back(std::move(string));
  }
  if (kinds & kArrayValue) rules.emplace_back(merge_arrays(parts));
  if (kinds & kObjectValue) rules.emplace_back(merge_objects(parts));
  return rules;
}

StringRule Merger::merge_strings(Parts parts) {
  Count length;
  std::shared_ptr<const Automaton> all;
  const auto demand = [&](const std::shared_ptr<const Automaton>& automaton) {
    all = all ? std::make_shared<Automaton>(product_of(*all, *automaton, budget_)) : automaton;
  };
  for (const Assertions* part : parts) {
    length = length.within(part->length);
    if (part->strings) demand(part->strings);
    if (purpose_ == Purpose::kProveEmpty) continue;
    std::ranges::for_each(part->patterns, demand);
    length.most = std::min(length.most, part->longest_of_format);
  }
  return {std::move(all), length, budget_};
}

ChoiceId Merger::choice_of_item(Parts parts, std::size_t position) {
  budget_.spend(parts.size());
  Conjunction conjunction;
  for (const Assertions* part : parts) {
    if (position < part->prefix_items.size()) {
      conjunction.push_back(part->prefix_items[position]);
    } else if (part->items) {
      conjunction.push_back(*part->items);
    }
  }
  return choice_of(conjunction);
}

ArrayRule Merger::merge_arrays(Parts parts) {
  ArrayRule rule;
  std::size_t prefix = 0;
  for (const Assertions* part : parts) {
    rule.size = rule.size.within(part->size);
    prefix = std::max(prefix, part->prefix_items.size());
  }
  const std::size_t that_matter = purpose_ == Purpose::kGenerate ? kUnlimited : rule.size.least;
  for (std::size_t position = 0; position < std::min(prefix, that_matter); ++position) {
    rule.prefix.push_back(choice_of_item(parts, position));
  }
  rule.rest = prefix < that_matter ? choice_of_item(parts, prefix) : choice_of({});
  return rule;
}

/// With no name, it is for the properties that none of the parts list.
ChoiceId Merger::choice_of_property(Parts parts, const std::string* name) {
  budget_.spend(parts.size());
  Conjunction conjunction;
  for (const Assertions* part : parts) {
    if (name != nullptr && part->properties.contains(*name)) {
      conjunction.push_back(part->properties.at(*name));
    } else if (part->additional_properties) {
      conjunction.push_back(*part->additional_properties);
    }
  }
  return choice_of(conjunction);
}

ObjectRule Merger::merge_objects(Parts parts) {
  std::vector<const std::string*> names;
  std::set<std::string_view> required;
  for (const Assertions* part : parts) {
    if (purpose_ == Purpose::kProveEmpty) break;
    for (const std::string& name : part->property_order) {
      names.push_back(&name);
    }
  }
  for (const Assertions* part : parts) {
    for (const std::string& name : part->required) {
      names.push_back(&name);
      required.insert(name);
    }
  }
  ObjectRule rule;
  std::set<std::string_view> seen;
  for (const std::string* name : names) {
    budget_.spend(4 + name->size() / 4);
    if (!seen.insert(*name).second) continue;
    rule.properties.push_back({*name, choice_of_property(parts, name), required.contains(*name)});
  }
  rule.rest = purpose_ == Purpose::kGenerate ? choice_of_property(parts, nullptr) : choice_of({});
  return rule;
}

}  // namespace dojo::sampling
