#include "apps/chat/variables.h"

#include <algorithm>

#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace dojo::chat {
namespace {

using jinja::Dict;
using jinja::Kind;
using jinja::Value;

constexpr int kDeepestInput = 64;

struct InputSize {
  std::int64_t values = 0;
  std::int64_t bytes = 0;
  std::int64_t longest_list = 0;
};

void measure(const Json& json, int depth, InputSize& size) {
  if (depth > kDeepestInput) {
    fail("the conversation is nested beyond the limit of {} levels", kDeepestInput);
  }
  ++size.values;
  if (json.is_string()) size.bytes += std::ssize(json.get_ref<const std::string&>());
  if (json.is_array()) size.longest_list = std::max(size.longest_list, std::ssize(json));
  if (!json.is_structured()) return;
  for (auto member = json.begin(); member != json.end(); ++member) {
    if (json.is_object()) size.bytes += std::ssize(member.key());
    measure(*member, depth + 1, size);
  }
}

/// Turns JSON into values, and knows where it is in case of an error.
class JsonConverter {
 public:
  JsonConverter(std::string name, bool is_data) : path_(std::move(name)), is_data_(is_data) {}

  Value convert(const Json& json) {
    if (json.is_string()) return string(json.get_ref<const std::string&>());
    if (json.is_array()) return list(json).marked(is_data_);
    if (json.is_object()) return dict(json).marked(is_data_);
    return scalar(json).marked(is_data_);
  }

  Value string(const std::string& bytes) const {
    const std::size_t valid = jinja::valid_utf8_bytes(bytes);
    if (valid < bytes.size()) fail("{} is not valid UTF-8, at byte {}", printable(path_), valid);
    return Value::string(jinja::decode(bytes, is_data_)).marked(is_data_);
  }

 private:
  Value scalar(const Json& json) const {
    if (json.is_null()) return Value::none();
    if (json.is_boolean()) return Value::boolean(json.get<bool>());
    if (json.is_number_float()) return Value::real(json.get<double>());
    if (!json.is_number() || (json.is_number_unsigned() && json.get<std::int64_t>() < 0)) {
      fail("{} does not fit in a signed integer of 64 bits", printable(path_));
    }
    return Value::integer(json.get<std::int64_t>());
  }

  Value list(const Json& json) {
    jinja::List items;
    items.reserve(json.size());
    for (const Json& element : json) {
      items.push_back(convert_part(element, fmt::format("[{}]", items.size())));
    }
    return Value::list(std::move(items));
  }

  Value dict(const Json& json) {
    Dict members;
    for (auto member = json.begin(); member != json.end(); ++member) {
      const Value key = string(member.key());
      members.set(key, convert_part(*member, "." + member.key()));
    }
    return Value::dict(std::move(members));
  }

  Value convert_part(const Json& json, const std::string& step) {
    path_ += step;
    Value value = convert(json);
    path_.resize(path_.size() - step.size());
    return value;
  }

  std::string path_;
  bool is_data_;
};

/// Without its null fields, and with its reasoning under both names that templates read.
Value normalised_message(const Value& message) {
  if (!message.is(Kind::kDict)) fail("each message must be an object");
  const auto key = [&](std::string_view name) {
    return Value::string(jinja::decode(name, message.is_from_data()));
  };
  const Value* reasoning = nullptr;
  for (const char* name : {"reasoning", "thinking", "reasoning_content"}) {
    const Value* field = message.members().find(key(name));
    if (field && !field->is(Kind::kNone)) reasoning = field;
  }
  Dict fields;
  if (reasoning) fields.set(key("thinking"), *reasoning);
  for (const auto& [name, field] : message.members().entries()) {
    if (!field.is(Kind::kNone)) fields.set(name, field);
  }
  if (reasoning) fields.set(key("reasoning_content"), *reasoning);
  return Value::dict(std::move(fields));
}

Value normalised_messages(const Value& messages) {
  if (!messages.is(Kind::kList)) fail("messages must be a list");
  jinja::List normalised;
  for (const Value& message : messages.items()) {
    normalised.push_back(normalised_message(message));
  }
  return Value::list(std::move(normalised));
}

void add_variables(const Json& object, bool is_data, Dict& variables) {
  for (auto member = object.begin(); member != object.end(); ++member) {
    JsonConverter converter(member.key(), is_data);
    const Value name = converter.string(member.key());
    const Value value = converter.convert(*member);
    variables.set(name, member.key() == "messages" ? normalised_messages(value) : value);
  }
}

}  // namespace

jinja::Limits limits_for(const Json& data, const Json& settings) {
  if (!data.is_object()) fail("a chat template's data must be an object");
  if (!settings.is_object()) fail("a chat template's settings must be an object");
  InputSize size;
  measure(data, 0, size);
  measure(settings, 0, size);
  // Some templates look through the whole conversation at each message.
  const std::int64_t messages = std::min<std::int64_t>(size.longest_list, 2048);
  return {.steps = 10'000'000 + 1000 * size.values + 32 * size.bytes + 64 * messages * messages,
          .bytes = (64 << 20) + 2048 * size.values + 128 * size.bytes};
}

Dict variables_of(const Json& data, const Json& settings) {
  Dict variables;
  variables.set(Value::string("tools"), Value::none());
  variables.set(Value::string("documents"), Value::none());
  variables.set(Value::string("add_generation_prompt"), Value::boolean(false));
  add_variables(settings, false, variables);
  add_variables(data, true, variables);
  return variables;
}

}  // namespace dojo::chat
