#include "apps/checkpoint/chat.h"

#include "apps/checkpoint/document.h"
#include "apps/checkpoint/input.h"

namespace dojo::checkpoint {
namespace {

using SpecialTokens = std::map<std::string, std::string>;

/// Calls `read` on the file's object, if there is such a file.
void visit_side_file(const Contents& contents, const std::string& name,
                     const std::function<void(const Json&)>& read) {
  if (const auto text = contents.side_file(name)) {
    within(contents.path / name, [&] { read(parse_object(*text)); });
  }
}

void add_special_tokens(const JsonField& file, SpecialTokens& tokens) {
  for (const std::string role : {"bos", "eos", "unk", "sep", "pad", "cls", "mask"}) {
    if (const auto token = given(file, role + "_token")) {
      tokens[role + "_token"] = token->has("content") ? (*token)["content"].text() : token->text();
    }
  }
}

std::optional<std::string> default_template(const Json& file) {
  const auto field = given({file, ""}, "chat_template");
  if (!field) return std::nullopt;
  if (!file.at("chat_template").is_array()) return field->text();
  for (const JsonField& each : field->elements()) {
    if (each["name"].text() == "default") return each["template"].text();
  }
  fail("chat_template lists templates, but none is named 'default'");
}

std::vector<std::int32_t> end_tokens_of(const Json& file) {
  const auto field = given({file, ""}, "eos_token_id");
  if (!field) return {};
  std::vector<std::int32_t> tokens;
  const bool is_list = file.at("eos_token_id").is_array();
  for (const JsonField& each : is_list ? field->elements() : std::vector{*field}) {
    tokens.push_back(static_cast<std::int32_t>(each.whole_number(0, INT32_MAX)));
  }
  return tokens;
}

}  // namespace

Checkpoint::ChatSettings read_chat_settings(const Contents& contents) {
  Checkpoint::ChatSettings settings;
  settings.chat_template = contents.side_file("chat_template.jinja");
  bool is_self_contained = false;
  visit_side_file(contents, "tokenizer_config.json", [&](const Json& file) {
    if (!settings.chat_template) settings.chat_template = default_template(file);
    add_special_tokens({file, ""}, settings.special_tokens);
    is_self_contained = file.contains("added_tokens_decoder");
  });
  if (!is_self_contained) {
    visit_side_file(contents, "special_tokens_map.json", [&](const Json& file) {
      add_special_tokens({file, ""}, settings.special_tokens);
    });
  }
  visit_side_file(contents, "generation_config.json",
                  [&](const Json& file) { settings.end_tokens = end_tokens_of(file); });
  if (settings.end_tokens.empty()) {
    settings.end_tokens = within(contents.path / "config.json",
                                 [&] { return end_tokens_of(parse_object(contents.config)); });
  }
  return settings;
}

}  // namespace dojo::checkpoint
