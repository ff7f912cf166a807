#include "apps/checkpoint/gguf/tokenizer.h"

#include <algorithm>

#include "apps/checkpoint/document.h"
#include "apps/checkpoint/gguf/merges.h"
#include "support/text.h"

namespace dojo::checkpoint::gguf {
namespace {

constexpr const char* kPrependScheme = "tokenizer.ggml.metaspace.prepend_scheme";

/// The parts of tokenizer.json. Its long lists are written straight to text, which is far quicker.
struct Pipeline {
  Json normalizer;
  Json pre_tokenizer;
  Json decoder;
  /// Without its vocabulary and merges.
  Json model;
  std::optional<std::vector<Merge>> merges;
  /// The roles of the tokens that go around a text.
  std::optional<std::string> first;
  std::optional<std::string> last;
};

/// A kind of byte-level BPE, which `tokenizer.ggml.pre` names.
struct Family {
  /// If there is none, it is GPT-2's, which ByteLevel has built in.
  std::string pattern;
  bool splits_digits = false;
  bool composes = false;
  bool ignores_merges = false;
  bool adds_bos = false;
};

std::map<std::string, Family> families() {
  const std::string words = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+)";
  const std::string marks = R"( ?[^\s\p{L}\p{N}]+)";
  const std::string spaces = R"(\s*[\r\n]+|\s+(?!\S)|\s+)";
  const std::string cased_words =
      fmt::format("{0}{1}*{2}+|{0}{1}+{2}*", R"([^\r\n\p{L}\p{N}]?)",
                  R"([\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}])", R"([\p{Ll}\p{Lm}\p{Lo}\p{M}])");
  const Family qwen{.pattern = words + R"(|\p{N}|)" + marks + R"([\r\n]*|)" + spaces,
                    .composes = true};
  const Family llama{.pattern = words + R"(|\p{N}{1,3}|)" + marks + R"([\r\n]*|)" + spaces,
                     .ignores_merges = true,
                     .adds_bos = true};
  const Family tekken{.pattern = cased_words + R"(|\p{N}|)" + marks + R"([\r\n/]*|)" + spaces,
                      .ignores_merges = true,
                      .adds_bos = true};
  return {{"gpt-2", Family{}},  {"smollm", Family{.splits_digits = true}},
          {"qwen2", qwen},      {"deepseek-r1-qwen", qwen},
          {"llama-bpe", llama}, {"llama3", llama},
          {"llama-v3", llama},  {"tekken", tekken}};
}

Family family_of(const Metadata& metadata) {
  std::optional<std::string> name = metadata.text("tokenizer.ggml.pre");
  // Files from before the key existed. Only for Llama does the architecture leave it open.
  const std::optional<std::string> architecture = metadata.text("general.architecture");
  if (!name && architecture == "gpt2") name = "gpt-2";
  if (!name && architecture == "qwen2") name = "qwen2";
  const std::string wanted = required(name, "tokenizer.ggml.pre");
  std::vector<std::string> known;
  for (const auto& [each, family] : families()) {
    if (each == wanted) return family;
    known.push_back(each);
  }
  fail("tokenizer.ggml.pre = {} is not supported; Dojo has {}", in_quotes(wanted), listed(known));
}

bool option(const Metadata& metadata, const std::string& name, bool otherwise) {
  return metadata.flag("tokenizer.ggml." + name).value_or(otherwise);
}

void refuse_option(const Metadata& metadata, const std::string& name) {
  if (option(metadata, name, false)) fail("tokenizer.ggml.{} is not supported here", name);
}

const std::string& token_for(const Vocabulary& vocabulary, const std::string& role) {
  if (!vocabulary.roles.contains(role)) fail("the vocabulary needs a {}, and names none", role);
  return vocabulary.tokens[vocabulary.roles.at(role)];
}

Json byte_level_step(bool use_regex) {
  return {{"type", "ByteLevel"},
          {"add_prefix_space", false},
          {"trim_offsets", false},
          {"use_regex", use_regex}};
}

Json bpe_model() {
  return parse_object(R"({"type": "BPE", "dropout": null, "unk_token": null,
      "continuing_subword_prefix": null, "end_of_word_suffix": null, "fuse_unk": false,
      "byte_fallback": false, "ignore_merges": false})");
}

