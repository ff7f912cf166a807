#include "apps/chat/jinja/builtins/string_methods.h"

#include <algorithm>

#include "apps/chat/jinja/builtins/format.h"
#include "apps/chat/jinja/values/iterate.h"
#include "apps/chat/jinja/values/unicode.h"
#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

template <Text (*change)(TextView)>
Value case_method(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return Value::string(change(subject.text()));
}

template <bool (*test)(TextView)>
Value text_test_method(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return Value::boolean(test(subject.text()));
}

template <bool (*test)(char32_t)>
bool consists_of(TextView text) {
  Budget::spend(text.size());
  return !text.empty() && std::ranges::all_of(text, [](Char each) { return test(each.code); });
}

template <Side side>
Value strip_method(const Value& subject, const Arguments& arguments) {
  const auto [characters] = arguments.bind(0, "");
  return Value::string(stripped(subject.text(), side, text_if_given(characters)));
}

Value strings_of(const Pieces& pieces, Kind kind = Kind::kList) {
  List strings;
  for (const TextView piece : pieces) {
    strings.push_back(Value::string(piece));
  }
  return Value::list(std::move(strings), kind);
}

template <Side side>
Value split_method(const Value& subject, const Arguments& arguments) {
  const auto [separator, most] = arguments.bind(0, "sep", "maxsplit");
  return strings_of(split(subject.text(), text_if_given(separator), whole_or(most, -1), side));
}

Value splitlines_method(const Value& subject, const Arguments& arguments) {
  const auto [keeps_ends] = arguments.bind(0, "keepends");
  return strings_of(split_lines(subject.text(), whole_or(keeps_ends, 0) != 0));
}

template <Side side>
Value partition_method(const Value& subject, const Arguments& arguments) {
  const Value separator = arguments.only();
  const TextView text = subject.text();
  Pieces pieces = split(text, separator.text(), 1, side);
  if (pieces.size() == 1) {
    pieces.insert(side == Side::kLeft ? pieces.end() : pieces.begin(), 2, TextView());
  } else {
    // It is cut from the text, to keep the marks that it has there.
    pieces.insert(pieces.begin() + 1, text.subspan(pieces[0].size(), separator.text().size()));
  }
  return strings_of(pieces, Kind::kTuple);
}

Value replace_method(const Value& subject, const Arguments& arguments) {
  const auto [old_part, new_part, most] = arguments.bind(2, "", "", "");
  return Value::string(
      replaced(subject.text(), old_part->text(), new_part->text(), whole_or(most, -1)));
}

Value join_method(const Value& separator, const Arguments& arguments) {
  const List parts = list_of(arguments.only());
  Text text;
  for (const Value& part : parts) {
    if (&part != parts.data()) append(text, separator.text());
    append(text, part.text());
  }
  return Value::string(std::move(text));
}

/// The arguments of a method that looks for something between two optional positions.
struct Search {
  Value wanted;
  std::int64_t start = 0;
  /// Nothing if the start is past the end, where not even an empty string is found.
  std::optional<TextView> window;
};

Search search_of(const Value& subject, const Arguments& arguments) {
  const auto [wanted, first, last] = arguments.bind(1, "", "", "");
  const std::int64_t length = length_of(subject);
  const auto position = [length](const Argument& bound, std::int64_t otherwise) {
    const std::int64_t index = is_given(bound) ? bound->whole() : otherwise;
    return index < 0 ? std::max<std::int64_t>(index + length, 0) : index;
  };
  const std::int64_t start = position(first, 0);
  const std::int64_t stop = std::min(position(last, length), length);
  if (start > stop) return {*wanted, start};
  return {*wanted, start, subject.text().subspan(start, stop - start)};
}

bool has_end(TextView text, TextView end, Side side) {
  if (end.size() > text.size()) return false;
  return starts_with(side == Side::kLeft ? text : text.last(end.size()), end);
}

template <Side side>
Value has_end_method(const Value& subject, const Arguments& arguments) {
  const Search search = search_of(subject, arguments);
  const List ends = search.wanted.is(Kind::kTuple) ? search.wanted.items() : List{search.wanted};
  return Value::boolean(std::ranges::any_of(ends, [&](const Value& end) {
    const TextView text = end.text();
    return search.window && has_end(*search.window, text, side);
  }));
}

template <Side side>
Value remove_end_method(const Value& subject, const Arguments& arguments) {
  const Value end = arguments.only();
  const TextView text = subject.text();
  if (!has_end(text, end.text(), side)) return subject;
  const std::size_t rest = text.size() - end.text().size();
  return Value::string(side == Side::kLeft ? text.last(rest) : text.first(rest));
}

template <Side side>
Value find_method(const Value& subject, const Arguments& arguments) {
  const auto [wanted, start, window] = search_of(subject, arguments);
  const TextView part = wanted.text();
  if (!window) return Value::integer(-1);
  const auto found = side == Side::kLeft ? find_first(*window, part) : find_last(*window, part);
  return Value::integer(found ? start + static_cast<std::int64_t>(*found) : -1);
}

template <Side side>
Value index_method(const Value& subject, const Arguments& arguments) {
  Value position = find_method<side>(subject, arguments);
  if (position.whole() < 0) fail("'{}' did not find the substring", arguments.callee);
  return position;
}

Value count_method(const Value& subject, const Arguments& arguments) {
  const auto [wanted, start, window] = search_of(subject, arguments);
  const TextView part = wanted.text();
  if (!window) return Value::integer(0);
  if (part.empty()) return Value::integer(std::ssize(*window) + 1);
  return Value::integer(std::ssize(split(*window, part, -1, Side::kLeft)) - 1);
}

constexpr NamedBuiltin kStringMethods[] = {
    {"capitalize", case_method<capitalised>},
    {"count", count_method},
    {"endswith", has_end_method<Side::kRight>},
    {"find", find_method<Side::kLeft>},
    {"format", format_with_braces},
    {"index", index_method<Side::kLeft>},
    {"isalnum", text_test_method<consists_of<is_alphanumeric>>},
    {"isalpha", text_test_method<consists_of<is_alphabetic>>},
    {"isdecimal", text_test_method<consists_of<is_decimal>>},
    {"isdigit", text_test_method<consists_of<is_digit>>},
    {"islower", text_test_method<is_lower_case>},
    {"isspace", text_test_method<consists_of<is_space>>},
    {"isupper", text_test_method<is_upper_case>},
    {"join", join_method},
    {"lower", case_method<lower_cased>},
    {"lstrip", strip_method<Side::kLeft>},
    {"partition", partition_method<Side::kLeft>},
    {"removeprefix", remove_end_method<Side::kLeft>},
    {"removesuffix", remove_end_method<Side::kRight>},
    {"replace", replace_method},
    {"rfind", find_method<Side::kRight>},
    {"rindex", index_method<Side::kRight>},
    {"rpartition", partition_method<Side::kRight>},
    {"rsplit", split_method<Side::kRight>},
    {"rstrip", strip_method<Side::kRight>},
    {"split", split_method<Side::kLeft>},
    {"splitlines", splitlines_method},
    {"startswith", has_end_method<Side::kLeft>},
    {"strip", strip_method<Side::kBoth>},
    {"title", case_method<title_cased>},
    {"upper", case_method<upper_cased>},
};

}  // namespace

std::span<const NamedBuiltin> string_methods() { return kStringMethods; }

}  // namespace dojo::chat::jinja
