#include "apps/training/vocabulary.h"

#include <algorithm>

#include "apps/tokenizer/characters.h"
#include "support/error.h"
#include "support/json.h"

namespace dojo::training {
namespace {

constexpr std::int64_t kByteValues = 256;

Json tokenizer_of_bytes(std::int64_t count) {
  Json ids = Json::object();
  for (std::int64_t byte = 0; byte < count; ++byte) {
    const char32_t character = tokenizer::character_for_byte(static_cast<unsigned char>(byte));
    ids[tokenizer::to_utf8({&character, 1})] = byte;
  }
  const Json bytes{{"type", "ByteLevel"},
                   {"add_prefix_space", false},
                   {"trim_offsets", false},
                   {"use_regex", false}};
  return {{"version", "1.0"},
          {"added_tokens", Json::array()},
          {"pre_tokenizer", bytes},
          {"decoder", bytes},
          {"model", {{"type", "BPE"}, {"vocab", ids}, {"merges", Json::array()}}}};
}

}  // namespace

Vocabulary::Vocabulary(const checkpoint::Checkpoint& checkpoint, std::int64_t size)
    : size_(size), end_tokens_(checkpoint.chat().end_tokens) {
  // A model that has learnt other tokens must not be fed bytes, unless it has room for no more.
  const bool may_take_bytes = checkpoint.tensors().empty() || size <= kByteValues;
  if (checkpoint.side_file("tokenizer.json") || !may_take_bytes) prompter_.emplace(checkpoint);
  const std::map<std::string, std::string> special = checkpoint.chat().special_tokens;
  if (prompter_ && end_tokens_.empty() && special.contains("eos_token")) {
    found_end_ = prompter_->tokenizer().find(special.at("eos_token"));
    if (found_end_) end_tokens_ = checked({*found_end_});
  }
  std::erase_if(end_tokens_, [&](Token token) { return token >= size; });
}

std::vector<Token> Vocabulary::checked(std::vector<Token> tokens) const {
  const auto beyond = std::ranges::find_if(tokens, [&](Token token) { return token >= size_; });
  if (beyond == tokens.end()) return tokens;
  if (prompter_) fail("the tokenizer gives the token {}, and vocab_size is {}", *beyond, size_);
  fail("the byte at offset {} is {}, and vocab_size is {}; bytes as tokens take {}",
       beyond - tokens.begin(), *beyond, size_, kByteValues);
}

std::vector<Token> Vocabulary::of_text(std::string_view text) const {
  if (prompter_) return checked(prompter_->tokenizer().encode(text));
  const auto* const bytes = reinterpret_cast<const unsigned char*>(text.data());
  return checked({bytes, bytes + text.size()});
}

std::vector<Token> Vocabulary::of_document(std::string_view text) const {
  return prompter_ ? checked(prompter_->of_text(text)) : of_text(text);
}

std::vector<Token> Vocabulary::of_messages(const Json& messages, bool asks_for_reply) const {
  if (!prompter_) fail("messages need a tokenizer with a chat template, and the model has none");
  return checked(prompter_->of_messages(messages, asks_for_reply));
}

std::vector<Token> Vocabulary::separator() const {
  return end_tokens_.empty() ? of_text("\n") : std::vector{end_tokens_.front()};
}

bool Vocabulary::ends_text(Token token) const { return std::ranges::count(end_tokens_, token) > 0; }

std::map<std::string, std::string> Vocabulary::own_files() const {
  if (prompter_) return {};
  // Left to itself, `transformers` would take the architecture's tokenizer, with its own tokens.
  const Json settings{{"tokenizer_class", "PreTrainedTokenizerFast"}};
  return {{"tokenizer.json", json_text(tokenizer_of_bytes(std::min(size_, kByteValues)), 2) + "\n"},
          {"tokenizer_config.json", json_text(settings, 2) + "\n"}};
}

}  // namespace dojo::training
