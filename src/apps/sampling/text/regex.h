// Reads regular expressions in JSON Schema's dialect, which is ECMAScript's.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "apps/sampling/text/budget.h"
#include "apps/sampling/text/characters.h"

namespace dojo::sampling {

inline constexpr std::uint32_t kUnlimited = 0xFFFFFFFF;

/// How many there may be of something.
struct Count {
  std::uint32_t least = 0;
  std::uint32_t most = kUnlimited;

  Count within(Count other) const {
    return {std::max(least, other.least), std::min(most, other.most)};
  }
  /// Once this is false, one more makes no difference.
  bool is_counting_at(std::uint32_t count) const { return count < least || most != kUnlimited; }
};

struct Regex {
  enum class Kind { kCharacter, kSequence, kAlternatives, kRepeat, kStart, kEnd };

  Kind kind = Kind::kSequence;
  CharacterSet characters;
  std::vector<Regex> parts;
  Count repeats;
};

/// Python and Rust take `\d`, `\w` and `\s` to mean more than ECMAScript does. A character on which
/// they differ is in neither the class nor its opposite, so that a match is one for them all.
Regex parse_regex(std::string_view pattern, Budget& budget);

}  // namespace dojo::sampling
