#include "apps/checkpoint/gguf/merges.h"

#include <algorithm>
#include <unordered_set>

namespace dojo::checkpoint::gguf {
namespace {

/// Each way to cut a piece is tried, so the work grows with the square of this.
constexpr std::size_t kLongestPiece = 1024;

std::vector<std::size_t> pieces_by_score(const Metadata& metadata, const Vocabulary& vocabulary) {
  const std::string key = "tokenizer.ggml.scores";
  const std::vector<double> scores = required(metadata.numbers(key), key);
  if (scores.size() < vocabulary.tokens.size())
    fail("{} has fewer entries than there are tokens", key);
  std::vector<std::size_t> pieces;
  for (std::size_t token = 0; token < vocabulary.tokens.size(); ++token) {
    if (vocabulary.kinds[token] == TokenKind::Normal) pieces.push_back(token);
  }
  std::ranges::sort(pieces, {},
                    [&](std::size_t token) { return std::pair(-scores[token], token); });
  return pieces;
}

}  // namespace

std::vector<Merge> listed_merges(const Metadata& metadata) {
  const std::string key = "tokenizer.ggml.merges";
  std::vector<Merge> merges;
  for (const std::string_view pair : required(metadata.texts(key), key)) {
    const std::size_t space = pair.find(' ', 1);
    if (space == std::string_view::npos) fail("{}[{}] is not two tokens", key, merges.size());
    merges.push_back({pair.substr(0, space), pair.substr(space + 1)});
  }
  return merges;
}

std::vector<Merge> merges_from_scores(const Metadata& metadata, const Vocabulary& vocabulary) {
  const std::unordered_set<std::string_view> known(vocabulary.tokens.begin(),
                                                   vocabulary.tokens.end());
  std::vector<Merge> merges;
  for (const std::size_t token : pieces_by_score(metadata, vocabulary)) {
    const std::string_view piece = vocabulary.tokens[token];
    if (piece.size() > kLongestPiece) fail("token {} has over {} bytes", token, kLongestPiece);
    for (std::size_t right = 1; right < piece.size(); ++right) {
      const Merge merge{piece.substr(0, piece.size() - right), piece.substr(piece.size() - right)};
      if (known.contains(merge.left) && known.contains(merge.right)) merges.push_back(merge);
    }
  }
  return merges;
}

}  // namespace dojo::checkpoint::gguf
