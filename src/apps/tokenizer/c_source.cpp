#include "apps/tokenizer/c_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "apps/tokenizer/description.h"
#include "apps/tokenizer/unicode.h"
#include "support/error.h"
#include "support/text.h"
#include "tokenizer_c.h"

namespace dojo::tokenizer {
namespace {

// These agree with the files under c/.
constexpr int kCodeBits = 21;
constexpr int kRankBits = 22;
constexpr int kColumnBits = 12;
/// The longest string literal that C guarantees.
constexpr std::size_t kRowBytes = 4095;
constexpr CodeRange kHangulSyllables{0xAC00, 0xD7A3};
static_assert(kMostTokens <= 1 << kCodeBits && TokenTrie::kMostNodes <= 1 << kCodeBits);
static_assert(kMostMerges <= 1 << kRankBits);

constexpr std::size_t kLineWidth = 100;

using Numbers = std::vector<std::uint64_t>;
using NumberMap = std::map<std::uint64_t, std::uint64_t>;

std::uint64_t packed(std::uint64_t high, std::uint64_t low, int low_bits = kCodeBits) {
  return high << low_bits | low;
}

[[noreturn]] void refuse_in_c(std::string_view what) {
  fail("a tokenizer with {} cannot be written as C", what);
}

/// Defines arrays. Each function returns the initialiser of what refers to them.
class TableWriter {
 public:
  std::string list(const Numbers& numbers, int value_bits = 0) {
    if (numbers.empty()) return "{NULL, 0, 0}";
    const std::string name = fmt::format("dojo_tokenizer_table_{}", count_++);
    text_ += fmt::format("static const uint64_t {}[] = {{\n", name);
    std::size_t line_start = text_.size();
    for (const std::uint64_t number : numbers) {
      if (text_.size() - line_start > kLineWidth) line_start = (text_ += '\n').size();
      fmt::format_to(std::back_inserter(text_), "{:#x},", number);
    }
    text_ += "};\n";
    return fmt::format("{{{}, {}, {}}}", name, numbers.size(), value_bits);
  }

  std::string codes(TextView text) { return list({text.begin(), text.end()}); }

  std::string map(const NumberMap& entries, int value_bits = kCodeBits) {
    Numbers numbers;
    for (const auto& [key, value] : entries) {
      numbers.push_back(packed(key, value, value_bits));
    }
    return list(numbers, value_bits);
  }

  /// Has an entry wherever the property changes.
  template <class Property>
  std::string property(const Property& property_of) {
    NumberMap changes;
    unsigned previous = 0;
    for (char32_t code = 0; code <= kLastCode; ++code) {
      const unsigned value = property_of(code);
      if (value != previous) changes[code] = value;
      previous = value;
    }
    return map(changes, 8);
  }

