// Byte-pair encoding of one word.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "apps/tokenizer/characters.h"
#include "apps/tokenizer/vocabulary.h"

namespace dojo::tokenizer {

inline constexpr std::size_t kMostMerges = 1 << 22;

struct Merge {
  Token left;
  Token right;
  /// The lowest is made first.
  std::uint32_t rank;
  Token result;
};

class MergeTable {
 public:
  /// `halves` has the two spellings of each merge in turn. Of two alike, the later counts.
  MergeTable(const StringList& halves, const Vocabulary& vocabulary);

  const Merge* find(Token left, Token right) const;

  /// Sorted by their left token, then their right.
  std::span<const Merge> merges() const { return merges_; }
  /// Where the merges of each left token start, and where the last end.
  std::span<const std::uint32_t> starts() const { return starts_; }

 private:
  std::vector<Merge> merges_;
  std::vector<std::uint32_t> starts_;
};

struct Bpe {
  void encode(TextView word, const Vocabulary& vocabulary, const SpecialTokens& specials,
              std::vector<Token>& ids) const;
  /// The same, without looking the whole word up first.
  void encode_by_merging(TextView word, const Vocabulary& vocabulary, const SpecialTokens& specials,
                         std::vector<Token>& ids) const;

  MergeTable merges;
  bool prefers_whole_words = false;
  /// For a character that is not in the vocabulary. All are absent if there is no byte fallback.
  std::array<std::optional<Token>, 256> byte_tokens;
  /// Without one, such a character is dropped.
  std::optional<Token> unknown;
  /// The file names one that is not in the vocabulary, which is an error only once it is needed.
  bool lacks_unknown = false;
  bool fuses_unknown = false;
};

}  // namespace dojo::tokenizer
