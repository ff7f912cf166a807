// All that a tokenizer.json says, ready to run or to write as C.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "apps/tokenizer/added_tokens.h"
#include "apps/tokenizer/bpe.h"
#include "apps/tokenizer/decoder.h"
#include "apps/tokenizer/steps.h"
#include "apps/tokenizer/vocabulary.h"
#include "apps/tokenizer/word_piece.h"

namespace dojo::tokenizer {

struct Description {
  // Text goes through these in order.
  TokenTrie raw_tokens;
  std::vector<Step> normalizer;
  TokenTrie normalized_tokens;
  std::vector<Step> pre_tokenizer;
  std::variant<WordPiece, Bpe> model;

  /// What the post-processor puts around a sequence.
  std::vector<Token> before;
  std::vector<Token> after;
  Decoder decoder;

  Vocabulary vocabulary;
  SpecialTokens specials;
  std::map<std::string, Token, std::less<>> added_ids;
  /// What the decoder is given for each added token.
  std::map<Token, std::string> added_spellings;
};

Description read_description(std::string_view json);

}  // namespace dojo::tokenizer
