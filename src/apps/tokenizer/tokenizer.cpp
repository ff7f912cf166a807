#include "apps/tokenizer/tokenizer.h"

#include <algorithm>

#include "apps/tokenizer/description.h"
#include "support/error.h"

namespace dojo::tokenizer {
namespace {

std::vector<Token> encode_characters(const Description& description, Text text) {
  if (!text.empty()) text.front() |= kFirst;
  const SpecialTokens& specials = description.specials;
  std::vector<Token> ids;
  const std::function<void(Token)> take_token = [&](Token id) { ids.push_back(id); };
  const std::function<void(TextView)> encode_word = [&](TextView word) {
    std::visit(
        [&](const auto& model) { model.encode(word, description.vocabulary, specials, ids); },
        description.model);
  };
  const std::function<void(TextView)> pre_tokenize = [&](TextView part) {
    for_each_word(description.pre_tokenizer, part, encode_word);
  };
  const std::function<void(TextView)> find_normalized_tokens = [&](TextView part) {
    description.normalized_tokens.split(part, specials, pre_tokenize, take_token);
  };
  const std::function<void(TextView)> normalize = [&](TextView part) {
    for_each_word(description.normalizer, part, find_normalized_tokens);
  };
  description.raw_tokens.split(text, specials, normalize, take_token);
  return ids;
}

/// A character that lies across pieces is plain if any of them is.
void mark_plain(Text& text, const std::vector<Piece>& pieces) {
  const auto starts_a_character = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  std::size_t started = 0;
  for (const Piece& piece : pieces) {
    for (const unsigned char byte : piece.text) {
      if (starts_a_character(byte)) ++started;
      if (!piece.may_hold_special) text[started - 1] |= kPlain;
    }
  }
}

std::optional<Decoder::Output> decoded_token(const Description& description, Token id,
                                             bool is_first) {
  const auto added = description.added_spellings.find(id);
  const std::optional<std::string_view> spelling =
      added != description.added_spellings.end() ? std::optional<std::string_view>(added->second)
                                                 : description.vocabulary.spelling_of(id);
  if (!spelling) return std::nullopt;
  return description.decoder.output_of(*spelling, is_first);
}

}  // namespace

Tokenizer Tokenizer::from_json(std::string_view text, const std::string& file_name) {
  try {
    return Tokenizer(std::make_shared<const Description>(read_description(text)));
  } catch (const Error& error) {
    fail("{}: {}", file_name, error.what());
  }
}

std::vector<Token> Tokenizer::encode(std::string_view text) const {
  return encode_characters(*description_, from_utf8(text));
}

std::vector<Token> Tokenizer::encode(const std::vector<Piece>& pieces) const {
  std::string joined;
  for (const Piece& piece : pieces) {
    joined += piece.text;
  }
  Text text = from_utf8(joined);
  mark_plain(text, pieces);
  return encode_characters(*description_, std::move(text));
}

std::vector<Token> Tokenizer::with_special_tokens(std::vector<Token> ids) const {
  ids.insert(ids.begin(), description_->before.begin(), description_->before.end());
  ids.insert(ids.end(), description_->after.begin(), description_->after.end());
  return ids;
}

std::string Tokenizer::decode(std::span<const Token> ids, bool skips_special) const {
  std::string bytes;
  std::string fallback_run;
  bool is_first = true;
  for (const Token id : ids) {
    if (skips_special && is_special(id)) continue;
    const std::optional<Decoder::Output> output = decoded_token(*description_, id, is_first);
    if (!output) continue;
    is_first = false;
    if (output->is_fallback) {
      fallback_run += output->bytes;
    } else {
      bytes.append(text_of_fallback_run(std::exchange(fallback_run, {}))).append(output->bytes);
    }
  }
  bytes += text_of_fallback_run(fallback_run);

  const Decoder& decoder = description_->decoder;
  std::string text = decoder.take_characters(bytes, /*is_end=*/true);
  std::size_t allowance = decoder.strip_count;
  decoder.strip(text, allowance);
  return text;
}

std::optional<Token> Tokenizer::find(std::string_view token) const {
  const auto added = description_->added_ids.find(token);
  if (added != description_->added_ids.end()) return added->second;
  return description_->vocabulary.find(token);
}

std::size_t Tokenizer::size() const {
  const auto& added = description_->added_spellings;
  const Token added_limit = added.empty() ? 0 : added.rbegin()->first + 1;
  return std::max<std::size_t>(description_->vocabulary.id_limit(), added_limit);
}

bool Tokenizer::is_special(Token id) const { return description_->specials.has(id); }

std::string Tokenizer::bytes_of(Token id) const {
  return decoded_token(*description_, id, /*is_first=*/false).value_or(Decoder::Output{}).bytes;
}

StreamDecoder::StreamDecoder(Tokenizer tokenizer, std::span<const Token> context)
    : tokenizer_(std::move(tokenizer)), strippable_(tokenizer_.description().decoder.strip_count) {
  for (const Token id : context) {
    add(id);
  }
}

std::string StreamDecoder::add(Token id) {
  if (tokenizer_.is_special(id)) return {};
  const auto output = decoded_token(tokenizer_.description(), id, is_first_);
  if (!output) return {};
  is_first_ = false;
  pending_ += output->bytes;
  return release(/*is_end=*/false);
}

std::string StreamDecoder::finish() { return release(/*is_end=*/true); }

std::string StreamDecoder::release(bool is_end) {
  const Decoder& decoder = tokenizer_.description().decoder;
  std::string text = decoder.take_characters(pending_, is_end);
  decoder.strip(text, strippable_);
  return text;
}

}  // namespace dojo::tokenizer
