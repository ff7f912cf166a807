// A regular expression as a DFA that finds the match a backtracking engine would. Its tables also
// drive the generated C.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "apps/tokenizer/regex_syntax.h"

namespace dojo::tokenizer {

class Regex {
 public:
  static constexpr unsigned kDeadState = 0;
  static constexpr unsigned kStartState = 1;
  /// The class of the end of the text.
  static constexpr unsigned kEndClass = 0;

  explicit Regex(const RegexSyntax& syntax);

  struct Match {
    /// Zero if there is none.
    std::size_t length = 0;
    std::size_t characters_read = 0;
  };
  /// At the start of the text.
  Match match(TextView text) const;

  /// Characters that the pattern cannot tell apart have one class.
  unsigned class_of(char32_t code) const;
  std::size_t class_count() const { return class_count_; }
  /// For each state and class: twice the next state, plus 1 if a match ends before the character.
  std::span<const std::uint16_t> transitions() const { return transitions_; }

 private:
  /// The pattern's ranges cut the code points into intervals, within which the category decides.
  std::vector<char32_t> interval_starts_;
  std::vector<std::array<std::uint8_t, kCategoryCount>> classes_;
  std::vector<std::uint8_t> ascii_classes_;
  std::size_t class_count_ = 0;
  std::vector<std::uint16_t> transitions_;
};

}  // namespace dojo::tokenizer
