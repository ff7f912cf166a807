#include "apps/tokenizer/word_piece.h"

#include <optional>

namespace dojo::tokenizer {
namespace {

/// Removes the longest token from the start of `rest`.
std::optional<Token> take_longest_token(TextView& rest, const std::string& prefix,
                                        const Vocabulary& vocabulary,
                                        const SpecialTokens& specials) {
  TextView part = rest.substr(0, vocabulary.longest());
  std::string spelling = prefix + to_utf8(part);
  for (; !part.empty(); part.remove_suffix(1)) {
    const std::optional<Token> id = vocabulary.find(spelling);
    if (id && specials.allows(*id, has_plain(part))) {
      rest.remove_prefix(part.size());
      return id;
    }
    spelling.resize(spelling.size() - to_utf8(part.substr(part.size() - 1)).size());
  }
  return std::nullopt;
}

}  // namespace

void WordPiece::encode(TextView word, const Vocabulary& vocabulary, const SpecialTokens& specials,
                       std::vector<Token>& ids) const {
  if (word.size() > longest_word) return ids.push_back(unknown);
  const std::size_t before = ids.size();
  while (!word.empty()) {
    const std::optional<Token> id =
        take_longest_token(word, ids.size() == before ? "" : prefix, vocabulary, specials);
    if (!id) {
      ids.resize(before);
      return ids.push_back(unknown);
    }
    ids.push_back(*id);
  }
}

}  // namespace dojo::tokenizer
