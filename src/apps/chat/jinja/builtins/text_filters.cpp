#include "apps/chat/jinja/builtins/text_filters.h"

#include "apps/chat/jinja/builtins/format.h"
#include "apps/chat/jinja/builtins/tojson.h"
#include "apps/chat/jinja/values/print.h"
#include "apps/chat/jinja/values/unicode.h"
#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

template <Text (*change)(TextView)>
Value case_filter(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return Value::string(change(string_of(subject).text())).as_markup(subject.is_markup());
}

/// Its words are not those of the method `title`.
Value title_filter(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  const auto is_separator = [](Char character) {
    return is_space(character.code) ||
           std::u32string_view(U"-({[<").find(character.code) != std::u32string_view::npos;
  };
  const Value string = string_of(subject);
  Text result;
  for (TextView rest = string.text(); !rest.empty();) {
    std::size_t length = 1;
    while (length < rest.size() && is_separator(rest[length]) == is_separator(rest[0])) {
      ++length;
    }
    append(result, upper_cased(rest.first(1)));
    append(result, lower_cased(rest.subspan(1, length - 1)));
    rest = rest.subspan(length);
  }
  return Value::string(std::move(result));
}

Value trim_filter(const Value& subject, const Arguments& arguments) {
  const auto [characters] = arguments.bind(0, "chars");
  const Value string = string_of(subject);
  return Value::string(stripped(string.text(), Side::kBoth, text_if_given(characters)))
      .as_markup(subject.is_markup());
}

Value replace_filter(const Value& subject, const Arguments& arguments) {
  const auto [old_part, new_part, most] = arguments.bind(2, "old", "new", "count");
  return Value::string(replaced(string_of(subject).text(), string_of(*old_part).text(),
                                string_of(*new_part).text(), is_given(most) ? most->whole() : -1));
}

Value indent_filter(const Value& subject, const Arguments& arguments) {
  const auto [width, indents_first, indents_blank] = arguments.bind(0, "width", "first", "blank");
  if (subject.is_markup() || (width && width->is_markup())) {
    fail("'indent' with a string marked safe is not supported");
  }
  Text indent = width && width->is(Kind::kString) ? copy_of(width->text())
                                                  : repeated(decode(" "), whole_or(width, 4));
  if (subject.is_from_data()) mark_as_data(indent);
  Text text = copy_of(subject.text());
  append(text, "\n", false);

  const Pieces lines = split_lines(text, false);
  Text result;
  for (const TextView& line : lines) {
    const bool is_first = &line == lines.data();
    if (!is_first) append(result, "\n", subject.is_from_data());
    if (is_first ? is_set(indents_first) : !line.empty() || is_set(indents_blank)) {
      append(result, indent);
    }
    append(result, line);
  }
  return Value::string(std::move(result));
}

Value format_filter(const Value& subject, const Arguments& arguments) {
  if (arguments.keywords.empty()) {
    return format_with_percents(string_of(subject), Value::tuple(arguments.positional));
  }
  if (!arguments.positional.empty()) fail("'format' takes positions or keywords, but not both");
  Dict named;
  for (const auto& [name, value] : arguments.keywords) {
    named.set(Value::string(name), value);
  }
  return format_with_percents(string_of(subject), Value::dict(std::move(named)));
}

Value marked_safe(const Value& value) { return string_of(value).as_markup(); }

template <Value (*convert)(const Value&)>
Value conversion_filter(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return convert(subject);
}

constexpr NamedBuiltin kTextFilters[] = {
    {"capitalize", case_filter<capitalised>},
    {"e", conversion_filter<html_escaped>},
    {"escape", conversion_filter<html_escaped>},
    {"format", format_filter},
    {"indent", indent_filter},
    {"lower", case_filter<lower_cased>},
    {"replace", replace_filter},
    {"safe", conversion_filter<marked_safe>},
    {"string", conversion_filter<string_of>},
    {"title", title_filter},
    {"tojson", tojson_filter},
    {"trim", trim_filter},
    {"upper", case_filter<upper_cased>},
};

}  // namespace

std::span<const NamedBuiltin> text_filters() { return kTextFilters; }

}  // namespace dojo::chat::jinja
