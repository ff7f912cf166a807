// From a text or a conversation to the tokens of a prompt.
#pragma once

#include <optional>

#include "apps/chat/template.h"
#include "apps/checkpoint/checkpoint.h"
#include "apps/tokenizer/tokenizer.h"

namespace dojo::language {

using tokenizer::Token;

class Prompter {
 public:
  explicit Prompter(const checkpoint::Checkpoint& checkpoint);

  const tokenizer::Tokenizer& tokenizer() const { return tokenizer_; }
  const std::vector<Token>& end_tokens() const { return settings_.end_tokens; }
  bool has_template() const { return settings_.chat_template.has_value(); }

  /// With any token that the model expects at the start, or around a text.
  std::vector<Token> of_text(std::string_view text) const;
  /// If it asks for one, it ends where the assistant's reply starts. Special tokens within the
  /// messages stay text.
  std::vector<Token> of_messages(const Json& messages, bool asks_for_reply = true) const;

  /// It is read at first use, so that a model with a template that Dojo refuses can still continue
  /// text.
  chat::Template chat_template() const;
  /// The template's variables beside the conversation.
  Json template_settings() const;

 private:
  std::string name_;
  tokenizer::Tokenizer tokenizer_;
  checkpoint::Checkpoint::ChatSettings settings_;
  struct Parsed;
  std::shared_ptr<Parsed> parsed_;
};

Json message(std::string_view role, std::string_view content);

}  // namespace dojo::language
