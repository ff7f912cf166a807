#include "apps/chat/jinja/builtins/sequence_filters.h"

#include <algorithm>

#include "apps/chat/jinja/builtins/access.h"
#include "apps/chat/jinja/builtins/arithmetic.h"
#include "apps/chat/jinja/builtins/filters.h"
#include "apps/chat/jinja/builtins/tests.h"
#include "apps/chat/jinja/values/compare.h"
#include "apps/chat/jinja/values/iterate.h"
#include "apps/chat/jinja/values/numerals.h"
#include "apps/chat/jinja/values/print.h"
#include "apps/chat/jinja/values/unicode.h"
#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

/// Follows a path such as `function.name` or `content.0`, if there is one.
Value at_path(Value item, const Argument& path, const Argument& otherwise = std::nullopt) {
  const auto follow = [&](const Value& key) {
    item = item_of(item, key);
    if (item.is(Kind::kUndefined) && is_given(otherwise)) item = *otherwise;
  };
  if (!is_given(path)) return item;
  if (!path->is(Kind::kString)) {
    follow(*path);
    return item;
  }
  for (const TextView part : split(path->text(), decode("."), -1, Side::kLeft)) {
    const std::string word = encode(part);
    const bool is_index = !word.empty() && word.find_first_not_of("0123456789") == word.npos;
    follow(is_index ? Value::integer(read_integer(word, 10).value()) : Value::string(part));
  }
  return item;
}

Value sort_key(const Value& value, const Argument& is_case_sensitive) {
  if (is_set(is_case_sensitive) || !value.is(Kind::kString)) return value;
  return Value::string(lower_cased(value.text()));
}

Value iterator_over(List items) {
  const Value list = Value::list(std::move(items));
  return Value::iterator(stream_of(list), list.depth());
}

/// Gives what stands for an item, or nothing to leave it out.
using ItemStep = std::optional<Value> (*)(const Value& item, const Arguments& arguments);

/// An iterator, as in Jinja: it is true even if empty, can be read once, and fails only when read.
template <ItemStep step>
Value lazy_filter(const Value& subject, const Arguments& arguments) {
  const auto next = [subject, arguments, source = Stream()]() mutable -> std::optional<Value> {
    if (!subject.is_true()) return std::nullopt;
    if (!source) source = stream_of(subject);
    while (const std::optional<Value> item = source()) {
      if (std::optional<Value> result = step(*item, arguments)) return result;
    }
    return std::nullopt;
  };
  return Value::iterator(next, std::max(subject.depth(), arguments.depth()));
}

std::optional<Value> map_step(const Value& item, const Arguments& arguments) {
  if (arguments.positional.empty()) {
    const auto [path, otherwise] = arguments.bind(1, "attribute", "default");
    return at_path(item, path, otherwise);
  }
  const NamedBuiltin& filter = filter_named(encode(arguments.positional[0].text()));
  return filter.function(item, arguments.passed_on(filter.name, 1));
}

template <bool is_wanted, bool has_path>
std::optional<Value> select_step(const Value& item, const Arguments& arguments) {
  const List& given = arguments.positional;
  if (has_path && given.empty()) fail("'{}' lacks the name of an attribute", arguments.callee);
  Value outcome = has_path ? at_path(item, given[0]) : item;
  const std::size_t position = has_path ? 1 : 0;
  if (position < given.size()) {
    const NamedBuiltin& test = test_named(encode(given[position].text()));
    outcome = test.function(outcome, arguments.passed_on(test.name, position + 1));
  }
  return outcome.is_true() == is_wanted ? std::optional(item) : std::nullopt;
}

Value items_filter(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  if (subject.is(Kind::kUndefined)) return iterator_over({});
  if (subject.is(Kind::kDict)) return iterator_over(pairs_of(subject.members()));
  const auto fail_when_read = [subject]() -> std::optional<Value> {
    subject.fail_as_not("a dict");
  };
  return Value::iterator(fail_when_read, subject.depth());
}

Value length_filter(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return Value::integer(length_of(subject));
}

Value list_filter(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return subject.is(Kind::kList) ? subject : Value::list(list_of(subject));
}

Value first_filter(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return stream_of(subject)().value_or(Value());
}

Value last_filter(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  if (subject.is(Kind::kIterator)) fail("an iterator has no last item until it is made a list");
  return item_of(subject.is_sequence() ? subject : Value::list(list_of(subject)),
                 Value::integer(-1));
}

Value reverse_filter(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  if (subject.is(Kind::kString)) {
    return slice_of(subject, Value::none(), Value::none(), Value::integer(-1));
  }
  List items = list_of(subject);
  std::reverse(items.begin(), items.end());
  return subject.is(Kind::kIterator) ? Value::list(std::move(items))
                                     : iterator_over(std::move(items));
}

