// Merges the assertions that apply to a value into one rule for each of its types.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "apps/sampling/schema/expand.h"
#include "apps/sampling/schema/grammar.h"

namespace dojo::sampling {

enum class Purpose {
  /// Every validator accepts what the grammar does.
  kGenerate,
  /// If no rule of a choice can be satisfied, no validator accepts any value. So patterns and
  /// formats
  /// are left out, and so are the parts of a value that are optional.
  kProveEmpty,
};

class Merger {
 public:
  Merger(const Document& document, Purpose purpose, Budget& budget)
      : document_(document), purpose_(purpose), budget_(budget), expander_(document, budget) {}

  ChoiceId choice_of(const Conjunction& conjunction);
  /// Its choices still list arrays and objects that cannot be satisfied, and keys are not indexed.
  Grammar finish();

 private:
  using Parts = std::span<const Assertions* const>;

  const std::vector<RuleId>& rules_of(const Conjunction& assertions);
  std::vector<Rule> merge(Parts parts);
  StringRule merge_strings(Parts parts);
  ArrayRule merge_arrays(Parts parts);
  ObjectRule merge_objects(Parts parts);
  ChoiceId choice_of_item(Parts parts, std::size_t position);
  ChoiceId choice_of_property(Parts parts, const std::string* name);

  const Document& document_;
  Purpose purpose_;
  Budget& budget_;
  Expander expander_;
  Grammar grammar_;
  std::map<Conjunction, ChoiceId> choices_;
  /// Choices that have a number but no rules yet, in order.
  std::deque<Conjunction> waiting_;
  std::map<Conjunction, std::vector<RuleId>> rules_;
};

}  // namespace dojo::sampling
