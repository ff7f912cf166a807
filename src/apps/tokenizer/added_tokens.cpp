#include "apps/tokenizer/added_tokens.h"

#include <algorithm>

#include "apps/tokenizer/unicode.h"
#include "support/error.h"

namespace dojo::tokenizer {
namespace {

bool touches_a_word(TextView text, std::size_t start, std::size_t end) {
  if (start > 0 && is_word_character(code_of(text[start - 1]))) return true;
  return end < text.size() && is_word_character(code_of(text[end]));
}

std::size_t start_of_whitespace(TextView text, std::size_t position, std::size_t least) {
  while (position > least && is_whitespace(code_of(text[position - 1]))) {
    --position;
  }
  return std::max(position, least);
}

std::size_t end_of_whitespace(TextView text, std::size_t position) {
  while (position < text.size() && is_whitespace(code_of(text[position]))) {
    ++position;
  }
  return position;
}

}  // namespace

void TokenTrie::add(TextView spelling, const AddedToken& token) {
  Node node = 0;
  for (const char32_t code : spelling) {
    const auto fresh = static_cast<Node>(edges_.size() + 1);
    if (fresh == kMostNodes) fail("the added tokens have over {} characters in all", kMostNodes);
    node = edges_.try_emplace({node, code_of(code)}, fresh).first->second;
  }
  tokens_.try_emplace(node, token);
}

std::optional<TokenTrie::Found> TokenTrie::longest_at_start(TextView text,
                                                            const SpecialTokens& specials) const {
  std::optional<Found> found;
  Node node = 0;
  bool is_from_plain = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const auto edge = edges_.find({node, code_of(text[index])});
    if (edge == edges_.end()) break;
    node = edge->second;
    is_from_plain |= is_plain(text[index]);
    const auto entry = tokens_.find(node);
    if (entry != tokens_.end() && specials.allows(entry->second.id, is_from_plain)) {
      found = Found{entry->second, index + 1};
    }
  }
  return found;
}

void TokenTrie::split(TextView text, const SpecialTokens& specials,
                      const std::function<void(TextView)>& take_text,
                      const std::function<void(Token)>& take_token) const {
  std::size_t taken = 0;
  // Remembered, so that a run of whitespace with many tokens in it is read once.
  std::size_t stripped_to = 0;
  for (std::size_t position = 0; position < text.size();) {
    const std::optional<Found> found = longest_at_start(text.substr(position), specials);
    std::size_t start = position;
    position += found ? found->length : 1;
    std::size_t end = position;
    if (!found || (found->token.is_single_word && touches_a_word(text, start, end))) continue;

    if (found->token.strips_left) start = start_of_whitespace(text, start, taken);
    if (found->token.strips_right) {
      stripped_to = end_of_whitespace(text, std::max(end, stripped_to));
      end = stripped_to;
    }
    if (taken < start) take_text(text.substr(taken, start - taken));
    if (start < end) take_token(found->token.id);
    taken = end;
  }
  if (taken < text.size()) take_text(text.substr(taken));
}

}  // namespace dojo::tokenizer
