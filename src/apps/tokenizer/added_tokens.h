// Tokens that are found in the text before the model sees it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "apps/tokenizer/characters.h"
#include "apps/tokenizer/vocabulary.h"

namespace dojo::tokenizer {

struct AddedToken {
  Token id = 0;
  bool is_single_word = false;
  bool strips_left = false;
  bool strips_right = false;
};

class TokenTrie {
 public:
  using Node = std::uint32_t;
  static constexpr Node kMostNodes = 1 << 21;

  /// Of two tokens with one spelling, the first stays.
  void add(TextView spelling, const AddedToken& token);

  /// Cuts the text at the leftmost longest matches, and passes on each part in order.
  void split(TextView text, const SpecialTokens& specials,
             const std::function<void(TextView)>& take_text,
             const std::function<void(Token)>& take_token) const;

  /// The root is 0.
  const std::map<std::pair<Node, char32_t>, Node>& edges() const { return edges_; }
  const std::map<Node, AddedToken>& tokens() const { return tokens_; }

 private:
  struct Found {
    AddedToken token;
    std::size_t length;
  };
  std::optional<Found> longest_at_start(TextView text, const SpecialTokens& specials) const;

  std::map<std::pair<Node, char32_t>, Node> edges_;
  std::map<Node, AddedToken> tokens_;
};

}  // namespace dojo::tokenizer
