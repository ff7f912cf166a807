#include "apps/tokenizer/steps.h"

#include "apps/tokenizer/unicode.h"
#include "support/error.h"

namespace dojo::tokenizer {
namespace {

/// A pattern such as `a*b|a` reads far ahead again and again. Those of real tokenizers read a
/// character at most four times.
constexpr std::size_t kMostReadsPerCharacter = 256;
constexpr std::size_t kFreeReads = 1 << 24;

void append_with_flags(Text& text, TextView codes, char32_t flags) {
  for (const char32_t code : codes) {
    text += code | flags;
  }
}

Text cleaned_for_bert(TextView text) {
  Text result;
  for (const char32_t character : text) {
    if (is_bert_control(code_of(character))) continue;
    result += is_whitespace(code_of(character)) ? ' ' | flags_of(character) : character;
  }
  return result;
}

Text with_chinese_spaced(TextView text) {
  Text result;
  for (const char32_t character : text) {
    if (is_bert_chinese(code_of(character))) {
      append_with_flags(result, Text{' ', character, ' '}, flags_of(character));
    } else {
      result += character;
    }
  }
  return result;
}

Text without_accents(TextView text) {
  Text result = to_nfd(text);
  std::erase_if(result, [](char32_t character) { return is_bert_accent(code_of(character)); });
  return result;
}

Text with_replacements(const Step& step, TextView text) {
  Text result;
  while (!text.empty()) {
    if (starts_with_codes(text, step.pattern)) {
      const TextView match = text.substr(0, step.pattern.size());
      const char32_t flags = flags_of(match.back()) | (has_plain(match) ? kPlain : 0);
      append_with_flags(result, step.content, flags);
      text.remove_prefix(match.size());
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result;
}

Text with_prefix(const Step& step, TextView text) {
  const bool has_it = !step.pattern.empty() && starts_with_codes(text, step.pattern);
  const bool wants_it = step.kind == Step::Kind::kPrepend || (text.front() & kFirst) != 0;
  Text result;
  if (wants_it && !has_it) append_with_flags(result, step.content, flags_of(text.front()));
  return result.append(text);
}

Text as_bytes(TextView text) {
  Text result;
  result.reserve(text.size());
  for (const char32_t character : text) {
    for (const unsigned char byte : to_utf8({&character, 1})) {
      result += character_for_byte(byte) | flags_of(character);
    }
  }
  return result;
}

Text rewritten(const Step& step, TextView text) {
  switch (step.kind) {
    case Step::Kind::kNfc: return to_nfc(text);
    case Step::Kind::kNfd: return to_nfd(text);
    case Step::Kind::kLowerCase: return to_lower_case(text);
    case Step::Kind::kCleanForBert: return cleaned_for_bert(text);
    case Step::Kind::kSpaceChinese: return with_chinese_spaced(text);
    case Step::Kind::kStripAccents: return without_accents(text);
    case Step::Kind::kReplace: return with_replacements(step, text);
    case Step::Kind::kPrepend:
    case Step::Kind::kPrependToFirst: return with_prefix(step, text);
    case Step::Kind::kToBytes: return as_bytes(text);
    case Step::Kind::kSplit: break;
  }
  internal_error("a split is no rewrite");
}

Regex::Match match_at_start(const Splitter& splitter, TextView text) {
  if (splitter.regex) return splitter.regex->match(text);
  return {.length = splitter.is_delimiter(code_of(text.front())) ? 1U : 0U};
}

template <class Take>
void split_into_words(const Splitter& splitter, TextView text, const Take& take) {
  std::size_t word_start = 0;
  std::size_t reads = 0;
  bool was_match = false;
  for (std::size_t position = 0; position < text.size();) {
    const Regex::Match match = match_at_start(splitter, text.substr(position));
    reads += match.characters_read;
    if (reads > kFreeReads + kMostReadsPerCharacter * text.size()) {
      fail("the tokenizer's pattern takes quadratic time on this text");
    }
    const bool is_match = match.length > 0;
    if ((was_match || is_match) && !splitter.joins(was_match, is_match)) {
      if (splitter.keeps(was_match)) take(text.substr(word_start, position - word_start));
      word_start = position;
    }
    was_match = is_match;
    position += is_match ? match.length : 1;
  }
  if (splitter.keeps(was_match)) take(text.substr(word_start));
}

}  // namespace

bool Splitter::joins(bool previous_is_match, bool is_match) const {
  const bool after_delimiter = previous_is_match != is_inverted;
  const bool is_a_delimiter = is_match != is_inverted;
  switch (behavior) {
    case Behavior::kIsolated:
    case Behavior::kRemoved: return false;
    case Behavior::kMergedWithPrevious: return is_a_delimiter && !after_delimiter;
    case Behavior::kMergedWithNext: return after_delimiter && !is_a_delimiter;
    case Behavior::kContiguous: return after_delimiter == is_a_delimiter;
  }
  internal_error("an unknown way to split");
}

bool Splitter::keeps(bool is_match) const {
  return behavior != Behavior::kRemoved || is_match == is_inverted;
}

std::size_t growth_of(const Step& step) {
  switch (step.kind) {
    case Step::Kind::kCleanForBert:
    case Step::Kind::kSplit: return 1;
    case Step::Kind::kLowerCase: return 2;
    case Step::Kind::kNfc:
    case Step::Kind::kSpaceChinese: return 3;
    case Step::Kind::kNfd:
    case Step::Kind::kStripAccents:
    case Step::Kind::kToBytes: return 4;
    case Step::Kind::kReplace:
      return step.content.empty() ? 1 : 1 + (step.content.size() - 1) / step.pattern.size();
    case Step::Kind::kPrepend:
    case Step::Kind::kPrependToFirst: return 1 + step.content.size();
  }
  internal_error("an unknown kind of step");
}

void for_each_word(std::span<const Step> steps, TextView text,
                   const std::function<void(TextView)>& take) {
  if (text.empty()) return;
  if (steps.empty()) return take(text);
  const auto go_on = [&](TextView word) { for_each_word(steps.subspan(1), word, take); };
  if (steps.front().kind == Step::Kind::kSplit) {
    split_into_words(steps.front().splitter, text, go_on);
  } else {
    go_on(rewritten(steps.front(), text));
  }
}

}  // namespace dojo::tokenizer