Value join_filter(const Value& subject, const Arguments& arguments) {
  const auto [between, path] = arguments.bind(0, "d", "attribute");
  const Value separator = string_of(between.value_or(Value()));
  const List items = list_of(subject);
  Text text;
  for (const Value& item : items) {
    if (&item != items.data()) append(text, separator.text());
    append(text, string_of(at_path(item, path)).text());
  }
  return Value::string(std::move(text));
}

Value sum_filter(const Value& subject, const Arguments& arguments) {
  const auto [path, start] = arguments.bind(0, "attribute", "start");
  Value total = start.value_or(Value::integer(0));
  if (total.is(Kind::kString)) fail("'sum' cannot add strings");
  for (const Value& item : list_of(subject)) {
    total = apply_operator("+", total, at_path(item, path));
  }
  return total;
}

template <bool is_maximum>
Value extreme_filter(const Value& subject, const Arguments& arguments) {
  const auto [is_case_sensitive, path] = arguments.bind(0, "case_sensitive", "attribute");
  Value best;
  std::optional<Value> best_key;
  for (const Value& item : list_of(subject)) {
    const Value key = sort_key(at_path(item, path), is_case_sensitive);
    if (best_key && !compare(is_maximum ? ">" : "<", key, *best_key)) continue;
    best = item;
    best_key = key;
  }
  return best;
}

Value unique_filter(const Value& subject, const Arguments& arguments) {
  const auto [is_case_sensitive, path] = arguments.bind(0, "case_sensitive", "attribute");
  Dict seen;
  List firsts;
  for (const Value& item : list_of(subject)) {
    seen.set(sort_key(at_path(item, path), is_case_sensitive), Value());
    if (seen.entries().size() > firsts.size()) firsts.push_back(item);
  }
  return iterator_over(std::move(firsts));
}

Value in_order_of_keys(CountedVector<Dict::Entry> keyed, const Argument& is_descending) {
  sort_by_first(keyed, whole_or(is_descending, 0) != 0);
  List items;
  for (const Dict::Entry& entry : keyed) {
    items.push_back(entry.second);
  }
  return Value::list(std::move(items));
}

/// Those of `a,b`.
List paths_in(const Argument& paths) {
  if (!paths || !paths->is(Kind::kString)) return {paths.value_or(Value::none())};
  List parts;
  for (const TextView part : split(paths->text(), decode(","), -1, Side::kLeft)) {
    parts.push_back(Value::string(part));
  }
  return parts;
}

Value sort_filter(const Value& subject, const Arguments& arguments) {
  const auto [is_descending, is_case_sensitive, attribute] =
      arguments.bind(0, "reverse", "case_sensitive", "attribute");
  const List paths = paths_in(attribute);
  CountedVector<Dict::Entry> keyed;
  for (const Value& item : list_of(subject)) {
    List keys;
    for (const Value& path : paths) {
      keys.push_back(sort_key(at_path(item, path), is_case_sensitive));
    }
    keyed.emplace_back(Value::list(std::move(keys)), item);
  }
  return in_order_of_keys(std::move(keyed), is_descending);
}

Value dictsort_filter(const Value& subject, const Arguments& arguments) {
  const auto [is_case_sensitive, by, is_descending] =
      arguments.bind(0, "case_sensitive", "by", "reverse");
  const std::string part = by ? encode(by->text()) : "key";
  if (part != "key" && part != "value") fail("'dictsort' sorts by 'key' or by 'value'");
  CountedVector<Dict::Entry> keyed;
  for (const Value& pair : pairs_of(subject.members())) {
    keyed.emplace_back(sort_key(pair.items()[part == "key" ? 0 : 1], is_case_sensitive), pair);
  }
  return in_order_of_keys(std::move(keyed), is_descending);
}

constexpr NamedBuiltin kSequenceFilters[] = {
    {"count", length_filter},
    {"dictsort", dictsort_filter},
    {"first", first_filter},
    {"items", items_filter},
    {"join", join_filter},
    {"last", last_filter},
    {"length", length_filter},
    {"list", list_filter},
    {"map", lazy_filter<map_step>},
    {"max", extreme_filter<true>},
    {"min", extreme_filter<false>},
    {"reject", lazy_filter<select_step<false, false>>},
    {"rejectattr", lazy_filter<select_step<false, true>>},
    {"reverse", reverse_filter},
    {"select", lazy_filter<select_step<true, false>>},
    {"selectattr", lazy_filter<select_step<true, true>>},
    {"sort", sort_filter},
    {"sum", sum_filter},
    {"unique", unique_filter},
};

}  // namespace

std::span<const NamedBuiltin> sequence_filters() { return kSequenceFilters; }

}  // namespace dojo::chat::jinja
