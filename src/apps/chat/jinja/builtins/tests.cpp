#include "apps/chat/jinja/builtins/tests.h"

#include "apps/chat/jinja/builtins/arithmetic.h"
#include "apps/chat/jinja/values/compare.h"
#include "apps/chat/jinja/values/iterate.h"
#include "apps/chat/jinja/values/print.h"
#include "apps/chat/jinja/values/unicode.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::chat::jinja {
namespace {

template <bool (*holds)(const Value&)>
Value plain_test(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return Value::boolean(holds(subject));
}

template <Kind... kinds>
bool is_of_kind(const Value& value) {
  return (value.is(kinds) || ...);
}

bool is_defined(const Value& value) { return !value.is(Kind::kUndefined); }
bool is_escaped(const Value& value) { return value.is_markup(); }
bool prints_in_lower_case(const Value& value) { return is_lower_case(string_of(value).text()); }
bool prints_in_upper_case(const Value& value) { return is_upper_case(string_of(value).text()); }

template <bool truth>
bool is_boolean(const Value& value) {
  return value.is(Kind::kBoolean) && value.is_true() == truth;
}

/// To Jinja, that is whatever has a length and subscripts.
bool passes_for_sequence(const Value& value) {
  return value.is_sequence() || is_of_kind<Kind::kDict, Kind::kUndefined>(value);
}

bool leaves_remainder(const Value& value, const Value& divisor, std::int64_t remainder) {
  return are_equal(apply_operator("%", value, divisor), Value::integer(remainder));
}

template <int parity>
bool has_parity(const Value& value) {
  return leaves_remainder(value, Value::integer(2), parity);
}

Value divisibleby_test(const Value& subject, const Arguments& arguments) {
  return Value::boolean(leaves_remainder(subject, *arguments.bind(1, "num")[0], 0));
}

Value in_test(const Value& subject, const Arguments& arguments) {
  return Value::boolean(contains(*arguments.bind(1, "seq")[0], subject));
}

template <char... symbol>
Value comparison_test(const Value& subject, const Arguments& arguments) {
  return Value::boolean(compare(std::string{symbol...}, subject, arguments.only()));
}

Value sameas_test(const Value& subject, const Arguments& arguments) {
  const Value other = *arguments.bind(1, "other")[0];
  if (subject.kind() != other.kind() || !are_equal(subject, other)) return Value::boolean(false);
  // Whether other equal values are one object is up to Python's implementation.
  if (!is_of_kind<Kind::kNone, Kind::kBoolean, Kind::kNamespace>(subject)) {
    fail("'sameas' of {} and its equal is not supported", subject.description());
  }
  return Value::boolean(true);
}

constexpr NamedBuiltin kTests[] = {
    {"defined", plain_test<is_defined>},
    {"undefined", plain_test<is_of_kind<Kind::kUndefined>>},
    {"none", plain_test<is_of_kind<Kind::kNone>>},
    {"boolean", plain_test<is_of_kind<Kind::kBoolean>>},
    {"true", plain_test<is_boolean<true>>},
    {"false", plain_test<is_boolean<false>>},
    {"integer", plain_test<is_of_kind<Kind::kInteger>>},
    {"float", plain_test<is_of_kind<Kind::kFloat>>},
    {"number", plain_test<is_of_kind<Kind::kBoolean, Kind::kInteger, Kind::kFloat>>},
    {"string", plain_test<is_of_kind<Kind::kString>>},
    {"mapping", plain_test<is_of_kind<Kind::kDict>>},
    {"callable", plain_test<is_of_kind<Kind::kFunction, Kind::kLoop, Kind::kUndefined>>},
    {"iterable", plain_test<is_iterable>},
    {"sequence", plain_test<passes_for_sequence>},
    {"escaped", plain_test<is_escaped>},
    {"lower", plain_test<prints_in_lower_case>},
    {"upper", plain_test<prints_in_upper_case>},
    {"even", plain_test<has_parity<0>>},
    {"odd", plain_test<has_parity<1>>},
    {"divisibleby", divisibleby_test},
    {"in", in_test},
    {"sameas", sameas_test},
    {"==", comparison_test<'=', '='>},
    {"eq", comparison_test<'=', '='>},
    {"equalto", comparison_test<'=', '='>},
    {"!=", comparison_test<'!', '='>},
    {"ne", comparison_test<'!', '='>},
    {"<", comparison_test<'<'>},
    {"lt", comparison_test<'<'>},
    {"lessthan", comparison_test<'<'>},
    {"<=", comparison_test<'<', '='>},
    {"le", comparison_test<'<', '='>},
    {">", comparison_test<'>'>},
    {"gt", comparison_test<'>'>},
    {"greaterthan", comparison_test<'>'>},
    {">=", comparison_test<'>', '='>},
    {"ge", comparison_test<'>', '='>},
};

}  // namespace

const NamedBuiltin& test_named(std::string_view name) {
  const NamedBuiltin* test = find_builtin(kTests, name);
  if (!test) fail("the test {} is not supported", in_quotes(std::string(name)));
  return *test;
}

}  // namespace dojo::chat::jinja
