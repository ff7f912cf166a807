// Text to tokens and back, as Hugging Face's `tokenizers` does for a tokenizer.json.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dojo::tokenizer {

using Token = std::int32_t;

/// Text, and whether special tokens in it are recognised; if not they stay text.
struct Piece {
  std::string text;
  bool may_hold_special = true;
};

struct Description;

/// Immutable, cheap to copy, and safe to share among threads.
class Tokenizer {
 public:
  /// Fails, naming the file and the setting, on what it does not understand. The file's padding
  /// and truncation are not applied: as in `transformers`, they are the caller's to choose.
  static Tokenizer from_json(std::string_view text, const std::string& file_name);

  /// Adds no special token. Fails, with the offset, on invalid UTF-8.
  std::vector<Token> encode(std::string_view text) const;
  /// As encode() of the joined text, except that no special token is made from any part of a piece
  /// that may not hold one. A character that the vocabulary lacks still gives the unknown token.
  std::vector<Token> encode(const std::vector<Piece>& pieces) const;
  /// Applies the post-processor to one sequence.
  std::vector<Token> with_special_tokens(std::vector<Token> ids) const;
  /// Ids beyond the vocabulary give nothing.
  std::string decode(std::span<const Token> ids, bool skips_special = false) const;

  /// `token` is spelt as in the file.
  std::optional<Token> find(std::string_view token) const;
  /// One more than the largest id.
  std::size_t size() const;
  bool is_special(Token id) const;
  /// The raw bytes that it adds in the middle of a text.
  std::string bytes_of(Token id) const;

  const Description& description() const { return *description_; }

 private:
  explicit Tokenizer(std::shared_ptr<const Description> description)
      : description_(std::move(description)) {}

  std::shared_ptr<const Description> description_;
};

/// Decodes a token at a time, in whole UTF-8 characters, and skips special tokens. In all it gives
/// what decode() gives, with one exception: decode() replaces the whole of a run of `<0xNN>` tokens
/// if any is invalid, whereas this has already given the valid characters among them.
class StreamDecoder {
 public:
  /// `context` is the tokens before, so that a leading space is right.
  StreamDecoder(Tokenizer tokenizer, std::span<const Token> context);

  std::string add(Token id);
  /// Replacement characters for the start of a character that never ended.
  std::string finish();

 private:
  std::string release(bool is_end);

  Tokenizer tokenizer_;
  bool is_first_ = true;
  /// How many more leading characters the decoder may strip.
  std::size_t strippable_;
  std::string pending_;
};

}  // namespace dojo::tokenizer
