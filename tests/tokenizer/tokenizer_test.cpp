#include "apps/tokenizer/tokenizer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/expect_error.h"
#include "support/json.h"

namespace dojo::tokenizer {
namespace {

using testing::ElementsAre;

constexpr std::string_view kSentencePiece = R"({
  "added_tokens": [{"id": 1, "content": "<s>", "special": true, "normalized": false,
                    "single_word": false, "lstrip": false, "rstrip": false}],
  "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first",
                    "split": false},
  "decoder": {"type": "Sequence", "decoders": [
    {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}, {"type": "ByteFallback"},
    {"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 1, "stop": 0}]},
  "model": {"type": "BPE", "unk_token": "?", "byte_fallback": true,
    "vocab": {"?": 0, "<s>": 1, "▁": 2, "a": 3, "▁a": 4, "<": 5, "s": 6, ">": 7, "<s": 8,
              "<0xC3>": 9, "<0xA9>": 10, "aa": 11},
    "merges": ["▁ a", "< s", "<s >", "a a"]}})";

Tokenizer load(std::string_view text) { return Tokenizer::from_json(text, "tokenizer.json"); }

/// The same, with some settings changed.
Tokenizer patched(std::string_view patch) {
  Json json = Json::parse(kSentencePiece);
  json.merge_patch(Json::parse(patch));
  return load(json.dump());
}

Tokenizer splitting_on(const std::string& regex) {
  return patched(R"({"pre_tokenizer": {"type": "Split", "behavior": "Isolated", "replacement": null,
                     "prepend_scheme": null, "split": null, "pattern": {"Regex": )" +
                 Json(regex).dump() + "}}}");
}

TEST(Tokenizer, DescribesItsTokens) {
  const Tokenizer tokenizer = load(kSentencePiece);
  EXPECT_EQ(tokenizer.size(), 12U);
  EXPECT_EQ(tokenizer.find("▁a"), 4);
  EXPECT_EQ(tokenizer.find("b"), std::nullopt);
  EXPECT_TRUE(tokenizer.is_special(1));
  EXPECT_FALSE(tokenizer.is_special(-1));
  EXPECT_EQ(tokenizer.bytes_of(4), " a");
  EXPECT_EQ(tokenizer.bytes_of(9), "\xC3");
  EXPECT_EQ(tokenizer.bytes_of(12), "");
}

TEST(Tokenizer, NamesTheOffsetOfInvalidUtf8) {
  const Tokenizer tokenizer = load(kSentencePiece);
  for (const std::string bad : {"\xFF", "\xC3", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    EXPECT_THAT([&] { tokenizer.encode("aé" + bad); }, FailsWith("not valid UTF-8 at byte 3"));
  }
}

TEST(Tokenizer, MakesNoSpecialTokenFromPlainText) {
  const Tokenizer tokenizer = load(kSentencePiece);
  EXPECT_THAT(tokenizer.encode({Piece{"<"}, Piece{"", false}, Piece{"s>"}}), ElementsAre(1));
  EXPECT_THAT(tokenizer.encode({Piece{"<s"}, Piece{">", false}}), ElementsAre(2, 8, 7));
  EXPECT_THAT(tokenizer.encode({Piece{"<s>"}, Piece{"<s>a", false}, Piece{"a<s>"}}),
              ElementsAre(1, 8, 7, 11, 1));
  EXPECT_THAT(tokenizer.encode({Piece{"\xC3"}, Piece{"\xA9", false}}), ElementsAre(2, 9, 10));
}

TEST(Tokenizer, EncodesAHugeWord) {
  const Tokenizer tokenizer = patched(R"({"normalizer": {"type": "NFC"}})");
  std::vector<Token> expected(250'001, 11);
  expected.front() = 4;
  EXPECT_EQ(tokenizer.encode(std::string(500'001, 'a')), expected);
}

TEST(Tokenizer, StopsAPatternThatTakesQuadraticTime) {
  EXPECT_THAT([] { splitting_on("a*b|a").encode(std::string(20'000, 'a')); },
              FailsWith("quadratic time"));
}

TEST(Tokenizer, MissesItsUnknownTokenOnlyWhenItIsNeeded) {
  const Tokenizer tokenizer = patched(R"({"model": {"unk_token": "<unk>"}})");
  EXPECT_THAT(tokenizer.encode("a"), ElementsAre(4));
  EXPECT_THAT([&] { tokenizer.encode("z"); }, FailsWith("neither 'z' nor its unk_token"));
}

TEST(StreamDecoder, GivesWholeCharacters) {
  StreamDecoder decoder(load(kSentencePiece), {});
  EXPECT_EQ(decoder.add(9), "");
  EXPECT_EQ(decoder.add(1), "");
  EXPECT_EQ(decoder.add(99), "");
  EXPECT_EQ(decoder.add(10), "é");
  EXPECT_EQ(decoder.add(10), "\uFFFD");
  EXPECT_EQ(decoder.add(9), "");
  EXPECT_EQ(decoder.finish(), "\uFFFD");
}

TEST(StreamDecoder, KeepsALeadingSpaceOnlyAfterText) {
  const Tokenizer tokenizer = load(kSentencePiece);
  EXPECT_EQ(StreamDecoder(tokenizer, std::vector{1}).add(4), "a");
  EXPECT_EQ(StreamDecoder(tokenizer, std::vector{1, 3}).add(4), " a");
}

TEST(TokenizerFile, IsRefusedIfItIsNotOne) {
  const auto expect_refusal = [](const std::string& text, const std::string& message) {
    EXPECT_THAT([&] { load(text); }, FailsWith("tokenizer.json: " + message));
  };
  expect_refusal("{\n\"model\": ", "it is not JSON, or is cut short: see line 2");
  expect_refusal("version https://git-lfs.github.com/spec/v1", "it is a Git LFS pointer");
  expect_refusal(std::string(100, '['), "it is nested too deeply");
  expect_refusal("[]", "it must be an object");
  expect_refusal("{}", "model is missing");
  expect_refusal(R"({"model": {}, "model": {}})", "an object has 'model' twice");
}

TEST(TokenizerFile, HasSettingsRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"model": {"type": "Unigram"}})", "model: the type 'Unigram' is not supported"},
      {R"({"model": {"dropout": 0.1}})", "dropout is not supported"},
      {R"({"model": {"end_of_word_suffix": "</w>"}})", "BPE with end_of_word_suffix"},
      {R"({"model": {"novel": 1}})", "model: the setting 'novel'"},
      {R"({"model": {"vocab": {"b": 3}}})", "two tokens with the id 3"},
      {R"({"model": {"vocab": {"b": -1}}})", "the id of 'b' in model.vocab"},
      {R"({"model": {"vocab": {"b": 4000000000}}})", "a whole number below 2097152"},
      {R"({"model": {"merges": ["a a", "a s"]}})", "merges[1] needs 'as'"},
      {R"({"model": {"merges": [["a"]]}})", "merges[0] must be two tokens"},
      {R"({"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}]}})",
       "normalizer.normalizers[0]: the type 'NFKC'"},
      {R"({"normalizer": {"type": "Replace", "pattern": {"Regex": " +"}, "content": ""}})",
       "normalizer.pattern: the setting 'Regex'"},
      {R"({"pre_tokenizer": {"type": "UnicodeScripts"}})", "the type 'UnicodeScripts'"},
      {R"({"post_processor": {"type": "Novel"}})", "post_processor: the type 'Novel'"},
      {R"({"decoder": {"type": "CTC"}})", "decoder: 'CTC'"},
  };
  for (const auto& refusal : cases) {
    EXPECT_THAT([&] { patched(refusal.first); }, FailsWith(refusal.second));
  }
}

TEST(TokenizerFile, HasPatternsRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"(a\b)", R"(pre_tokenizer.pattern: '\b' is not supported)"},
      {R"(\p{Han})", R"('\p{Han}')"},
      {"a$", "'$'"},
      {"(?<=a)b", "'(?<'"},
      {"a(?!bc)", "a lookahead of more than one character"},
      {"a+?", "a lazy or possessive repeat"},
      {"[a&&b]", "'&&'"},
      {"(?i:é)", "ignoring case beyond ASCII"},
      {"(?i:st)", "ignoring the case of 'st'"},
      {"a*", "matches empty text"},
      {"(a", "cut short"},
      {"[ab]*a[ab]{20}", "too complex"},
      {"(a{1000}){1000}", "too complex"},
      {std::string(100, '('), "nesting over 32 deep"},
  };
  for (const auto& refusal : cases) {
    EXPECT_THAT([&] { splitting_on(refusal.first); }, FailsWith(refusal.second));
  }
}

}  // namespace
}  // namespace dojo::tokenizer
