#include "apps/chat/jinja/builtins/format.h"

#include <algorithm>
#include <cmath>

#include "apps/chat/jinja/builtins/arithmetic.h"
#include "apps/chat/jinja/values/print.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::chat::jinja {
namespace {

/// How one value is written.
struct FieldFormat {
  /// `s`, `d`, `x` or `f`.
  char32_t type = 's';
  /// `<`, `>`, or `0` for zeros after the sign.
  char32_t alignment = '>';
  std::int64_t width = 0;
  std::optional<std::int64_t> precision;
};

Text unpadded_field(const Value& value, const FieldFormat& format) {
  if (format.type == 's') {
    Text text = copy_of(string_of(value).text());
    if (format.precision && *format.precision < std::ssize(text)) text.resize(*format.precision);
    return text;
  }
  if (format.type == 'f') {
    if (!std::isfinite(value.number())) fail("formatting infinity or NaN is not supported");
    return decode(fmt::format("{:.{}f}", value.number(), format.precision.value_or(6)),
                  value.is_from_data());
  }
  if (format.precision) fail("a precision for an integer is not supported");
  return decode(
      format.type == 'x' ? fmt::format("{:x}", value.whole()) : std::to_string(value.whole()),
      value.is_from_data());
}

void append_field(Text& out, const Value& value, const FieldFormat& format) {
  Text text = unpadded_field(value, format);
  const std::int64_t missing = std::max<std::int64_t>(format.width - std::ssize(text), 0);
  const bool has_zeros = format.alignment == '0' && format.type != 's';
  auto place = format.alignment == '<' ? text.end() : text.begin();
  if (has_zeros && text.front().code == '-') ++place;
  text.insert(place, missing, Char{has_zeros ? U'0' : U' ', value.is_from_data()});
  append(out, text);
}

class PatternReader {
 public:
  explicit PatternReader(const Value& pattern)
      : rest_(pattern.text()), has_data_(pattern.is_from_data()) {
    if (pattern.is_markup()) fail("formatting a string marked safe is not supported");
    Budget::spend(rest_.size());
  }

  bool is_done() const { return rest_.empty(); }
  bool is_at(std::u32string_view codes) const {
    return !is_done() && codes.find(rest_[0].code) != codes.npos;
  }

  Char take() {
    if (is_done()) fail("the format is cut short");
    const Char character = rest_[0];
    rest_ = rest_.subspan(1);
    return character;
  }

  bool skip(char32_t code) {
    if (!is_at({&code, 1})) return false;
    take();
    return true;
  }

  Text take_until(std::u32string_view ends) {
    Text text;
    while (!is_at(ends)) {
      text.push_back(take());
    }
    return text;
  }

  std::optional<std::int64_t> take_number() {
    constexpr std::int64_t kLargest = 1000;
    std::optional<std::int64_t> number;
    while (is_at(U"0123456789")) {
      number = number.value_or(0) * 10 + (take().code - '0');
      if (*number > kLargest) fail("a number in a format is above the limit of {}", kLargest);
    }
    return number;
  }

  [[noreturn]] void refuse_next() {
    const Char character = take();
    fail("{} in a format is not supported", in_quotes(encode({&character, 1})));
  }

  Value finish(Text text) const {
    if (has_data_) mark_as_data(text);
    return Value::string(std::move(text));
  }

