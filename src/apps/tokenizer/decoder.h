// From the spellings of tokens to text, in three stages: each token is respelt, then read as bytes,
// and then the start of the whole is stripped.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dojo::tokenizer {

struct Decoder {
  enum class Respelling { kNone, kSpaced, kReplace, kMetaspace, kWordPiece };
  enum class Bytes { kNone, kByteLevel, kFallback };

  struct Output {
    std::string bytes;
    /// Whether it is a token such as `<0x0A>`.
    bool is_fallback = false;
  };
  Output output_of(std::string_view spelling, bool is_first) const;

  /// Removes and returns the start of `pending` as valid UTF-8, with replacement characters. Unless
  /// this is the end, it leaves the start of a character that more bytes could finish.
  std::string take_characters(std::string& pending, bool is_end) const;
  /// `allowance` starts as `strip_count`, and carries over to the text's next part.
  void strip(std::string& text, std::size_t& allowance) const;

  Respelling respelling = Respelling::kNone;
  /// What Replace or Metaspace replaces, or WordPiece's prefix.
  std::string pattern;
  /// What Replace puts in its place, or Metaspace in the first token.
  std::string content;
  /// Whether WordPiece closes the space before punctuation.
  bool cleans_up = false;
  Bytes bytes = Bytes::kNone;
  std::string stripped;
  std::size_t strip_count = 0;
};

/// The text of a whole run of fallback tokens: a replacement character for each, if any is invalid.
std::string text_of_fallback_run(const std::string& bytes);

}  // namespace dojo::tokenizer
