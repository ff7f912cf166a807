// Parses a tokenizer.json. Its vocabulary and merges go straight into compact lists, for as Json
// they would take quadratic time.
#pragma once

#include <string_view>
#include <vector>

#include "apps/tokenizer/vocabulary.h"
#include "support/json.h"

namespace dojo::tokenizer {

struct Document {
  /// Here model.vocab and model.merges are empty.
  Json settings;
  StringList spellings;
  std::vector<Token> ids;
  /// Two for each merge.
  StringList merge_halves;
};

Document parse_document(std::string_view text);

}  // namespace dojo::tokenizer
