#include "apps/sampling/vocabulary.h"

#include <algorithm>
#include <bitset>
#include <optional>

#include "apps/sampling/text/spelling.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::sampling {
namespace {

/// In characters. Nothing unless the token is plain.
std::optional<std::size_t> plain_length(std::string_view bytes, bool may_end_in_character) {
  std::size_t length = 0;
  for (; !bytes.empty(); ++length) {
    const std::optional<Character> character = first_character(bytes);
    if (!character) {
      const bool is_cut_short = may_end_in_character && !read_spelling(bytes).candidates.empty();
      return is_cut_short ? std::optional(length + 1) : std::nullopt;
    }
    if (needs_escape(character->code)) return std::nullopt;
    bytes.remove_prefix(character->bytes);
  }
  return length;
}

TokenTrie trie_of(std::vector<Token> tokens, const std::vector<std::string>& bytes_of_tokens) {
  std::ranges::sort(tokens, {}, [&](Token token) -> auto& { return bytes_of_tokens[token]; });
  TokenTrie trie;
  std::vector<std::size_t> path;
  const auto leave_path_at = [&](std::size_t depth) {
    for (; path.size() > depth; path.pop_back()) {
      trie.nodes[path.back()].after = trie.nodes.size();
    }
  };
  std::string_view previous;
  for (std::uint32_t position = 0; position < tokens.size(); ++position) {
    const std::string_view bytes = bytes_of_tokens[tokens[position]];
    leave_path_at(std::ranges::mismatch(bytes, previous).in1 - bytes.begin());
    for (const char byte : bytes.substr(path.size())) {
      trie.nodes.push_back({.byte = static_cast<unsigned char>(byte),
                            .depth = static_cast<std::uint32_t>(path.size()),
                            .first_token = position,
                            .end_token = position});
      path.push_back(trie.nodes.size() - 1);
    }
    ++trie.nodes.back().end_token;
    trie.longest = std::max(trie.longest, bytes.size());
    previous = bytes;
  }
  leave_path_at(0);
  trie.tokens = std::move(tokens);
  return trie;
}

}  // namespace

Vocabulary::Vocabulary(std::vector<std::string> bytes_of_tokens, std::vector<Token> end_tokens)
    : bytes_(std::move(bytes_of_tokens)),
      end_tokens_(std::move(end_tokens)),
      plain_mask_((size() + kTokensInWord - 1) / kTokensInWord) {
  for (const Token token : end_tokens_) {
    if (token < 0 || static_cast<std::size_t>(token) >= size()) {
      fail("the end token {} is not among the vocabulary's {} tokens", token, size());
    }
    bytes_[token].clear();
  }
  check_single_bytes();

  std::vector<Token> plain;
  std::vector<Token> others;
  for (Token token = 0; static_cast<std::size_t>(token) < size(); ++token) {
    if (bytes_[token].empty()) continue;
    const auto length = plain_length(bytes_[token], has_all_continuation_bytes_);
    (length ? plain : others).push_back(token);
    if (!length) continue;
    add_to_mask(plain_mask_, token);
    if (*length >= plain_of_length_.size()) plain_of_length_.resize(*length + 1);
    plain_of_length_[*length].push_back(token);
  }
  plain_trie_ = trie_of(std::move(plain), bytes_);
  other_trie_ = trie_of(std::move(others), bytes_);
}

void Vocabulary::check_single_bytes() {
  std::bitset<256> is_token;
  for (const std::string& bytes : bytes_) {
    if (bytes.size() == 1) is_token.set(static_cast<unsigned char>(bytes[0]));
  }
  for (char character = ' '; character <= '~'; ++character) {
    if (!is_token[character]) {
      fail("this model cannot be held to a schema: it has no token for '{}' alone", character);
    }
  }
  for (std::size_t byte = 0x80; byte < 0xC0; ++byte) {
    if (!is_token[byte]) has_all_continuation_bytes_ = false;
  }
}

bool Vocabulary::is_end(Token token) const {
  return std::ranges::find(end_tokens_, token) != end_tokens_.end();
}

TokenMask Vocabulary::plain_tokens_up_to(std::size_t characters) const {
  TokenMask mask = plain_mask_;
  for (std::size_t length = 0; length < plain_of_length_.size(); ++length) {
    if (length <= characters) continue;
    for (const Token token : plain_of_length_[length]) {
      remove_from_mask(mask, token);
    }
  }
  return mask;
}

}  // namespace dojo::sampling
