// The checkpoint's tokenizer or, for a lone config.json with none beside it, bytes.
#pragma once

#include <optional>

#include "apps/language/prompter.h"

namespace dojo::training {

using language::Token;

class Vocabulary {
 public:
  /// `size` is the model's.
  Vocabulary(const checkpoint::Checkpoint& checkpoint, std::int64_t size);

  /// These fail on a token that the model does not have. A document has what the model expects at
  /// the start of a text.
  std::vector<Token> of_text(std::string_view text) const;
  std::vector<Token> of_document(std::string_view text) const;
  std::vector<Token> of_messages(const Json& messages, bool asks_for_reply) const;

  /// What follows each document.
  std::vector<Token> separator() const;
  bool ends_text(Token token) const;
  /// The tokenizer's end token, if the model's settings name none.
  std::optional<Token> found_end() const { return found_end_; }

  /// For bytes, the files that make any program read them so.
  std::map<std::string, std::string> own_files() const;

 private:
  std::vector<Token> checked(std::vector<Token> tokens) const;

  std::int64_t size_;
  std::optional<language::Prompter> prompter_;
  std::vector<Token> end_tokens_;
  std::optional<Token> found_end_;
};

}  // namespace dojo::training
