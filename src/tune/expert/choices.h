// The points at which the expert could have gone another way. A search varies these first.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace dojo {

/// Overrides the expert's rules. A key is a topic and then any names that say where, as in
/// `shape c.i`; keys and values are words with spaces between. Choices are only hints: one that
/// does not apply is ignored, so they can be carried to other sizes.
using Choices = std::map<std::string, std::string>;

struct Alternative {
  std::string value;
  /// A guess at the time of the code concerned, over its time with the rule's pick. 1 if the
  /// expert cannot tell.
  double cost = 1;
};

struct Decision {
  std::string key;
  /// What the rule picks, and what was played.
  std::string rule;
  std::string taken;
  /// Every value worth trying, the rule's among them.
  std::vector<Alternative> alternatives;
};

}  // namespace dojo
