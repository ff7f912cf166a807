#include "apps/chat/jinja/values/print.h"

#include <algorithm>
#include <cmath>

#include "apps/chat/jinja/values/unicode.h"
#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

/// Empty if the character stands for itself.
std::string escape_within(char quote, char32_t code) {
  if (code == '\\' || code == static_cast<char32_t>(quote)) return {'\\', static_cast<char>(code)};
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  return is_printable(code) ? "" : python_escape(code);
}

void represent_string(Text& out, const Value& value) {
  const TextView text = value.text();
  Budget::spend(text.size());
  const auto has = [text](char32_t code) { return std::ranges::count(text, Char{code}) > 0; };
  const std::string_view quote = has('\'') && !has('"') ? "\"" : "'";
  if (value.is_markup()) append(out, "Markup(", value.is_from_data());
  append(out, quote, value.is_from_data());
  for (const Char character : text) {
    const std::string escape = escape_within(quote[0], character.code);
    append(out, escape, character.is_from_data);
    if (escape.empty()) out.push_back(character);
  }
  append(out, quote, value.is_from_data());
  if (value.is_markup()) append(out, ")", value.is_from_data());
}

void represent(Text& out, const Value& value);

void represent_items(Text& out, const Value& value, std::string_view open, std::string_view close) {
  append(out, open, value.is_from_data());
  for (const Value& item : value.items()) {
    if (&item != value.items().data()) append(out, ", ", value.is_from_data());
    represent(out, item);
  }
  append(out, close, value.is_from_data());
}

void represent_dict(Text& out, const Value& value) {
  append(out, "{", value.is_from_data());
  std::string_view separator;
  for (const auto& [key, member] : value.members().entries()) {
    append(out, separator, value.is_from_data());
    represent(out, key);
    append(out, ": ", value.is_from_data());
    represent(out, member);
    separator = ", ";
  }
  append(out, "}", value.is_from_data());
}

void represent(Text& out, const Value& value) {
  Budget::spend();
  const auto write = [&](std::string_view text) { append(out, text, value.is_from_data()); };
  switch (value.kind()) {
    case Kind::kUndefined: return write("Undefined");
    case Kind::kNone: return write("None");
    case Kind::kBoolean: return write(value.is_true() ? "True" : "False");
    case Kind::kInteger: return write(std::to_string(value.whole()));
    case Kind::kFloat: return write(float_text(value.number()));
    case Kind::kString: return represent_string(out, value);
    case Kind::kList: return represent_items(out, value, "[", "]");
    case Kind::kTuple:
      return represent_items(out, value, "(", value.items().size() == 1 ? ",)" : ")");
    case Kind::kDictKeys: return represent_items(out, value, "dict_keys([", "])");
    case Kind::kDictValues: return represent_items(out, value, "dict_values([", "])");
    case Kind::kDictItems: return represent_items(out, value, "dict_items([", "])");
    case Kind::kDict: return represent_dict(out, value);
    case Kind::kRange:
    case Kind::kNamespace:
    case Kind::kIterator:
    case Kind::kLoop:
    case Kind::kFunction: fail("printing {} is not supported", value.description());
  }
}

}  // namespace

Value string_of(const Value& value) {
  if (value.is(Kind::kString)) return value;
  return Value::string(value.is(Kind::kUndefined) ? Text() : representation_of(value));
}

Text representation_of(const Value& value) {
  Text text;
  represent(text, value);
  return text;
}

Value html_escaped(const Value& value) {
  if (value.is_markup()) return value;
  const Value plain = string_of(value);
  Text text;
  for (const Char character : plain.text()) {
    switch (character.code) {
      case '&': append(text, "&amp;", character.is_from_data); break;
      case '<': append(text, "&lt;", character.is_from_data); break;
      case '>': append(text, "&gt;", character.is_from_data); break;
      case '\'': append(text, "&#39;", character.is_from_data); break;
      case '"': append(text, "&#34;", character.is_from_data); break;
      default: text.push_back(character);
    }
  }
  return Value::string(std::move(text)).as_markup();
}

std::string float_text(double number) {
  if (std::isnan(number)) return "nan";
  const std::string text = fmt::format("{}", number);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

std::string python_escape(char32_t code) {
  const std::uint32_t number = code;
  if (number <= 0xFF) return fmt::format("\\x{:02x}", number);
  if (number <= 0xFFFF) return fmt::format("\\u{:04x}", number);
  return fmt::format("\\U{:08x}", number);
}

}  // namespace dojo::chat::jinja
