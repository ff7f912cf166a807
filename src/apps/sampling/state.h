// Where a text has got to in a grammar.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dojo::sampling {

using StateId = std::uint32_t;
inline constexpr StateId kRefused = 0xFFFFFFFF;

/// One rule that the innermost open value may still satisfy.
struct Candidate {
  std::uint32_t rule = 0;
  /// The characters of a string, the items of an array, or the properties that an object has
  /// passed.
  std::uint32_t count = 0;
  /// In the automaton of a string, or of an object's keys.
  std::uint32_t node = 0;
  /// The choice that the next value of an array or object must satisfy.
  std::uint32_t expected = 0;

  bool operator==(const Candidate&) const = default;
};

enum class Phase : std::uint8_t {
  kBeforeValue,
  kBeforeFirstItem,
  kBeforeFirstKey,
  kBeforeKey,
  kBeforeColon,
  kAfterValue,
  kInKey,
  kInString,
  kInNumber,
  kInWord,
  kDone,
};

/// All rules see the same brackets and quotes, so they share one stack. That is why nested
/// alternatives add up and do not multiply.
struct State {
  /// The state in which the innermost open value began. The bottom of the stack has none.
  StateId parent = kRefused;
  std::uint32_t depth = 0;
  Phase phase = Phase::kBeforeValue;
  /// What has been read of the current white space, number, word, or character of a string.
  std::string pending;
  std::vector<Candidate> candidates;

  bool operator==(const State&) const = default;
};

}  // namespace dojo::sampling
