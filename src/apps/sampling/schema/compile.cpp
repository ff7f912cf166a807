#include "apps/sampling/schema/compile.h"

#include <set>
#include <utility>

#include "apps/sampling/schema/merge.h"
#include "support/text.h"

namespace dojo::sampling {
namespace {

/// Those that must be satisfiable for the rule to be. Nothing if it cannot be, whatever they are.
std::optional<std::vector<ChoiceId>> choices_needed_by(const Rule& rule) {
  std::vector<ChoiceId> needed;
  if (const auto* array = std::get_if<ArrayRule>(&rule)) {
    if (array->size.least > array->size.most) return std::nullopt;
    needed = array->prefix;
    needed.resize(std::min<std::size_t>(array->size.least, needed.size() + 1), array->rest);
  } else if (const auto* object = std::get_if<ObjectRule>(&rule)) {
    for (const ObjectRule::Property& property : object->properties) {
      if (property.is_required) needed.push_back(property.value);
    }
  }
  return needed;
}

/// Works up from the rules that need no others, so a recursion with no way out is never reached.
std::vector<bool> find_satisfiable_rules(const Grammar& grammar) {
  std::vector<std::vector<ChoiceId>> choices_with_rule(grammar.rules.size());
  for (ChoiceId choice = 0; choice < grammar.choices.size(); ++choice) {
    for (const RuleId rule : grammar.choices[choice]) {
      choices_with_rule[rule].push_back(choice);
    }
  }
  std::vector<std::vector<RuleId>> waiting_for_choice(grammar.choices.size());
  std::vector<std::size_t> unmet(grammar.rules.size());
  std::vector<RuleId> ready;
  for (RuleId rule = 0; rule < grammar.rules.size(); ++rule) {
    const std::optional<std::vector<ChoiceId>> needed = choices_needed_by(grammar.rules[rule]);
    if (!needed) continue;
    unmet[rule] = needed->size();
    if (needed->empty()) ready.push_back(rule);
    for (const ChoiceId choice : *needed) {
      waiting_for_choice[choice].push_back(rule);
    }
  }
  std::vector<bool> is_satisfiable(grammar.rules.size());
  while (!ready.empty()) {
    const RuleId rule = ready.back();
    ready.pop_back();
    is_satisfiable[rule] = true;
    for (const ChoiceId choice : choices_with_rule[rule]) {
      for (const RuleId waiting : std::exchange(waiting_for_choice[choice], {})) {
        if (--unmet[waiting] == 0) ready.push_back(waiting);
      }
    }
  }
  return is_satisfiable;
}

Grammar without_unsatisfiable_rules(Grammar grammar) {
  const std::vector<bool> is_satisfiable = find_satisfiable_rules(grammar);
  for (std::vector<RuleId>& choice : grammar.choices) {
    std::erase_if(choice, [&](RuleId rule) { return !is_satisfiable[rule]; });
  }
  return grammar;
}

void check_branches_are_disjoint(const Document& document, Budget& budget) {
  struct Overlap {
    const OneOf* one_of;
    std::size_t first;
    std::size_t second;
    ChoiceId both;
  };
  Merger merger(document, Purpose::kProveEmpty, budget);
  std::vector<Overlap> overlaps;
  for (const OneOf& one_of : document.one_ofs) {
    for (std::size_t second = 1; second < one_of.branches.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const Conjunction both{one_of.context, one_of.branches[first], one_of.branches[second]};
        budget.spend(32);
        overlaps.push_back({&one_of, first, second, merger.choice_of(both)});
      }
    }
  }
  const Grammar grammar = without_unsatisfiable_rules(merger.finish());
  for (const Overlap& overlap : overlaps) {
    if (grammar.choices[overlap.both].empty()) continue;
    fail(
        "at {}: one value might satisfy both branch {} and branch {}; use anyOf, or give each "
        "branch a required property with its own const",
        overlap.one_of->path, overlap.first, overlap.second);
  }
}

void index_keys(ObjectRule& object, const Grammar& grammar, Budget& budget) {
  const auto count = static_cast<std::uint32_t>(object.properties.size());
  std::vector<std::string> names;
  for (const ObjectRule::Property& property : object.properties) {
    names.push_back(property.name);
  }
  object.keys = Automaton::of_strings(std::move(names), budget);
  object.properties_through.resize(object.keys.nodes.size());
  for (std::uint32_t position = 0; position < count; ++position) {
    const ObjectRule::Property& property = object.properties[position];
    std::vector<NodeId> path{0};
    for (const char32_t character : characters_of(property.name)) {
      path.push_back(object.keys.next(path.back(), character));
    }
    object.property_at[path.back()] = position;
    if (grammar.choices[property.value].empty()) continue;
    for (const NodeId node : path) {
      object.properties_through[node].push_back(position);
    }
  }
  object.next_required.assign(count + 1, count);
  for (std::uint32_t position = count; position-- > 0;) {
    const bool is_required = object.properties[position].is_required;
    object.next_required[position] = is_required ? position : object.next_required[position + 1];
  }
}

/// Follows required properties down to one that can have no value, as in `address.code`.
std::string impossible_property(const Grammar& pruned,
                                const std::vector<std::vector<RuleId>>& choices) {
  std::string path;
  ChoiceId choice = pruned.root;
  std::set<RuleId> seen;
  while (choices[choice].size() == 1 && seen.insert(choices[choice].front()).second) {
    const auto* object = std::get_if<ObjectRule>(&pruned.rules[choices[choice].front()]);
    if (object == nullptr) break;
    const auto property = std::ranges::find_if(object->properties, [&](const auto& one) {
      return one.is_required && pruned.choices[one.value].empty();
    });
    path += (path.empty() ? "" : ".") + property->name;
    choice = property->value;
  }
  return path;
}

}  // namespace

Grammar compile_schema(const Document& document, Budget& budget) {
  Merger merger(document, Purpose::kGenerate, budget);
  const ChoiceId root = merger.choice_of({0});
  Grammar grammar = merger.finish();
  grammar.root = root;
  const std::vector<std::vector<RuleId>> all_choices = grammar.choices;
  grammar = without_unsatisfiable_rules(std::move(grammar));
  if (grammar.choices[root].empty()) {
    const std::string property = impossible_property(grammar, all_choices);
    if (property.empty()) fail("nothing satisfies it");
    fail("nothing satisfies it: the required property {} can have no value", in_quotes(property));
  }
  check_branches_are_disjoint(document, budget);
  for (Rule& rule : grammar.rules) {
    if (auto* object = std::get_if<ObjectRule>(&rule)) index_keys(*object, grammar, budget);
  }
  return grammar;
}

}  // namespace dojo::sampling
