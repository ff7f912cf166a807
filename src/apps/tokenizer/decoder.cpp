#include "apps/tokenizer/decoder.h"

#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "apps/tokenizer/characters.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::tokenizer {
namespace {

constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";

constexpr auto kCleanUps = std::to_array<std::pair<std::string_view, std::string_view>>({
    {" .", "."},
    {" ?", "?"},
    {" !", "!"},
    {" ,", ","},
    {" ' ", "'"},
    {" n't", "n't"},
    {" 'm", "'m"},
    {" do not", " don't"},
    {" 's", "'s"},
    {" 've", "'ve"},
    {" 're", "'re"},
});

std::string replace_all(std::string_view text, std::string_view pattern, std::string_view content) {
  std::string result;
  for (auto at = text.find(pattern); at != std::string_view::npos; at = text.find(pattern)) {
    result.append(text.substr(0, at)).append(content);
    text.remove_prefix(at + pattern.size());
  }
  return result.append(text);
}

std::string word_piece_text(const Decoder& decoder, std::string text, bool is_first) {
  if (!is_first) {
    text = text.starts_with(decoder.pattern) ? text.substr(decoder.pattern.size()) : " " + text;
  }
  if (!decoder.cleans_up) return text;
  for (const auto& [pattern, content] : kCleanUps) {
    text = replace_all(text, pattern, content);
  }
  return text;
}

std::string respelt(const Decoder& decoder, std::string_view spelling, bool is_first) {
  switch (decoder.respelling) {
    case Decoder::Respelling::kNone: return std::string(spelling);
    case Decoder::Respelling::kSpaced: return std::string(is_first ? "" : " ").append(spelling);
    case Decoder::Respelling::kReplace:
      return replace_all(spelling, decoder.pattern, decoder.content);
    case Decoder::Respelling::kMetaspace:
      return replace_all(spelling, decoder.pattern, is_first ? decoder.content : " ");
    case Decoder::Respelling::kWordPiece:
      return word_piece_text(decoder, std::string(spelling), is_first);
  }
  internal_error("an unknown kind of decoder");
}

std::optional<char> fallback_byte(std::string_view token) {
  if (token.size() != 6 || !token.starts_with("<0x") || token.back() != '>') return std::nullopt;
  unsigned char byte = 0;
  if (std::from_chars(&token[3], &token[5], byte, 16).ptr != &token[5]) return std::nullopt;
  return static_cast<char>(byte);
}

/// How many of the first bytes could be the start of a character, when they are not a whole one.
std::size_t unfinished_length(std::string_view bytes) {
  // One of these endings is in range after any start.
  const auto can_be_finished = [](std::string_view start) {
    return first_character(std::string(start) + "\x80\x80\x80") ||
           first_character(std::string(start) + "\xBF\xBF\xBF");
  };
  std::size_t length = 0;
  while (length < bytes.size() && can_be_finished(bytes.substr(0, length + 1))) {
    ++length;
  }
  return length;
}

}  // namespace

Decoder::Output Decoder::output_of(std::string_view spelling, bool is_first) const {
  std::string text = respelt(*this, spelling, is_first);
  if (bytes == Bytes::kByteLevel) return {bytes_for_characters(text)};
  if (bytes == Bytes::kFallback) {
    if (const std::optional<char> byte = fallback_byte(text)) return {std::string(1, *byte), true};
  }
  return {std::move(text)};
}

std::string Decoder::take_characters(std::string& pending, bool is_end) const {
  std::string text;
  std::string_view rest = pending;
  while (!rest.empty()) {
    if (const std::optional<Character> character = first_character(rest)) {
      text += rest.substr(0, character->bytes);
      rest.remove_prefix(character->bytes);
      continue;
    }
    const std::size_t unfinished = unfinished_length(rest);
    if (unfinished == rest.size() && !is_end) break;
    text += kReplacementCharacter;
    rest.remove_prefix(bytes == Bytes::kByteLevel && unfinished > 0 ? unfinished : 1);
  }
  pending.erase(0, pending.size() - rest.size());
  return text;
}

void Decoder::strip(std::string& text, std::size_t& allowance) const {
  std::string_view rest = text;
  for (; allowance > 0 && rest.starts_with(stripped); --allowance) {
    rest.remove_prefix(stripped.size());
  }
  if (!rest.empty()) allowance = 0;
  text.erase(0, text.size() - rest.size());
}

std::string text_of_fallback_run(const std::string& bytes) {
  std::string_view rest = bytes;
  while (!rest.empty()) {
    const std::optional<Character> character = first_character(rest);
    if (!character) break;
    rest.remove_prefix(character->bytes);
  }
  if (rest.empty()) return bytes;
  std::string text;
  for (std::size_t count = 0; count < bytes.size(); ++count) {
    text += kReplacementCharacter;
  }
  return text;
}

}  // namespace dojo::tokenizer
