// Reads lines of {"template", "data", "settings"}, and answers each with a line that has "spans",
// as pairs of a text and its mark, or "error". With "turns": true, it has the template's turns.
#include <iostream>
#include <string>

#include "apps/chat/template.h"
#include "apps/chat/turns.h"
#include "dojo/error.h"
#include "support/json.h"

namespace dojo::chat {
namespace {

Json json_of(const Turns& turns) {
  Json json;
  json["opening"] = turns.opening;
  json["around_system"] = turns.around_system ? Json(*turns.around_system) : Json();
  json["before_reply"] = turns.before_reply;
  json["after_reply"] = turns.after_reply;
  json["trims_messages"] = turns.trims_messages;
  return json;
}

Json answer(const Json& request) {
  Json reply;
  try {
    const Template parsed = Template::parse(request.at("template").get<std::string>(), "test");
    if (request.contains("turns")) return json_of(turns_of(parsed, request.at("settings")));
    Json spans = Json::array();
    for (const Span& span : parsed.render(request.at("data"), request.at("settings"))) {
      spans.push_back(Json::array({span.text, span.is_from_data}));
    }
    reply["spans"] = std::move(spans);
  } catch (const Error& error) {
    reply["error"] = error.what();
  }
  return reply;
}

}  // namespace
}  // namespace dojo::chat

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << dojo::json_text(dojo::chat::answer(dojo::Json::parse(line))) << '\n';
  }
}
