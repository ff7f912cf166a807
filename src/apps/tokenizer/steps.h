// Normalizers and pre-tokenizers, broken down into steps that rewrite a text or split it.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "apps/tokenizer/characters.h"
#include "apps/tokenizer/regex.h"

namespace dojo::tokenizer {

/// A text falls into parts, each a match or the gap between two.
struct Splitter {
  enum class Behavior { kIsolated, kRemoved, kMergedWithPrevious, kMergedWithNext, kContiguous };

  /// Whether a part stays in one word with the part before it.
  bool joins(bool previous_is_match, bool is_match) const;
  bool keeps(bool is_match) const;

  Behavior behavior = Behavior::kIsolated;
  bool is_inverted = false;
  /// Without one, the matches are the characters that pass `is_delimiter`.
  std::optional<Regex> regex;
  bool (*is_delimiter)(char32_t) = nullptr;
};

struct Step {
  enum class Kind {
    kNfc,
    kNfd,
    kLowerCase,
    kCleanForBert,
    kSpaceChinese,
    kStripAccents,
    /// Puts `content` in place of each `pattern`.
    kReplace,
    /// Puts `content` before the text, unless that starts with a `pattern`.
    kPrepend,
    /// The same, at the start of the input only.
    kPrependToFirst,
    kToBytes,
    kSplit,
  };

  Kind kind;
  Text pattern;
  Text content;
  Splitter splitter;
  /// The type in the file that it comes from.
  std::string name;
};

/// At most how many characters it makes from one.
std::size_t growth_of(const Step& step);

/// Calls `take` on each word that the steps make of the text. No word is empty.
void for_each_word(std::span<const Step> steps, TextView text,
                   const std::function<void(TextView)>& take);

}  // namespace dojo::tokenizer
