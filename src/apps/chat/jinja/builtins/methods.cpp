#include "apps/chat/jinja/builtins/methods.h"

#include <algorithm>

#include "apps/chat/jinja/builtins/string_methods.h"
#include "apps/chat/jinja/values/compare.h"
#include "apps/chat/jinja/values/iterate.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::chat::jinja {
namespace {

Value get_method(const Value& dict, const Arguments& arguments) {
  const auto [key, otherwise] = arguments.bind(1, "", "");
  const Value* member = dict.members().find(*key);
  return member ? *member : otherwise.value_or(Value::none());
}

Value keys_method(const Value& dict, const Arguments& arguments) {
  arguments.expect_none();
  return Value::list(list_of(dict), Kind::kDictKeys);
}

Value values_method(const Value& dict, const Arguments& arguments) {
  arguments.expect_none();
  List values;
  for (const Dict::Entry& entry : dict.members().entries()) {
    values.push_back(entry.second);
  }
  return Value::list(std::move(values), Kind::kDictValues);
}

Value items_method(const Value& dict, const Arguments& arguments) {
  arguments.expect_none();
  return Value::list(pairs_of(dict.members()), Kind::kDictItems);
}

Value copy_method(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return subject;
}

Value count_items_method(const Value& list, const Arguments& arguments) {
  const Value wanted = arguments.only();
  return Value::integer(std::ranges::count_if(
      list.items(), [&](const Value& item) { return are_equal(item, wanted); }));
}

Value index_of_item_method(const Value& list, const Arguments& arguments) {
  const Value wanted = arguments.only();
  const auto found = std::ranges::find_if(
      list.items(), [&](const Value& item) { return are_equal(item, wanted); });
  if (found == list.items().end()) fail("'index' did not find the item");
  return Value::integer(found - list.items().begin());
}

constexpr NamedBuiltin kDictMethods[] = {{"copy", copy_method},
                                         {"get", get_method},
                                         {"items", items_method},
                                         {"keys", keys_method},
                                         {"values", values_method}};
constexpr NamedBuiltin kListMethods[] = {
    {"copy", copy_method}, {"count", count_items_method}, {"index", index_of_item_method}};
constexpr NamedBuiltin kTupleMethods[] = {{"count", count_items_method},
                                          {"index", index_of_item_method}};

/// The public attributes of one of Python's types. Names are between spaces.
struct TypeAttributes {
  std::span<const NamedBuiltin> methods;
  std::string_view unsupported;
  std::string_view mutating;
};

TypeAttributes attributes_of(Kind kind) {
  switch (kind) {
    case Kind::kString:
      return {string_methods(),
              " casefold center encode expandtabs format_map isascii isidentifier isnumeric"
              " isprintable istitle ljust maketrans rjust swapcase translate zfill "};
    case Kind::kDict: return {kDictMethods, " fromkeys ", " clear pop popitem setdefault update "};
    case Kind::kList:
      return {kListMethods, "", " append clear extend insert pop remove reverse sort "};
    case Kind::kTuple: return {kTupleMethods};
    case Kind::kRange: return {kTupleMethods, " start step stop "};
    case Kind::kBoolean:
    case Kind::kInteger:
      return {.unsupported =
                  " as_integer_ratio bit_count bit_length conjugate denominator from_bytes imag"
                  " numerator real to_bytes "};
    case Kind::kFloat:
      return {.unsupported = " as_integer_ratio conjugate fromhex hex imag is_integer real "};
    case Kind::kDictKeys:
    case Kind::kDictValues:
    case Kind::kDictItems: return {.unsupported = " isdisjoint mapping "};
    case Kind::kIterator:
      return {.unsupported = " close gi_running gi_suspended gi_yieldfrom send throw "};
    case Kind::kFunction:
      return {.unsupported =
                  " arguments caller catch_kwargs catch_varargs explicit_caller fromkeys name "};
    default: return {};
  }
}

bool is_among(const std::string& name, std::string_view names) {
  return name.find(' ') == std::string::npos && names.find(' ' + name + ' ') != names.npos;
}

}  // namespace

std::optional<Value> method_of(const Value& subject, const Value& name) {
  const std::string word = encode(name.text());
  const TypeAttributes attributes = attributes_of(subject.kind());
  if (is_among(word, attributes.mutating)) return Value::undefined(name);
  const NamedBuiltin* method = find_builtin(attributes.methods, word);
  if (is_among(word, attributes.unsupported)) {
    fail("{} of {} is not supported", in_quotes(word), subject.description());
  }
  if (subject.is_markup() && (method || is_among(word, " escape striptags unescape "))) {
    fail("{} of a string marked safe is not supported", in_quotes(word));
  }
  if (!method) return std::nullopt;
  return bound_method(subject, method->function);
}

Value bound_method(const Value& subject, Builtin method) {
  return Value::function(
      [subject, method](const Arguments& arguments) { return method(subject, arguments); },
      subject.depth());
}

}  // namespace dojo::chat::jinja