  std::string trie(const TokenTrie& trie) {
    NumberMap edges;
    for (const auto& [from, to] : trie.edges()) {
      edges[packed(from.first, from.second)] = to;
    }
    NumberMap tokens;
    for (const auto& [node, token] : trie.tokens()) {
      const int flags = token.is_single_word | token.strips_left << 1 | token.strips_right << 2;
      tokens[node] = packed(flags, token.id);
    }
    const std::string edge_table = map(edges);
    return fmt::format("{{{}, {}}}", edge_table, map(tokens, kCodeBits + 3));
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  int count_ = 0;
};

std::string c_member(std::string_view name, const auto& value) {
  return fmt::format("\n  .{} = {},", name, value);
}

std::string c_kind_of(const Step& step) {
  switch (step.kind) {
    case Step::Kind::kNfc: return "nfc";
    case Step::Kind::kReplace: return "replace";
    case Step::Kind::kPrepend: return "prepend";
    case Step::Kind::kPrependToFirst: return "prepend_to_first";
    case Step::Kind::kToBytes: return "to_bytes";
    case Step::Kind::kSplit:
      if (step.splitter.regex) return "split";
      break;
    case Step::Kind::kNfd:
    case Step::Kind::kLowerCase:
    case Step::Kind::kCleanForBert:
    case Step::Kind::kSpaceChinese:
    case Step::Kind::kStripAccents: break;
  }
  refuse_in_c("the step " + step.name);
}

std::string c_splitter(const Splitter& splitter, TableWriter& tables) {
  const Regex& regex = *splitter.regex;
  const auto class_of = [&](char32_t code) { return regex.class_of(code); };
  const auto joins = [&](bool was_match) {
    return fmt::format("{{{:d}, {:d}}}", splitter.joins(was_match, false),
                       splitter.joins(was_match, true));
  };
  const std::span transitions = regex.transitions();
  std::string members = c_member("classes", tables.property(class_of));
  members += c_member("transitions", tables.list({transitions.begin(), transitions.end()}));
  members += c_member("class_count", regex.class_count());
  members += c_member("joins", fmt::format("{{{}, {}}}", joins(false), joins(true)));
  return members + c_member("keeps", fmt::format("{{{:d}, {:d}}}", splitter.keeps(false),
                                                 splitter.keeps(true)));
}

std::string c_steps(const Description& description, TableWriter& tables) {
  std::string text = "static const dojo_tokenizer_step dojo_tokenizer_steps[] = {\n";
  const auto add = [&](const std::string& kind, const std::string& members) {
    text += fmt::format("{{.kind = dojo_tokenizer_step_{},{}}},\n", kind, members);
  };
  const auto add_stage = [&](const TokenTrie& trie, const std::vector<Step>& steps) {
    if (!trie.tokens().empty()) add("added_tokens", c_member("trie", tables.trie(trie)));
    for (const Step& step : steps) {
      std::string members;
      if (!step.pattern.empty()) members += c_member("pattern", tables.codes(step.pattern));
      if (!step.content.empty()) members += c_member("content", tables.codes(step.content));
      if (step.splitter.regex) members += c_splitter(step.splitter, tables);
      add(c_kind_of(step), members);
    }
  };
  add_stage(description.raw_tokens, description.normalizer);
  add_stage(description.normalized_tokens, description.pre_tokenizer);
  add("bpe", "");
  return text + "};\n";
}

std::string c_normal_forms(TableWriter& tables) {
  NumberMap decompositions;
  NumberMap compositions;
  for (char32_t code = 0; code <= kLastCode; ++code) {
    const TextView character(&code, 1);
    const Text parts = to_nfd(character);
    if (parts == character || kHangulSyllables.holds(code)) continue;
    for (std::size_t index = 0; index < parts.size(); ++index) {
      decompositions[packed(code, index)] = parts[index];
    }
    if (to_nfc(parts) != character) continue;
    const Text starter = to_nfc(parts.substr(0, parts.size() - 1));
    compositions[packed(starter.front(), parts.back())] = code;
  }
  std::string members = c_member("combining_classes", tables.property(combining_class));
  members += c_member("decompositions", tables.map(decompositions));
  return members + c_member("compositions", tables.map(compositions));
}

std::string c_unicode(const Description& description, TableWriter& tables) {
  const auto has_single_words = [](const TokenTrie& trie) {
    return std::ranges::any_of(trie.tokens(),
                               [](auto entry) { return entry.second.is_single_word; });
  };
  Numbers byte_characters;
  for (int byte = 0; byte < 256; ++byte) {
    byte_characters.push_back(character_for_byte(static_cast<unsigned char>(byte)));
  }
  std::string members = c_member("byte_characters", tables.list(byte_characters));
  members += c_member("whitespace", tables.property(is_whitespace));
  if (has_single_words(description.raw_tokens) || has_single_words(description.normalized_tokens)) {
    members += c_member("word_characters", tables.property(is_word_character));
  }
  if (std::ranges::count(description.normalizer, Step::Kind::kNfc, &Step::kind) > 0) {
    members += c_normal_forms(tables);
  }
  return "static const dojo_tokenizer_unicode_tables dojo_tokenizer_unicode = {" + members + "};\n";
}

std::map<Token, Text> spellings_by_id(const Vocabulary& vocabulary) {
  std::map<Token, Text> spellings;
  for (Token id = 0; id < static_cast<Token>(vocabulary.id_limit()); ++id) {
    const std::string_view spelling = vocabulary.spelling_of(id).value_or("");
    if (!spelling.empty()) spellings[id] = from_utf8(spelling);
  }
  return spellings;
}

/// The few tokens that merging their spelling does not give. It may not give one that holds a
/// special token either, if the text is plain.
TokenTrie whole_words(const Description& description, const Bpe& bpe,
                      const std::map<Token, Text>& spellings) {
  TokenTrie specials;
  for (const auto& [id, spelling] : spellings) {
    if (description.specials.has(id)) specials.add(spelling, {id});
  }
  TokenTrie words;
  for (const auto& [id, spelling] : spellings) {
    bool holds_special = false;
    specials.split(
        spelling, description.specials, [](TextView) {}, [&](Token) { holds_special = true; });
    std::vector<Token> merged;
    bpe.encode_by_merging(spelling, description.vocabulary, description.specials, merged);
    if (holds_special || merged != std::vector{id}) words.add(spelling, {id});
  }
  return words;
}

std::string c_model(const Description& description, const Bpe& bpe, TableWriter& tables) {
  const std::map<Token, Text> spellings = spellings_by_id(description.vocabulary);
  NumberMap characters;
  for (const auto& [id, spelling] : spellings) {
    if (spelling.size() == 1) characters[spelling.front()] = id;
  }
  NumberMap byte_tokens;
  for (std::size_t byte = 0; byte < bpe.byte_tokens.size(); ++byte) {
    if (bpe.byte_tokens[byte]) byte_tokens[byte] = *bpe.byte_tokens[byte];
  }
  Numbers merges;
  for (const Merge& merge : bpe.merges.merges()) {
    merges.push_back(packed(packed(merge.right, merge.rank, kRankBits), merge.result));
  }
  const std::span starts = bpe.merges.starts();

  std::string members = c_member("characters", tables.map(characters));
  members += c_member("byte_tokens", tables.map(byte_tokens));
  members += c_member("merges", tables.list(merges, kRankBits + kCodeBits));
  members += c_member("merge_starts", tables.list({starts.begin(), starts.end()}));
  if (bpe.prefers_whole_words) {
    members += c_member("whole_words", tables.trie(whole_words(description, bpe, spellings)));
  }
  members += c_member("unknown", bpe.unknown.value_or(-1));
  members += c_member("fuses_unknown", bpe.fuses_unknown ? 1 : 0);
  return "static const dojo_tokenizer_bpe_tables dojo_tokenizer_model = {" + members + "};\n";
}

/// Only letters, digits and spaces go as they are, so no token can be taken for code.
std::string c_literal(std::string_view bytes) {
  std::string text = "\"";
  std::size_t line_start = 0;
  for (const char byte : bytes) {
    if (text.size() - line_start > kLineWidth) line_start = (text += "\"\n\"").size();
    if (byte == ' ' || is_identifier_character(byte)) {
      text += byte;
    } else {
      text += fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
    }
  }
  return text + '"';
}

std::string c_token_bytes(const Tokenizer& tokenizer, TableWriter& tables) {
  std::vector<std::string> rows(1);
  Numbers places;
  for (Token id = 0; id < static_cast<Token>(tokenizer.size()); ++id) {
    const std::string bytes = tokenizer.bytes_of(id);
    if (bytes.size() > kRowBytes) refuse_in_c(fmt::format("a token of over {} bytes", kRowBytes));
    if (rows.back().size() + bytes.size() > kRowBytes) rows.emplace_back();
    const std::uint64_t start = packed(rows.size() - 1, rows.back().size(), kColumnBits);
    places.push_back(packed(packed(start, bytes.size(), kColumnBits), tokenizer.is_special(id), 1));
    rows.back() += bytes;
  }
  std::string text =
      fmt::format("static const char dojo_tokenizer_rows[][{}] = {{\n", kRowBytes + 1);
  for (const std::string& row : rows) {
    text += c_literal(row) + ",\n";
  }
  return text + fmt::format("}};\nstatic const dojo_tokenizer_table dojo_tokenizer_places = {};\n",
                            tables.list(places));
}

}  // namespace

std::string c_source(const Tokenizer& tokenizer) {
  const Description& description = tokenizer.description();
  const Bpe* bpe = std::get_if<Bpe>(&description.model);
  if (!bpe) refuse_in_c("a WordPiece model");
  if (bpe->lacks_unknown) refuse_in_c("an unk_token that is not in its vocabulary");

  TableWriter tables;
  std::string definitions = c_steps(description, tables);
  definitions += c_unicode(description, tables);
  definitions += c_model(description, *bpe, tables);
  definitions += c_token_bytes(tokenizer, tables);
  return fmt::format("{}\n{}{}{}{}{}{}{}", c_text::tokenizer_types, tables.text(), definitions,
                     c_text::tokenizer_vocabulary, c_text::tokenizer_characters,
                     c_text::tokenizer_unicode, c_text::tokenizer_bpe, c_text::tokenizer_steps);
}

}  // namespace dojo::tokenizer
