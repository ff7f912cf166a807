#include "apps/chat/template.h"

#include "apps/chat/jinja/interpreter.h"
#include "apps/chat/jinja/syntax/parser.h"
#include "apps/chat/jinja/syntax/scopes.h"
#include "apps/chat/variables.h"
#include "support/error.h"

namespace dojo::chat {
namespace {

[[noreturn]] void fail_in(const std::string& file_name, const SourceError& error) {
  fail("{}:{}:{}: {}", file_name, error.location.line, error.location.column, error.what());
}

std::vector<Span> spans_of(jinja::TextView text) {
  std::vector<Span> spans;
  for (const jinja::Char character : text) {
    if (spans.empty() || spans.back().is_from_data != character.is_from_data) {
      spans.push_back({.is_from_data = character.is_from_data != 0});
    }
    jinja::append_utf8(spans.back().text, character.code);
  }
  return spans;
}

}  // namespace

struct Template::Parsed {
  std::string file_name;
  jinja::Block body;
};

Template Template::parse(std::string_view source, const std::string& file_name) {
  try {
    jinja::Block body = jinja::parse_template(source);
    jinja::resolve_scopes(body);
    return Template(std::make_shared<const Parsed>(Parsed{file_name, std::move(body)}));
  } catch (const SourceError& error) {
    fail_in(file_name, error);
  }
}

std::vector<Span> Template::render(const Json& data, const Json& settings) const {
  const jinja::Budget budget(limits_for(data, settings));
  try {
    return spans_of(jinja::interpret(parsed_->body, variables_of(data, settings)));
  } catch (const SourceError& error) {
    fail_in(parsed_->file_name, error);
  }
}

const std::string& Template::file_name() const { return parsed_->file_name; }

std::string text_of(const std::vector<Span>& spans) {
  std::string text;
  for (const Span& span : spans) {
    text += span.text;
  }
  return text;
}

}  // namespace dojo::chat