 private:
  TextView rest_;
  bool has_data_;
};

/// From after the `%` and any key.
void append_percent_field(Text& out, PatternReader& reader, const Value& value) {
  FieldFormat format;
  while (reader.is_at(U"-0")) {
    const bool is_left = reader.take().code == '-' || format.alignment == '<';
    format.alignment = is_left ? '<' : '0';
  }
  format.width = reader.take_number().value_or(0);
  if (reader.skip('.')) format.precision = reader.take_number().value_or(0);
  if (reader.skip('r')) return append_field(out, Value::string(representation_of(value)), format);
  if (!reader.is_at(U"sdixf")) reader.refuse_next();
  format.type = reader.take().code;
  if (format.type == 'i') format.type = 'd';
  if (format.type != 'd' || !value.is(Kind::kFloat)) return append_field(out, value, format);
  append_field(out, Value::integer(truncated(value.number())).marked(value.is_from_data()), format);
}

/// From after the `:`.
FieldFormat read_brace_format(PatternReader& reader, const Value& value) {
  FieldFormat format;
  if (reader.is_at(U"}")) return format;
  format.alignment = value.is_number() ? '>' : '<';
  if (reader.is_at(value.is_number() ? U"<>0" : U"<>")) format.alignment = reader.take().code;
  if (reader.is_at(U"0")) reader.refuse_next();
  format.width = reader.take_number().value_or(0);
  if (reader.skip('.')) {
    format.precision = reader.take_number();
    if (!format.precision) fail("the format lacks a precision after its '.'");
  }
  if (reader.is_at(U"sdxf")) {
    format.type = reader.take().code;
  } else if (value.is_whole()) {
    format.type = 'd';
  }
  if (format.type == 's' && !value.is(Kind::kString)) {
    fail("this format for {} is not supported", value.description());
  }
  return format;
}

/// Finds the argument that each field names.
class FieldArguments {
 public:
  explicit FieldArguments(const Arguments& arguments) : arguments_(arguments) {}

  const Value& read(PatternReader& reader) {
    if (reader.is_at(U"!:}")) return at(next_++);
    if (const std::optional<std::int64_t> number = reader.take_number()) {
      is_numbered_ = true;
      return at(static_cast<std::size_t>(*number));
    }
    const std::string name = encode(reader.take_until(U"!:}.[{"));
    Budget::spend(arguments_.keywords.size());
    const auto found = std::ranges::find(arguments_.keywords, name, &Arguments::Keyword::name);
    if (found == arguments_.keywords.end()) fail("'format' is given no {}", in_quotes(name));
    return found->value;
  }

 private:
  const Value& at(std::size_t position) const {
    if (is_numbered_ && next_ > 0) fail("the format numbers only some of its fields");
    if (position >= arguments_.positional.size()) fail("the format has too few values");
    return arguments_.positional[position];
  }

  const Arguments& arguments_;
  std::size_t next_ = 0;
  bool is_numbered_ = false;
};

/// From after the `{`.
void append_brace_field(Text& out, PatternReader& reader, FieldArguments& arguments) {
  Value value = arguments.read(reader);
  if (reader.skip('!')) {
    if (!reader.is_at(U"rs")) reader.refuse_next();
    value = reader.take().code == 'r' ? Value::string(representation_of(value)) : string_of(value);
  }
  const FieldFormat format = reader.skip(':') ? read_brace_format(reader, value) : FieldFormat();
  if (!reader.skip('}')) reader.refuse_next();
  append_field(out, value, format);
}

}  // namespace

Value format_with_percents(const Value& pattern, const Value& values) {
  PatternReader reader(pattern);
  const List positional = values.is(Kind::kTuple) ? values.items() : List{values};
  std::size_t used = 0;
  Text out;
  while (!reader.is_done()) {
    const Char character = reader.take();
    if (character.code != '%' || reader.skip('%')) {
      out.push_back(character);
    } else if (reader.skip('(')) {
      const Value key = Value::string(reader.take_until(U"()"));
      if (!reader.skip(')')) reader.refuse_next();
      const Value* member = values.members().find(key);
      if (!member) fail("the format is given no {}", in_quotes(encode(key.text())));
      append_percent_field(out, reader, *member);
      used = positional.size();
    } else {
      if (used == positional.size()) fail("the format has too few values");
      append_percent_field(out, reader, positional[used++]);
    }
  }
  // Python takes whatever has subscripts for a mapping, which need not be used.
  const bool is_mapping = values.is(Kind::kDict) || values.is(Kind::kList) ||
                          values.is(Kind::kRange) || values.is(Kind::kUndefined);
  if (used < positional.size() && !is_mapping) fail("the format has too many values");
  return reader.finish(std::move(out));
}

Value format_with_braces(const Value& pattern, const Arguments& arguments) {
  PatternReader reader(pattern);
  FieldArguments fields(arguments);
  Text out;
  while (!reader.is_done()) {
    const Char character = reader.take();
    if (character.code == '}' && !reader.skip('}')) fail("the format has a single '}}'");
    if (character.code == '{' && !reader.skip('{')) {
      append_brace_field(out, reader, fields);
    } else {
      out.push_back(character);
    }
  }
  return reader.finish(std::move(out));
}

}  // namespace dojo::chat::jinja
