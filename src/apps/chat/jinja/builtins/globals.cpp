#include "apps/chat/jinja/builtins/globals.h"

#include <chrono>
#include <clocale>
#include <ctime>

#include "apps/chat/jinja/values/iterate.h"
#include "apps/chat/jinja/values/print.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::chat::jinja {
namespace {

Value range_function(const Arguments& arguments) {
  constexpr std::size_t kLongest = 100'000;  // As in Jinja's sandbox.
  const auto [first, second, third] = arguments.bind(1, "", "", "");
  const std::int64_t stop = (second ? second : first)->whole();
  const std::int64_t step = whole_or(third, 1);
  if (step == 0) fail("a range's step is zero");
  const bool is_from_data = second && (first->is_from_data() || (third && third->is_from_data()));
  List items;
  for (std::int64_t next = second ? first->whole() : 0; step > 0 ? next < stop : next > stop;) {
    if (items.size() == kLongest) fail("a range is longer than the limit of {}", kLongest);
    items.push_back(Value::integer(next).marked(is_from_data));
    if (__builtin_add_overflow(next, step, &next)) break;
  }
  return Value::list(std::move(items), Kind::kRange);
}

Value dict_function(const Arguments& arguments) {
  if (arguments.positional.size() > 1) fail("'{}' takes one dict, and keywords", arguments.callee);
  Dict members;
  for (const Value& source : arguments.positional) {
    if (source.is(Kind::kUndefined)) source.fail_as_not("a dict");
    for (const Value& pair :
         source.is(Kind::kDict) ? pairs_of(source.members()) : list_of(source)) {
      const List parts = unpacked(pair, 2);
      members.set(parts[0], parts[1]);
    }
  }
  for (const auto& [name, value] : arguments.keywords) {
    members.set(Value::string(name), value);
  }
  return Value::dict(std::move(members));
}

Value raise_exception_function(const Arguments& arguments) {
  const Value message = string_of(*arguments.bind(1, "message")[0]);
  fail("the template refuses the conversation: {}", printable(encode(message.text())));
}

/// One directive, such as `%B` or `%-d`, in English whatever the process's locale is.
std::string time_field(const std::string& directive, std::chrono::system_clock::time_point now) {
  // Python writes these itself, for a time with no zone.
  if (directive == "%z" || directive == "%Z") return "";
  if (directive == "%f") {
    return fmt::format("{:06}", now.time_since_epoch() / std::chrono::microseconds(1) % 1'000'000);
  }
  constexpr std::string_view kConversions = "%aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyY";
  if (kConversions.find(directive.back()) == std::string_view::npos) {
    fail("{} in the format of a time is not supported", in_quotes(directive));
  }
  static const locale_t english = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
  std::tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 64> text{};
  return {text.data(), strftime_l(text.data(), text.size(), directive.c_str(), &local, english)};
}

Value strftime_now_function(const Arguments& arguments) {
  constexpr std::size_t kStepsPerField = 32;
  const Value format = *arguments.bind(1, "format")[0];
  const auto now = std::chrono::system_clock::now();
  Text result;
  for (TextView rest = format.text(); !rest.empty();) {
    std::size_t length = 1;
    if (rest[0].code == '%' && rest.size() > 1) {
      Budget::spend(kStepsPerField);
      const bool has_flag = std::u32string_view(U"-_0^").find(rest[1].code) != std::string::npos;
      length = has_flag && rest.size() > 2 ? 3 : 2;
      append(result, time_field(encode(rest.first(length)), now), format.is_from_data());
    } else {
      result.push_back(rest[0]);
    }
    rest = rest.subspan(length);
  }
  return Value::string(std::move(result));
}

}  // namespace

Value Globals::find(const Value& name) {
  const std::string word = encode(name.text());
  if (word == "range") return Value::function(range_function);
  if (word == "dict") return Value::function(dict_function);
  if (word == "raise_exception") return Value::function(raise_exception_function);
  if (word == "strftime_now") return Value::function(strftime_now_function);
  if (word == "namespace") {
    return Value::function([this](const Arguments& given) { return make_namespace(given); });
  }
  if (word == "cycler" || word == "joiner" || word == "lipsum" || word == "self") {
    fail("'{}' is not supported", word);
  }
  return Value::undefined(name);
}

Value Globals::make_namespace(const Arguments& arguments) {
  const Value initial = dict_function(arguments);
  Dict& members = *namespaces_.emplace_back(make_counted<Dict>());
  for (const auto& [name, value] : initial.members().entries()) {
    set_in_namespace(members, name, value);
  }
  return Value::name_space(members);
}

void set_in_namespace(Dict& members, const Value& name, Value value) {
  if (name.is(Kind::kString) && name.is_true() && name.text()[0].code == '_') {
    fail("a namespace cannot hold {}, which starts with '_'", in_quotes(encode(name.text())));
  }
  members.set(name, std::move(value));
}

}  // namespace dojo::chat::jinja
