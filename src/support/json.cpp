#include "support/json.h"

#include "support/text.h"

#include <algorithm>

#include "support/error.h"

namespace dojo {
namespace {

constexpr int kDeepestNesting = 16;

/// Of UTF-8, where the second block of control characters is C2 80 to C2 9F.
bool has_control_character(std::string_view text) {
  unsigned char previous = 0;
  for (const unsigned char byte : text) {
    if (byte < 0x20 || byte == 0x7F || (previous == 0xC2 && byte < 0xA0)) return true;
    previous = byte;
  }
  return false;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view what) {
  // Copying a value is recursive, and the parser copies.
  const auto limit_depth = [what](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepestNesting) fail("it is nested too deeply to be {}", what);
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::parse_error& error) {
    const std::string_view before = text.substr(0, error.byte - 1);
    const std::size_t column = before.size() - before.rfind('\n');
    fail("it is not JSON, or is cut short: see line {}, column {}",
         std::ranges::count(before, '\n') + 1, column);
  } catch (const Json::out_of_range&) {
    fail("it holds a number that is too large");
  }
}

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

JsonField JsonField::operator[](const std::string& name) const {
  expect(json_.is_object(), "an object");
  const std::string path = path_.empty() ? name : path_ + "." + name;
  if (!json_.contains(name)) fail("{} is missing", path);
  return {json_.at(name), path};
}

std::vector<JsonField> JsonField::elements() const {
  expect(json_.is_array(), "a list");
  std::vector<JsonField> fields;
  for (const Json& element : json_) {
    fields.emplace_back(element, fmt::format("{}[{}]", path_, fields.size()));
  }
  return fields;
}

std::map<std::string, JsonField> JsonField::members() const {
  expect(json_.is_object(), "an object");
  std::map<std::string, JsonField> fields;
  for (const auto& [name, member] : json_.items()) {
    expect(!has_control_character(name), "an object whose keys have no control characters");
    fields.emplace(name, JsonField(member, path_ + "." + name));
  }
  return fields;
}

std::string JsonField::text() const {
  expect(json_.is_string(), "a string");
  return json_.get<std::string>();
}

std::string JsonField::line() const {
  std::string content = text();
  expect(!has_control_character(content), "one line with no control characters");
  return content;
}

std::vector<std::string> JsonField::lines() const {
  std::vector<std::string> all;
  for (const JsonField& element : elements()) {
    all.push_back(element.line());
  }
  return all;
}

bool JsonField::flag() const {
  expect(json_.is_boolean(), "true or false");
  return json_.get<bool>();
}

std::int64_t JsonField::whole_number(std::int64_t least, std::int64_t most) const {
  const std::int64_t value = json_.is_number_integer() ? json_.get<std::int64_t>() : -1;
  if (value < least) fail("{} must be a whole number of at least {}", path_, least);
  if (value > most) fail("{} must be at most {}", path_, most);
  return value;
}

std::map<std::string, std::int64_t> JsonField::counts() const {
  std::map<std::string, std::int64_t> values;
  for (const auto& [name, value] : members()) {
    values[name] = value.whole_number(0);
  }
  return values;
}

double JsonField::number() const {
  expect(json_.is_number(), "a number");
  return json_.get<double>();
}

double JsonField::seconds() const {
  expect(json_.is_number() && json_.get<double>() >= 0, "a number of seconds");
  return json_.get<double>();
}

void JsonField::expect(bool holds, std::string_view what) const {
  if (!holds) fail("{} must be {}", path_.empty() ? "it" : path_, what);
}

std::string as_json_string(const std::string& text) { return nlohmann::json(text).dump(); }

std::optional<std::string> from_json_string(std::string_view literal) {
  const auto parsed = nlohmann::json::parse(literal, nullptr, /*allow_exceptions=*/false);
  return parsed.is_string() ? std::optional(parsed.get<std::string>()) : std::nullopt;
}

}  // namespace dojo