Pipeline byte_level_pipeline(const Metadata& metadata) {
  refuse_option(metadata, "add_space_prefix");
  const Family family = family_of(metadata);
  Json steps = Json::array();
  if (family.splits_digits) steps.push_back({{"type", "Digits"}, {"individual_digits", true}});
  if (!family.pattern.empty()) {
    steps.push_back({{"type", "Split"},
                     {"pattern", {{"Regex", family.pattern}}},
                     {"behavior", "Isolated"},
                     {"invert", false}});
  }
  steps.push_back(byte_level_step(family.pattern.empty()));

  Pipeline pipeline;
  if (option(metadata, "normalizer.nfc", family.composes)) pipeline.normalizer = {{"type", "NFC"}};
  pipeline.pre_tokenizer = {{"type", "Sequence"}, {"pretokenizers", steps}};
  pipeline.decoder = byte_level_step(true);
  pipeline.model = bpe_model();
  pipeline.model["ignore_merges"] = family.ignores_merges;
  pipeline.merges = listed_merges(metadata);
  if (option(metadata, "add_bos_token", family.adds_bos)) pipeline.first = "bos_token";
  return pipeline;
}

Pipeline sentence_piece_pipeline(const Metadata& metadata, const Vocabulary& vocabulary) {
  refuse_option(metadata, "normalizer.nfc");
  Pipeline pipeline;
  pipeline.normalizer = parse_object(R"({"type": "Sequence", "normalizers": [
      {"type": "Prepend", "prepend": "\u2581"},
      {"type": "Replace", "pattern": {"String": " "}, "content": "\u2581"}]})");
  pipeline.decoder = parse_object(R"({"type": "Sequence", "decoders": [
      {"type": "Replace", "pattern": {"String": "\u2581"}, "content": " "},
      {"type": "ByteFallback"}, {"type": "Fuse"},
      {"type": "Strip", "content": " ", "start": 1, "stop": 0}]})");
  const std::optional<std::string> scheme = metadata.text(kPrependScheme);
  if (scheme == "never" || (!scheme && !option(metadata, "add_space_prefix", true))) {
    pipeline.normalizer["normalizers"].erase(0);
    pipeline.decoder["decoders"].erase(3);
  } else if (scheme == "first" || scheme == "always") {
    pipeline.normalizer = nullptr;
    pipeline.pre_tokenizer = {{"type", "Metaspace"},
                              {"replacement", "\u2581"},
                              {"prepend_scheme", *scheme},
                              {"split", false}};
  } else if (scheme) {
    fail("{} = {} is not supported", kPrependScheme, in_quotes(*scheme));
  }
  pipeline.model = bpe_model();
  pipeline.model["byte_fallback"] = true;
  if (vocabulary.roles.contains("unk_token")) {
    pipeline.model["unk_token"] = token_for(vocabulary, "unk_token");
    pipeline.model["fuse_unk"] = true;
  }
  pipeline.merges = merges_from_scores(metadata, vocabulary);
  if (option(metadata, "add_bos_token", true)) pipeline.first = "bos_token";
  return pipeline;
}

Pipeline word_piece_pipeline(const Metadata& metadata, const Vocabulary& vocabulary) {
  refuse_option(metadata, "normalizer.nfc");
  // Most files do not say, but only a cased vocabulary has capitals.
  const bool is_uncased = std::ranges::count(vocabulary.tokens, std::string_view("A")) == 0;
  const bool lowercase = option(metadata, "normalizer.lowercase", is_uncased);
  Pipeline pipeline;
  pipeline.normalizer = {{"type", "BertNormalizer"},
                         {"clean_text", true},
                         {"handle_chinese_chars", true},
                         {"strip_accents", option(metadata, "normalizer.strip_accents", lowercase)},
                         {"lowercase", lowercase}};
  pipeline.pre_tokenizer = {{"type", "BertPreTokenizer"}};
  pipeline.decoder = {{"type", "WordPiece"}, {"prefix", "##"}, {"cleanup", true}};
  pipeline.model = {{"type", "WordPiece"},
                    {"unk_token", token_for(vocabulary, "unk_token")},
                    {"continuing_subword_prefix", "##"},
                    {"max_input_chars_per_word", 100}};
  pipeline.first = "cls_token";
  pipeline.last = "sep_token";
  return pipeline;
}

void refuse_unknown_options(const Metadata& metadata) {
  constexpr std::string_view kPrefix = "tokenizer.ggml.";
  const std::vector<std::string> known = words_of(
      "model pre tokens token_type token_type_count scores merges add_bos_token add_eos_token "
      "add_sep_token add_space_prefix remove_extra_whitespaces normalizer.nfc "
      "normalizer.lowercase normalizer.strip_accents clean_spaces metaspace.prepend_scheme");
  for (const std::string& key : metadata.keys_starting(kPrefix)) {
    if (!key.ends_with("_token_id") && std::ranges::count(known, key.substr(kPrefix.size())) == 0) {
      fail("the setting {} is not supported", in_quotes(key));
    }
  }
  refuse_option(metadata, "remove_extra_whitespaces");
}

