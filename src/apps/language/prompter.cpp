#include "apps/language/prompter.h"

#include <mutex>

#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace dojo::language {
namespace {

/// Some templates spell a special token around the role, as in `'<|' + role + '|>'`.
bool is_standard_role(const std::string& text) {
  return text == "system" || text == "user" || text == "assistant" || text == "tool";
}

void require_utf8(std::string_view text, std::size_t message) {
  for (std::size_t at = 0; at < text.size();) {
    const std::optional<Character> character = first_character(text.substr(at));
    if (!character) fail("message {} is not valid UTF-8, at byte {}", message, at);
    at += character->bytes;
  }
}

void require_messages(const Json& messages) {
  if (!messages.is_array() || messages.empty())
    fail("a conversation is a list of one message or more");
  std::size_t number = 0;
  for (const Json& each : messages) {
    ++number;
    if (!each.is_object() || !each.value("role", Json()).is_string())
      fail("message {} needs a role, such as \"user\", and a content", number);
    const Json content = each.value("content", Json());
    if (!content.is_string() && !each.contains("tool_calls"))
      fail("the content of message {} must be a string", number);
    if (content.is_string()) require_utf8(content.get_ref<const std::string&>(), number);
  }
}

}  // namespace

struct Prompter::Parsed {
  std::mutex mutex;
  std::optional<chat::Template> chat_template;
};

Prompter::Prompter(const checkpoint::Checkpoint& checkpoint)
    : name_(checkpoint.name()),
      tokenizer_(
          tokenizer::Tokenizer::from_json(checkpoint.tokenizer(), name_ + ": tokenizer.json")),
      settings_(checkpoint.chat()),
      parsed_(std::make_shared<Parsed>()) {}

std::vector<Token> Prompter::of_text(std::string_view text) const {
  return tokenizer_.with_special_tokens(tokenizer_.encode(text));
}

std::vector<Token> Prompter::of_messages(const Json& messages, bool asks_for_reply) const {
  require_messages(messages);
  Json settings = template_settings();
  settings["add_generation_prompt"] = asks_for_reply;
  std::vector<tokenizer::Piece> pieces;
  for (chat::Span& span : chat_template().render({{"messages", messages}}, settings)) {
    const bool may_hold_special = !span.is_from_data || is_standard_role(span.text);
    pieces.push_back({std::move(span.text), may_hold_special});
  }
  return tokenizer_.encode(pieces);
}

chat::Template Prompter::chat_template() const {
  if (!settings_.chat_template)
    fail("{} has no chat template, so it can only continue a text", name_);
  const std::lock_guard lock(parsed_->mutex);
  std::optional<chat::Template>& parsed = parsed_->chat_template;
  if (!parsed) parsed = chat::Template::parse(*settings_.chat_template, name_ + ": chat template");
  return *parsed;
}

Json Prompter::template_settings() const {
  Json settings(settings_.special_tokens);
  settings["add_generation_prompt"] = true;
  return settings;
}

Json message(std::string_view role, std::string_view content) {
  return {{"role", role}, {"content", content}};
}

}  // namespace dojo::language
