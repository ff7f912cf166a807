#include "apps/chat/jinja/builtins/tojson.h"

#include <cmath>

#include "apps/chat/jinja/values/compare.h"
#include "apps/chat/jinja/values/iterate.h"
#include "apps/chat/jinja/values/print.h"
#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

/// Empty if the character stands for itself.
std::string json_escape(std::uint32_t code, bool is_ascii_only) {
  switch (code) {
    case '"': return "\\\"";
    case '\\': return "\\\\";
    case '\b': return "\\b";
    case '\f': return "\\f";
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: break;
  }
  if (code >= ' ' && (code <= '~' || !is_ascii_only)) return "";
  if (code <= 0xFFFF) return fmt::format("\\u{:04x}", code);
  const std::uint32_t bits = code - 0x10000;
  return fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + (bits >> 10), 0xDC00 + (bits & 0x3FF));
}

std::string json_scalar(const Value& value) {
  if (value.is(Kind::kNone)) return "null";
  if (value.is(Kind::kBoolean)) return value.is_true() ? "true" : "false";
  if (value.is(Kind::kInteger)) return std::to_string(value.whole());
  if (!value.is(Kind::kFloat)) fail("{} cannot be written as JSON", value.description());
  if (std::isnan(value.number())) return "NaN";
  if (std::isinf(value.number())) return value.number() > 0 ? "Infinity" : "-Infinity";
  return float_text(value.number());
}

struct JsonStyle {
  bool is_ascii_only = false;
  bool sorts_keys = false;
  std::optional<Text> indent;
  Text comma = decode(", ");
  Text colon = decode(": ");
};

class JsonWriter {
 public:
  JsonWriter(const JsonStyle& style, Text& out) : style_(style), out_(out) {}

  void write(const Value& value) {
    Budget::spend();
    if (value.is(Kind::kString)) return write_string(value);
    if (value.is(Kind::kDict)) return write_dict(value);
    if (value.is(Kind::kList) || value.is(Kind::kTuple)) return write_list(value);
    append(out_, json_scalar(value), value.is_from_data());
  }

 private:
  void write_string(const Value& value) {
    append(out_, "\"", value.is_from_data());
    for (const Char character : value.text()) {
      const std::string escape = json_escape(character.code, style_.is_ascii_only);
      append(out_, escape, character.is_from_data);
      if (escape.empty()) out_.push_back(character);
    }
    append(out_, "\"", value.is_from_data());
  }

  void write_list(const Value& list) {
    open(list, "[");
    for (const Value& item : list.items()) {
      start_item(list, &item == list.items().data());
      write(item);
    }
    close(list, "]");
  }

  void write_dict(const Value& dict) {
    CountedVector<Dict::Entry> entries = dict.members().entries();
    if (style_.sorts_keys) sort_by_first(entries);
    open(dict, "{");
    for (const Dict::Entry& entry : entries) {
      const auto& [key, member] = entry;
      start_item(dict, &entry == entries.data());
      write_string(key.is(Kind::kString)
                       ? key
                       : Value::string(decode(json_scalar(key), key.is_from_data())));
      punctuate(dict, style_.colon);
      write(member);
    }
    close(dict, "}");
  }

  void open(const Value& container, std::string_view bracket) {
    append(out_, bracket, container.is_from_data());
    ++level_;
  }

  void close(const Value& container, std::string_view bracket) {
    --level_;
    if (container.is_true()) start_line(container);
    append(out_, bracket, container.is_from_data());
  }

  void start_item(const Value& container, bool is_first) {
    if (!is_first) punctuate(container, style_.comma);
    start_line(container);
  }

  void start_line(const Value& container) {
    if (!style_.indent) return;
    append(out_, "\n", container.is_from_data());
    punctuate(container, repeated(*style_.indent, level_));
  }

  void punctuate(const Value& container, TextView text) {
    append(out_, text);
    if (container.is_from_data()) mark_as_data(std::span(out_).last(text.size()));
  }

  const JsonStyle& style_;
  Text& out_;
  int level_ = 0;
};

}  // namespace

Value tojson_filter(const Value& subject, const Arguments& arguments) {
  const auto [is_ascii_only, indent, separators, sorts_keys] =
      arguments.bind(0, "ensure_ascii", "indent", "separators", "sort_keys");
  JsonStyle style{.is_ascii_only = is_set(is_ascii_only), .sorts_keys = is_set(sorts_keys)};
  if (is_given(indent) && !subject.is(Kind::kString)) {
    style.indent = indent->is(Kind::kString) ? copy_of(indent->text())
                                             : repeated(decode(" "), indent->whole());
    style.comma = decode(",");
  }
  if (is_given(separators)) {
    const List both = unpacked(*separators, 2);
    style.comma = copy_of(both[0].text());
    style.colon = copy_of(both[1].text());
  }
  Text text;
  JsonWriter(style, text).write(subject);
  return Value::string(std::move(text));
}

}  // namespace dojo::chat::jinja
