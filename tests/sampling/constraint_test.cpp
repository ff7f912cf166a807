#include "sampling/fixtures.h"

namespace dojo::sampling {
namespace {

/// The bytes that may come next.
std::string followers(std::string_view schema, std::string_view text) {
  const Constraint constraint = constraint_after(schema, text);
  std::string bytes;
  for (Token byte = 0; byte < kEndToken; ++byte) {
    if (constraint.allows(byte)) bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string times(int count, std::string_view text) {
  std::string all;
  for (int copy = 0; copy < count; ++copy) {
    all += text;
  }
  return all;
}

TEST(Constraint, EndsOnlyWhenItIsComplete) {
  Constraint constraint = constraint_after(R"({"type": "integer", "maximum": 15})", "");
  EXPECT_FALSE(constraint.is_complete() || constraint.allows(kEndToken));
  constraint.advance('1');
  EXPECT_TRUE(constraint.is_complete() && constraint.allows(kEndToken));
  EXPECT_FALSE(constraint.is_finished());
  EXPECT_THAT([&] { constraint.advance('6'); }, fails_with("does not allow token 54"));
  constraint.advance('5');
  EXPECT_TRUE(constraint.is_finished());
  EXPECT_FALSE(constraint.allows(kSpecialToken) || constraint.allows(-1) || constraint.allows(999));

  Constraint ended = constraint_after("true", "1");
  ended.advance(kEndToken);
  EXPECT_TRUE(ended.is_finished());
}

TEST(Constraint, TakesPropertiesInOrder) {
  constexpr std::string_view kSchema = R"({"properties": {"z": {}, "no": false, "y": {}, "x": {}},
                                           "required": ["y"], "additionalProperties": false})";
  EXPECT_EQ(followers(kSchema, R"({")"), "yz");
  EXPECT_EQ(followers(kSchema, R"({"z":null )"), ",");
  EXPECT_EQ(followers(kSchema, R"({"y":null,")"), "x");
  EXPECT_EQ(followers(kSchema, R"({"y":null,"x":null )"), "}");
}

TEST(Constraint, NeverTakesAListedNameAsAnotherProperty) {
  constexpr std::string_view kSchema = R"({"properties": {"é": {"type": "null"}}})";
  EXPECT_FALSE(constraint_after(kSchema, R"({"é":null,"\u00e9)").allows('"'));
  EXPECT_FALSE(constraint_after(kSchema, R"({"other":1,"é)").allows('"'));
  EXPECT_TRUE(constraint_after(kSchema, R"({"é":null,"éé":1})").is_finished());
}

TEST(Constraint, BoundsWhiteSpaceAndDigits) {
  EXPECT_EQ(followers(R"({"type": "null"})", " "), "n");
  EXPECT_EQ(followers(R"({"items": false})", "[\n" + times(8, " ")), "]");
  EXPECT_EQ(followers(R"({"type": "integer"})", times(20, "9")), "");
  EXPECT_EQ(followers("{}", "0." + times(20, "3")), "Ee");
  EXPECT_EQ(followers("{}", "1e30"), "0123456");
  EXPECT_EQ(followers("{}", "1e001"), "");
}

TEST(Constraint, NeverForcesAnExponent) {
  constexpr std::string_view kSchema = R"({"type": "number", "minimum": 0, "maximum": 1})";
  EXPECT_EQ(followers(kSchema, " "), "01");
  EXPECT_TRUE(constraint_after(kSchema, "1e-05").is_complete());
  EXPECT_TRUE(constraint_after(R"({"minimum": 0})", "6.02E+23").is_complete());
}

TEST(Constraint, KnowsWhatPartOfACharacterCouldBecome) {
  constexpr std::string_view kSchema = R"({"enum": ["😀", "é"]})";
  EXPECT_EQ(followers(kSchema, "\""), "\\\xC3\xF0");
  EXPECT_EQ(followers(kSchema, "\"\xF0\x9F"), "\x98");
  EXPECT_EQ(followers(kSchema, R"("\u)"), "0Dd");
  EXPECT_EQ(followers(kSchema, R"("\ud83d)"), "\\");
  EXPECT_EQ(followers(kSchema, R"("\ud83d\ud)"), "Ee");
  EXPECT_EQ(followers("{}", R"("\ud)"), "0123456789ABab");
  EXPECT_EQ(followers("{}", "\"\xED").back(), '\x9F');
  EXPECT_EQ(followers(R"({"maxLength": 1})", R"("\ud83d\ude00)"), "\"");
}

TEST(Constraint, AvoidsWhatTheVocabularyCannotFinish) {
  std::vector<std::string> tokens = tokens_of_bytes();
  tokens[0xA9] = "é";
  const Constraint constraint = constraint_after(R"({"const": "é"})", "\"", tokens);
  EXPECT_FALSE(constraint.allows(0xC3));
  EXPECT_TRUE(constraint.allows(0xA9));

  tokens['}'].clear();
  EXPECT_THAT([&] { Vocabulary(tokens, {}); }, fails_with("no token for '}'"));
  EXPECT_THAT([] { Vocabulary(tokens_of_bytes(), {258}); }, fails_with("end token 258"));
}

TEST(Constraint, FollowsDeepAlternativesThatDifferOnlyAtTheEnd) {
  constexpr std::string_view kSchema = R"({"anyOf": [{"type": "null"},
      {"type": "array", "prefixItems": [{"$ref": "#"}, {"const": 1}], "minItems": 2},
      {"type": "array", "prefixItems": [{"$ref": "#"}, {"const": 2}], "minItems": 2}]})";
  const std::string text = times(30'000, "[") + "null" + times(15'000, ",1],2]");
  EXPECT_TRUE(constraint_after(kSchema, text).is_finished());
}

TEST(Constraint, KeepsCountInALongString) {
  const std::string text = R"({"a":[")" + times(70'000, "x");
  EXPECT_EQ(followers(R"({"properties": {"a": {"items": {"maxLength": 70000}}}})", text), "\"");
}

TEST(Schema, ReadsWhatPydanticWrites) {
  constexpr std::string_view kSchema = R"({"$defs": {
      "Cat": {"properties": {"kind": {"const": "cat", "title": "Kind", "type": "string"},
                             "friend": {"anyOf": [{"$ref": "#/$defs/Cat"}, {"type": "null"}],
                                        "default": null}}, "required": ["kind"], "type": "object"},
      "a/b c": {"properties": {"kind": {"const": "dog"}}, "required": ["kind"], "type": "object"}},
    "discriminator": {"propertyName": "kind"},
    "oneOf": [{"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/a~1b%20c"}]})";
  EXPECT_EQ(followers(kSchema, R"({"kind": ")"), "cd");
  EXPECT_EQ(followers(kSchema, R"({"kind": "cat", "friend": {"kind": ")"), "c");
}

TEST(Schema, RefusesWithTheCauseAndThePlace) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"properties": {"a/b": {"multipleOf": 2}}})",
       "schema.json: at #/properties/a~1b/multipleOf: the keyword 'multipleOf' is not supported"},
      {R"({"$defs": {"unused": {"not": {}}}})", "at #/$defs/unused/not"},
      {R"({"uniqueItems": true})", "'uniqueItems' is not supported"},
      {R"({"items": {"$id": "other"}})", "'$id' is not supported"},
      {R"({"items": [{}]})", "use prefixItems"},
      {R"({"anyOf": [{}, 3]})", "at #/anyOf/1: a schema must be"},
      {R"({"type": "float"})", R"(at #/type: "float" is not one of)"},
      {R"({"minItems": -1})", "at #/minItems: it must be a whole number"},
      {R"({"exclusiveMinimum": true})", "it must be a number"},
      {R"({"const": 100000000000000000001})", "does not fit in 64 bits"},
      {R"({"format": "colour"})", "the format 'colour' is not supported"},
      {R"({"pattern": "a(?=b)c"})", "at #/pattern: it has a lookahead"},
      {R"({"pattern": "(a)\\1"})", R"(\1, which is not supported)"},
      {R"({"pattern": "[a"})", "unfinished"},
      {R"({"$ref": "other.json"})", "must be '#' or start with '#/'"},
      {R"({"$ref": "#/$defs/a"})", "there is nothing at '#/$defs/a'"},
      {R"({"anyOf": [{"$ref": "#"}, {}]})", "refers to itself"},
      {R"({"oneOf": [{"type": "null"}, {"type": "number"}, {"type": "integer"}]})",
       "at #/oneOf: one value might satisfy both branch 1 and branch 2"},
      {R"({"type": "string", "oneOf": [{"format": "date"}, {"format": "uuid"}]})", "both"},
      {"false", "nothing satisfies it"},
      {R"({"type": "integer", "minimum": 0.2, "maximum": 0.8})", "nothing satisfies it"},
      {R"({"type": "string", "pattern": "^(ab)*$", "minLength": 3, "maxLength": 3})", "nothing"},
      {R"({"type": "object", "properties": {"next": {"$ref": "#"}}, "required": ["next"]})",
       "the required property 'next' can have no value"},
      {"{\n  \"type\": }", "line 2, column 11"},
      {times(200, "["), "nested more than 128 deep"},
      {times(1 << 20, " ") + "{}", "larger than"},
      {R"({"pattern": "a[ab]{40}$"})", "too complex"},
      {R"({"pattern": "((a{9999}){9999}){9999}"})", "too complex"},
  };
  for (const auto& one : cases) {
    EXPECT_THAT([&] { Schema::parse(one.first, "schema.json"); }, fails_with(one.second));
  }
}

}  // namespace
}  // namespace dojo::sampling