Pipeline pipeline_of(const Metadata& metadata, const Vocabulary& vocabulary) {
  const std::string& model = vocabulary.model;
  if (model != "gpt2" && model != "llama" && model != "bert") {
    fail("tokenizer.ggml.model = {} is not supported; Dojo has gpt2, llama and bert",
         in_quotes(model));
  }
  refuse_unknown_options(metadata);
  if (model != "llama" && metadata.has(kPrependScheme))
    fail("{} is not supported here", kPrependScheme);
  if (model == "bert") return word_piece_pipeline(metadata, vocabulary);
  refuse_option(metadata, "normalizer.lowercase");
  refuse_option(metadata, "normalizer.strip_accents");
  Pipeline pipeline = model == "gpt2" ? byte_level_pipeline(metadata)
                                      : sentence_piece_pipeline(metadata, vocabulary);
  if (option(metadata, "add_eos_token", false)) pipeline.last = "eos_token";
  return pipeline;
}

Json post_processor(const Pipeline& pipeline, const Vocabulary& vocabulary) {
  if (!pipeline.first && !pipeline.last) return nullptr;
  Json processor = {{"type", "TemplateProcessing"}};
  Json pieces = Json::array();
  const auto add_special = [&](const std::optional<std::string>& role, int type_id) {
    if (!role) return;
    const std::string& text = token_for(vocabulary, *role);
    pieces.push_back({{"SpecialToken", {{"id", text}, {"type_id", type_id}}}});
    processor["special_tokens"][text] = {{"id", text},
                                         {"ids", Json::array({vocabulary.roles.at(*role)})},
                                         {"tokens", Json::array({text})}};
  };
  add_special(pipeline.first, 0);
  pieces.push_back({{"Sequence", {{"id", "A"}, {"type_id", 0}}}});
  add_special(pipeline.last, 0);
  processor["single"] = pieces;
  if (vocabulary.model != "bert") add_special(pipeline.first, 1);
  pieces.push_back({{"Sequence", {{"id", "B"}, {"type_id", 1}}}});
  add_special(pipeline.last, 1);
  processor["pair"] = pieces;
  return processor;
}

Json added_tokens(const Vocabulary& vocabulary) {
  Json added = Json::array();
  for (std::size_t token = 0; token < vocabulary.tokens.size(); ++token) {
    const TokenKind kind = vocabulary.kinds[token];
    const bool is_special = kind == TokenKind::Control || kind == TokenKind::Unknown;
    if (!is_special && kind != TokenKind::UserDefined) continue;
    added.push_back({{"id", token},
                     {"content", vocabulary.tokens[token]},
                     {"single_word", false},
                     {"lstrip", false},
                     {"rstrip", false},
                     {"normalized", false},
                     {"special", is_special}});
  }
  return added;
}

void append_string(std::string& json, std::string_view text) {
  json += '"';
  for (const char each : text) {
    if (static_cast<unsigned char>(each) < ' ') {
      json += fmt::format("\\u{:04x}", static_cast<int>(each));
      continue;
    }
    if (each == '"' || each == '\\') json += '\\';
    json += each;
  }
  json += '"';
}

void append_vocabulary(std::string& json, const std::vector<std::string>& tokens) {
  json += R"(,"vocab":{)";
  for (std::size_t token = 0; token < tokens.size(); ++token) {
    if (token > 0) json += ',';
    append_string(json, tokens[token]);
    json += ':';
    json += std::to_string(token);
  }
  json += '}';
}

void append_merges(std::string& json, const std::vector<Merge>& merges) {
  json += R"(,"merges":[)";
  for (const Merge& merge : merges) {
    json += &merge == merges.data() ? "[" : ",[";
    append_string(json, merge.left);
    json += ',';
    append_string(json, merge.right);
    json += ']';
  }
  json += ']';
}

}  // namespace

std::string tokenizer_json(const Metadata& metadata, const Vocabulary& vocabulary) {
  const Pipeline pipeline = pipeline_of(metadata, vocabulary);
  std::string json = json_text({{"version", "1.0"},
                                {"truncation", nullptr},
                                {"padding", nullptr},
                                {"added_tokens", added_tokens(vocabulary)},
                                {"normalizer", pipeline.normalizer},
                                {"pre_tokenizer", pipeline.pre_tokenizer},
                                {"post_processor", post_processor(pipeline, vocabulary)},
                                {"decoder", pipeline.decoder},
                                {"model", pipeline.model}});
  // The model comes last, so taking off two braces opens it again.
  json.resize(json.size() - 2);
  append_vocabulary(json, vocabulary.tokens);
  if (pipeline.merges) append_merges(json, *pipeline.merges);
  json += "}}";
  return json;
}

}  // namespace dojo::checkpoint::gguf
