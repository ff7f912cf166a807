// A schema as it is matched: alternatives of one type each, with no references or combinators.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "apps/sampling/schema/numbers.h"
#include "apps/sampling/schema/strings.h"

namespace dojo::sampling {

using RuleId = std::uint32_t;
using ChoiceId = std::uint32_t;

/// `true`, `false` or `null`.
struct WordRule {
  std::string_view text;
};

struct ArrayRule {
  std::vector<ChoiceId> prefix;
  ChoiceId rest = 0;
  Count size;
};

struct ObjectRule {
  struct Property {
    std::string name;
    ChoiceId value = 0;
    bool is_required = false;
  };
  std::vector<Property> properties;
  /// For those that are not listed, which come last.
  ChoiceId rest = 0;

  Automaton keys;
  std::map<NodeId, std::uint32_t> property_at;
  /// For each node of `keys`, in order, the properties that it leads to and that can have a value.
  std::vector<std::vector<std::uint32_t>> properties_through;
  /// For each position up to the end, the first required property from there, or else the end.
  std::vector<std::uint32_t> next_required;
};

using Rule = std::variant<WordRule, NumberRule, StringRule, ArrayRule, ObjectRule>;

struct Grammar {
  std::vector<Rule> rules;
  /// A value must satisfy one of a choice's rules. Only those that can be satisfied are listed.
  std::vector<std::vector<RuleId>> choices;
  ChoiceId root = 0;
};

}  // namespace dojo::sampling
