// BERT's model, which takes the longest token that it can, from left to right.
#pragma once

#include <string>
#include <vector>

#include "apps/tokenizer/characters.h"
#include "apps/tokenizer/vocabulary.h"

namespace dojo::tokenizer {

struct WordPiece {
  void encode(TextView word, const Vocabulary& vocabulary, const SpecialTokens& specials,
              std::vector<Token>& ids) const;

  /// Stands for a whole word, if that is too long or has a part that no token spells.
  Token unknown = 0;
  /// Of the tokens that go on with a word.
  std::string prefix;
  std::size_t longest_word = 0;
};

}  // namespace dojo::tokenizer
