#include "apps/tokenizer/description.h"

#include <algorithm>
#include <utility>

#include "apps/tokenizer/read/component.h"
#include "apps/tokenizer/read/document.h"
#include "apps/tokenizer/read/pipeline.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::tokenizer {
namespace {

constexpr std::int64_t kLongestWordPieceWord = 1000;
constexpr std::size_t kLongestAddedToken = 1000;
constexpr std::size_t kMostTemplateTokens = 1000;

Bpe read_bpe(const Component& model, const StringList& halves, const Vocabulary& vocabulary) {
  model.allow_only({"vocab", "merges", "dropout", "unk_token", "continuing_subword_prefix",
                    "end_of_word_suffix", "fuse_unk", "byte_fallback", "ignore_merges"});
  if (model.has("dropout") && model["dropout"].number() != 0) model.refuse("dropout");
  for (const std::string affix : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (model.has(affix) && !model[affix].text().empty()) model.refuse("BPE with " + affix);
  }
  // The merges have been taken out, if they were a list.
  model["merges"].elements();

  Bpe bpe{MergeTable(halves, vocabulary)};
  bpe.prefers_whole_words = model.flag("ignore_merges", false);
  bpe.fuses_unknown = model.flag("fuse_unk", false);
  if (model.has("unk_token")) {
    bpe.unknown = vocabulary.find(model["unk_token"].text());
    bpe.lacks_unknown = !bpe.unknown;
  }
  if (model.flag("byte_fallback", false)) {
    for (std::size_t byte = 0; byte < bpe.byte_tokens.size(); ++byte) {
      bpe.byte_tokens[byte] = vocabulary.find(fmt::format("<0x{:02X}>", byte));
    }
  }
  return bpe;
}

WordPiece read_word_piece(const Component& model, const Vocabulary& vocabulary) {
  model.allow_only({"vocab", "unk_token", "continuing_subword_prefix", "max_input_chars_per_word"});
  const std::optional<Token> unknown = vocabulary.find(model["unk_token"].text());
  model["unk_token"].expect(unknown.has_value(), "in model.vocab");
  WordPiece word_piece;
  word_piece.unknown = *unknown;
  word_piece.prefix = model.short_text("continuing_subword_prefix");
  word_piece.longest_word =
      model["max_input_chars_per_word"].whole_number(0, kLongestWordPieceWord);
  return word_piece;
}

/// Old files do not say.
std::string type_of_model(const Component& model) {
  if (model.has("type")) return model.type();
  if (model.has("merges")) return "BPE";
  if (model.has("max_input_chars_per_word")) return "WordPiece";
  return model.has("unk_token") ? "WordLevel" : "Unigram";
}

void read_model(const Component& model, Document& document, Description& description) {
  const std::string type = type_of_model(model);
  if (type != "BPE" && type != "WordPiece") model.refuse("the type " + in_quotes(type));
  model["vocab"].expect(!document.ids.empty(), "an object with tokens in it");
  description.vocabulary = Vocabulary(std::move(document.spellings), std::move(document.ids));
  if (type == "BPE") {
    description.model = read_bpe(model, document.merge_halves, description.vocabulary);
  } else {
    description.model = read_word_piece(model, description.vocabulary);
  }
}

void add_token(const Component& entry, const std::string& content, Token id,
               Description& description) {
  const bool is_normalized = entry["normalized"].flag();
  Text spelling = from_utf8(content);
  if (is_normalized) {
    for_each_word(description.normalizer, std::exchange(spelling, {}),
                  [&](TextView normalized) { spelling = normalized; });
  }
  if (spelling.empty()) entry.refuse("a token that the normalizer removes");
  if (spelling.size() > kLongestAddedToken) {
    entry.refuse(fmt::format("a token of over {} characters", kLongestAddedToken));
  }
  const AddedToken token{.id = id,
                         .is_single_word = entry["single_word"].flag(),
                         .strips_left = entry["lstrip"].flag(),
                         .strips_right = entry["rstrip"].flag()};
  (is_normalized ? description.normalized_tokens : description.raw_tokens).add(spelling, token);
  if (entry["special"].flag()) description.specials.add(id);
  description.added_ids[content] = id;
  description.added_spellings[id] = to_utf8(spelling);
}

void read_added_tokens(const Component& root, Description& description) {
  if (!root.has("added_tokens")) return;
  auto next_id = static_cast<Token>(description.vocabulary.count());
  for (const Component& entry : root.parts("added_tokens")) {
    entry.allow_only({"id", "content", "single_word", "lstrip", "rstrip", "normalized", "special"});
    const std::string content = entry["content"].text();
    if (content.empty()) continue;
    if (content.size() > kLongestToken) {
      entry.refuse(fmt::format("a token of over {} bytes", kLongestToken));
    }
    if (description.added_ids.contains(content)) {
      entry.refuse("adding " + in_quotes(content) + " twice");
    }
    // `tokenizers` numbers them itself, whatever ids the file gives.
    const std::optional<Token> known = description.vocabulary.find(content);
    if (!known && next_id == kMostTokens) fail("it has over {} tokens", kMostTokens);
    add_token(entry, content, known ? *known : next_id++, description);
  }
}

Token read_id(const JsonField& field) {
  return static_cast<Token>(field.whole_number(0, kMostTokens - 1));
}

void read_template(const Component& processor, Description& description) {
  processor.allow_only({"single", "pair", "special_tokens"});
  int sequences = 0;
  for (const Component& item : processor.parts("single")) {
    if (item.has("Sequence")) {
      if (item["Sequence"]["id"].text() != "A") item.refuse("a second sequence");
      ++sequences;
      continue;
    }
    const std::string name = item["SpecialToken"]["id"].line();
    std::vector<Token>& side = sequences == 0 ? description.before : description.after;
    for (const JsonField& id : processor["special_tokens"][name]["ids"].elements()) {
      side.push_back(read_id(id));
    }
    if (side.size() > kMostTemplateTokens) {
      processor.refuse(fmt::format("adding over {} tokens", kMostTemplateTokens));
    }
  }
  processor["single"].expect(sequences == 1, "a list with one Sequence");
}

Token read_named_id(const JsonField& field) {
  const std::vector<JsonField> pair = field.elements();
  field.expect(pair.size() == 2, "a token and its id");
  return read_id(pair[1]);
}

void read_post_processor(const Component& root, Description& description) {
  bool has_template = false;
  for (const Component& processor : root.flattened("post_processor", "processors")) {
    const std::string type = processor.type();
    // It changes only offsets.
    if (type == "ByteLevel") continue;
    if (std::exchange(has_template, true)) processor.refuse("a second processor that adds tokens");
    if (type == "TemplateProcessing") {
      read_template(processor, description);
    } else if (type == "BertProcessing" || type == "RobertaProcessing") {
      processor.allow_only({"cls", "sep", "trim_offsets", "add_prefix_space"});
      description.before.push_back(read_named_id(processor["cls"]));
      description.after.push_back(read_named_id(processor["sep"]));
    } else {
      processor.refuse_type();
    }
  }
}

}  // namespace

Description read_description(std::string_view json) {
  Document document = parse_document(json);
  const Component root(JsonField(document.settings, ""), "");
  root.allow_only({"version", "truncation", "padding", "added_tokens", "normalizer",
                   "pre_tokenizer", "model", "post_processor", "decoder"});
  if (root.has("version") && root["version"].text() != "1.0") {
    root.refuse("version " + in_quotes(root["version"].text()));
  }
  Description description;
  read_model(root.part("model"), document, description);
  read_steps(root, description);
  read_added_tokens(root, description);
  read_post_processor(root, description);
  description.decoder = read_decoder(root);
  return description;
}

}  // namespace dojo::tokenizer
