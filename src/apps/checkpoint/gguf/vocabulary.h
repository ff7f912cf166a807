// A GGUF file's tokens.
#pragma once

#include "apps/checkpoint/gguf/metadata.h"

namespace dojo::checkpoint::gguf {

/// Numbered as in the file.
enum class TokenKind : std::uint8_t { Normal = 1, Unknown, Control, UserDefined, Unused, Byte };

struct Vocabulary {
  /// `gpt2`, `llama` or `bert`, if it is one that Dojo supports.
  std::string model;
  /// Spelled as in tokenizer.json.
  std::vector<std::string> tokens;
  std::vector<TokenKind> kinds;
  /// By names such as `bos_token`.
  std::map<std::string, std::size_t> roles;
};

/// `role` is as in `bos`.
std::optional<std::size_t> token_id(const Metadata& metadata, const std::string& role);

/// Nothing if the file has none.
std::optional<Vocabulary> read_vocabulary(const Metadata& metadata);

/// The tokens that end a reply.
std::vector<std::size_t> end_tokens(const Metadata& metadata, const Vocabulary& vocabulary);

}  // namespace dojo::checkpoint::gguf
