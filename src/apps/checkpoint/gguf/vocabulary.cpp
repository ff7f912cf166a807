#include "apps/checkpoint/gguf/vocabulary.h"

#include <algorithm>
#include <array>

namespace dojo::checkpoint::gguf {
namespace {

std::vector<TokenKind> read_kinds(const Metadata& metadata, std::size_t count) {
  const std::string key = "tokenizer.ggml.token_type";
  std::vector<TokenKind> kinds;
  for (const double number : metadata.numbers(key).value_or(std::vector<double>(count, 1))) {
    if (number < 1 || number > 6) fail("{} holds {}, which is no type of token", key, number);
    kinds.push_back(static_cast<TokenKind>(static_cast<int>(number)));
  }
  if (kinds.size() != count) fail("{} has {} entries for {} tokens", key, kinds.size(), count);
  return kinds;
}

/// GGUF marks the pieces that start a word, where WordPiece marks those that do not.
std::string as_word_piece(const std::string& token, TokenKind kind) {
  constexpr std::string_view kWordStart = "\u2581";
  if (kind == TokenKind::Control) return token;
  if (token.starts_with(kWordStart)) return token.substr(kWordStart.size());
  if (token.starts_with('[') && token.ends_with(']')) return token;
  return "##" + token;
}

std::optional<std::size_t> token_at(const Metadata& metadata, const Vocabulary& vocabulary,
                                    const std::string& role) {
  const std::optional<std::size_t> token = token_id(metadata, role);
  if (token && *token >= vocabulary.tokens.size()) {
    fail("tokenizer.ggml.{}_token_id is {}, but there are {} tokens", role, *token,
         vocabulary.tokens.size());
  }
  return token;
}

/// For a file that does not say which token has a role.
void add_customary_roles(Vocabulary& vocabulary) {
  using Roles = std::map<std::string, std::string>;
  const std::map<std::string, Roles> customs = {
      {"llama", Roles{{"unk_token", "<unk>"}, {"bos_token", "<s>"}, {"eos_token", "</s>"}}},
      {"bert", Roles{{"unk_token", "[UNK]"}, {"cls_token", "[CLS]"}, {"sep_token", "[SEP]"}}},
  };
  if (!customs.contains(vocabulary.model)) return;
  for (const auto& [role, text] : customs.at(vocabulary.model)) {
    const auto found = std::ranges::find(vocabulary.tokens, text);
    if (found != vocabulary.tokens.end()) {
      vocabulary.roles.try_emplace(role, found - vocabulary.tokens.begin());
    }
  }
}

void add_roles(const Metadata& metadata, Vocabulary& vocabulary) {
  const bool is_bert = vocabulary.model == "bert";
  // GGUF spells "seperator" so.
  for (const auto& [from, to] :
       {std::pair{"cls", "cls_token"}, std::pair{"seperator", "sep_token"},
        std::pair{"bos", is_bert ? "cls_token" : "bos_token"},
        std::pair{"eos", is_bert ? "sep_token" : "eos_token"}, std::pair{"unknown", "unk_token"},
        std::pair{"padding", "pad_token"}, std::pair{"mask", "mask_token"}}) {
    if (const auto token = token_at(metadata, vocabulary, from))
      vocabulary.roles.try_emplace(to, *token);
  }
  add_customary_roles(vocabulary);
}

}  // namespace

std::optional<std::size_t> token_id(const Metadata& metadata, const std::string& role) {
  const std::string key = fmt::format("tokenizer.ggml.{}_token_id", role);
  // Some converters write -1 for none.
  const double number = metadata.number(key).value_or(-1);
  if (number == -1 || number == UINT32_MAX) return std::nullopt;
  return metadata.count(key);
}

std::optional<Vocabulary> read_vocabulary(const Metadata& metadata) {
  const auto tokens = metadata.texts("tokenizer.ggml.tokens");
  if (!tokens) return std::nullopt;
  Vocabulary vocabulary;
  vocabulary.model = required(metadata.text("tokenizer.ggml.model"), "tokenizer.ggml.model");
  vocabulary.kinds = read_kinds(metadata, tokens->size());
  vocabulary.tokens = std::vector<std::string>(tokens->begin(), tokens->end());
  if (vocabulary.model == "bert") {
    std::ranges::transform(vocabulary.tokens, vocabulary.kinds, vocabulary.tokens.begin(),
                           as_word_piece);
  }
  add_roles(metadata, vocabulary);
  // These only pad the vocabulary to the embeddings' rows.
  const auto has_role = [&](const auto& role) {
    return role.second + 1 == vocabulary.tokens.size();
  };
  while (!vocabulary.kinds.empty() && vocabulary.kinds.back() == TokenKind::Unused &&
         std::ranges::none_of(vocabulary.roles, has_role)) {
    vocabulary.kinds.pop_back();
    vocabulary.tokens.pop_back();
  }
  return vocabulary;
}

std::vector<std::size_t> end_tokens(const Metadata& metadata, const Vocabulary& vocabulary) {
  // GGUF keeps one of generation_config.json's list, and its readers know the rest by their text.
  constexpr std::array<std::string_view, 5> kEnds = {"<|im_end|>", "<|endoftext|>", "<|eot_id|>",
                                                     "<|eom_id|>", "<|end_of_text|>"};
  std::vector<std::size_t> ends;
  if (vocabulary.roles.contains("eos_token")) ends.push_back(vocabulary.roles.at("eos_token"));
  for (const char* role : {"eot", "eom"}) {
    if (const auto token = token_at(metadata, vocabulary, role)) ends.push_back(*token);
  }
  for (std::size_t token = 0; token < vocabulary.tokens.size(); ++token) {
    const bool is_control = vocabulary.kinds[token] == TokenKind::Control;
    if (is_control && std::ranges::count(kEnds, vocabulary.tokens[token]) > 0)
      ends.push_back(token);
  }
  std::ranges::sort(ends);
  ends.erase(std::ranges::unique(ends).begin(), ends.end());
  return ends;
}

}  // namespace dojo::checkpoint::gguf
