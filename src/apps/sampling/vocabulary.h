// A model's tokens, arranged so that a constraint can judge them all at once.
#pragma once

#include <string>
#include <vector>

#include "apps/sampling/token.h"

namespace dojo::sampling {

struct TokenTrie {
  struct Node {
    unsigned char byte = 0;
    /// How many bytes come before this one.
    std::uint32_t depth = 0;
    /// The first node that is not below this one.
    std::uint32_t after = 0;
    /// The range of `tokens` that end here.
    std::uint32_t first_token = 0;
    std::uint32_t end_token = 0;
  };

  /// Each comes before those below it.
  std::vector<Node> nodes;
  std::vector<Token> tokens;
  std::size_t longest = 0;
};

/// Immutable, so threads may share it.
class Vocabulary {
 public:
  /// A special token has no bytes, and is never allowed unless it is an end token. Fails unless
  /// each printable ASCII character is a token, since any JSON can be finished with those.
  Vocabulary(std::vector<std::string> bytes_of_tokens, std::vector<Token> end_tokens);

  std::size_t size() const { return bytes_.size(); }
  const std::string& bytes_of(Token token) const { return bytes_[token]; }
  const std::vector<Token>& end_tokens() const { return end_tokens_; }
  bool is_end(Token token) const;
  /// If not, a token that ends within a UTF-8 character might be a dead end.
  bool has_all_continuation_bytes() const { return has_all_continuation_bytes_; }

  /// A plain token could stand anywhere within a JSON string, and has no escape. Most are plain.
  TokenMask plain_tokens_up_to(std::size_t characters) const;
  const TokenTrie& plain_trie() const { return plain_trie_; }
  const TokenTrie& other_trie() const { return other_trie_; }

 private:
  void check_single_bytes();

  std::vector<std::string> bytes_;
  std::vector<Token> end_tokens_;
  bool has_all_continuation_bytes_ = true;
  TokenMask plain_mask_;
  /// By their number of characters.
  std::vector<std::vector<Token>> plain_of_length_;
  TokenTrie plain_trie_;
  TokenTrie other_trie_;
};

}  // namespace dojo::sampling
