#include "apps/sampling/candidates.h"

#include <algorithm>

namespace dojo::sampling {
namespace {

bool may_add_unlisted(const Grammar& grammar, const ObjectRule& rule, std::uint32_t passed) {
  return rule.next_required[passed] == rule.properties.size() &&
         !grammar.choices[rule.rest].empty();
}

/// Properties come in order, and a required one cannot be skipped.
bool may_come_next(const ObjectRule& rule, std::uint32_t passed, std::uint32_t property) {
  return property >= passed && property <= rule.next_required[passed];
}

bool leads_to_key(const ObjectRule& rule, std::uint32_t passed, NodeId node) {
  const std::vector<std::uint32_t>& properties = rule.properties_through[node];
  const auto first = std::ranges::lower_bound(properties, passed);
  return first != properties.end() && may_come_next(rule, passed, *first);
}

template <class Predicate>
bool any_target(const Automaton& automaton, NodeId node, const CharacterSet& characters,
                const Predicate& is_wanted) {
  return std::ranges::any_of(characters, [&](CharacterRange range) {
    return std::ranges::any_of(automaton.edges_within(node, range), is_wanted, &Edge::target);
  });
}

}  // namespace

std::vector<Candidate> candidates_begun_by(const Grammar& grammar,
                                           std::span<const Candidate> containers, char byte) {
  std::vector<RuleId> rules;
  for (const Candidate& container : containers) {
    const std::vector<RuleId>& choice = grammar.choices[container.expected];
    rules.insert(rules.end(), choice.begin(), choice.end());
  }
  sort_and_drop_repeats(rules);
  std::vector<Candidate> candidates;
  for (const RuleId rule : rules) {
    if (could_begin_with(grammar.rules[rule], {&byte, 1})) candidates.push_back({.rule = rule});
  }
  return candidates;
}

bool could_begin_with(const Rule& rule, std::string_view text) {
  if (const auto* word = std::get_if<WordRule>(&rule)) return word->text.starts_with(text);
  if (const auto* number = std::get_if<NumberRule>(&rule)) return number->could_begin_with(text);
  if (std::holds_alternative<StringRule>(rule)) return text == "\"";
  return text == (std::holds_alternative<ArrayRule>(rule) ? "[" : "{");
}

bool may_end(const Grammar& grammar, const Candidate& candidate, std::string_view text) {
  const Rule& rule = grammar.rules[candidate.rule];
  if (const auto* word = std::get_if<WordRule>(&rule)) return word->text == text;
  if (const auto* number = std::get_if<NumberRule>(&rule)) return number->accepts(text);
  if (const auto* string = std::get_if<StringRule>(&rule)) {
    return string->accepts(candidate.node, candidate.count);
  }
  if (const auto* array = std::get_if<ArrayRule>(&rule)) {
    return candidate.count >= array->size.least;
  }
  const auto& object = std::get<ObjectRule>(rule);
  return object.next_required[candidate.count] == object.properties.size();
}

bool expect_item(const Grammar& grammar, Candidate& array) {
  const auto& rule = std::get<ArrayRule>(grammar.rules[array.rule]);
  if (array.count == rule.size.most) return false;
  const bool is_in_prefix = array.count < rule.prefix.size();
  array.expected = is_in_prefix ? rule.prefix[array.count] : rule.rest;
  if (is_in_prefix || rule.size.is_counting_at(array.count)) ++array.count;
  return !grammar.choices[array.expected].empty();
}

bool expect_key(const Grammar& grammar, Candidate& object) {
  const auto& rule = std::get<ObjectRule>(grammar.rules[object.rule]);
  return may_add_unlisted(grammar, rule, object.count) || leads_to_key(rule, object.count, 0);
}

bool end_key(const Grammar& grammar, Candidate& object) {
  const auto& rule = std::get<ObjectRule>(grammar.rules[object.rule]);
  const std::uint32_t passed = object.count;
  const auto listed = rule.property_at.find(object.node);
  object.node = 0;
  if (listed == rule.property_at.end()) {
    object.count = rule.properties.size();
    object.expected = rule.rest;
    return may_add_unlisted(grammar, rule, passed);
  }
  const std::uint32_t property = listed->second;
  object.count = property + 1;
  object.expected = rule.properties[property].value;
  return may_come_next(rule, passed, property) && !grammar.choices[object.expected].empty();
}

bool could_take_one_of(const Grammar& grammar, const Candidate& candidate,
                       const CharacterSet& characters) {
  if (characters.empty()) return false;
  const Rule& rule = grammar.rules[candidate.rule];
  if (const auto* string = std::get_if<StringRule>(&rule)) {
    return any_target(string->automaton(), candidate.node, characters,
                      [&](NodeId node) { return string->could_finish(node, candidate.count + 1); });
  }
  const auto& object = std::get<ObjectRule>(rule);
  return may_add_unlisted(grammar, object, candidate.count) ||
         any_target(object.keys, candidate.node, characters,
                    [&](NodeId node) { return leads_to_key(object, candidate.count, node); });
}

void take_character(const Grammar& grammar, Candidate& candidate, char32_t character) {
  const Rule& rule = grammar.rules[candidate.rule];
  if (const auto* string = std::get_if<StringRule>(&rule)) {
    candidate.node = string->automaton().next(candidate.node, character);
    if (string->length().is_counting_at(candidate.count)) ++candidate.count;
  } else if (candidate.node != kNoNode) {
    candidate.node = std::get<ObjectRule>(rule).keys.next(candidate.node, character);
  }
}

std::optional<std::size_t> room_for_any_characters(const Grammar& grammar,
                                                   std::span<const Candidate> candidates) {
  std::size_t room = 0;
  bool do_characters_matter = false;
  for (const Candidate& candidate : candidates) {
    const Rule& rule = grammar.rules[candidate.rule];
    const auto* string = std::get_if<StringRule>(&rule);
    if (string == nullptr) {
      if (may_add_unlisted(grammar, std::get<ObjectRule>(rule), candidate.count)) return kUnlimited;
      do_characters_matter = true;
    } else if (string->takes_any_characters()) {
      if (string->length().most == kUnlimited) return kUnlimited;
      room = std::max<std::size_t>(room, string->length().most - candidate.count);
    } else {
      do_characters_matter = true;
    }
  }
  return do_characters_matter ? std::nullopt : std::optional(room);
}

}  // namespace dojo::sampling
