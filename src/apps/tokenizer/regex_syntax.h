// Reads the part of Oniguruma's syntax that pre-tokenizers use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "apps/tokenizer/unicode.h"

namespace dojo::tokenizer {

inline constexpr std::size_t kMostCharacterSets = 256;

struct CharacterSet {
  std::vector<CodeRange> ranges;
  /// A bit for each general category.
  std::uint32_t categories = 0;
  bool is_negated = false;
};

struct RegexNode {
  enum class Kind { kCharacter, kLookahead, kSequence, kChoice, kRepeat };

  Kind kind;
  /// For a character or a lookahead, the index of its set.
  std::size_t set = 0;
  /// For a lookahead, whether the next character must not be in the set.
  bool is_negative = false;
  std::vector<RegexNode> parts;
  int least = 0;
  std::optional<int> most;
};

struct RegexSyntax {
  RegexNode root;
  std::vector<CharacterSet> sets;
};

/// Fails, naming the construct, on anything else, and on a pattern that can match empty text.
RegexSyntax parse_regex(TextView pattern);
RegexSyntax literal_regex(TextView text);

}  // namespace dojo::tokenizer
