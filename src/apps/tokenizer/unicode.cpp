#include "apps/tokenizer/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "apps/tokenizer/unicode_changes.h"

namespace dojo::tokenizer {
namespace {

/// In the order of utf8proc_category_t.
constexpr std::array<std::string_view, kCategoryCount> kCategoryNames{
    "Cn", "Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc", "Me", "Nd", "Nl", "No", "Pc", "Pd", "Ps",
    "Pe", "Pi", "Pf", "Po", "Sm", "Sc", "Sk", "So", "Zs", "Zl", "Zp", "Cc", "Cf", "Cs", "Co"};

/// The joiners, and the letters in circles and squares.
constexpr auto kOtherWordCharacters = std::to_array<CodeRange>({{0x200C, 0x200D},
                                                                {0x24B6, 0x24E9},
                                                                {0x1F130, 0x1F149},
                                                                {0x1F150, 0x1F169},
                                                                {0x1F170, 0x1F189}});

constexpr auto kAsciiPunctuation =
    std::to_array<CodeRange>({{'!', '/'}, {':', '@'}, {'[', '`'}, {'{', '~'}});

constexpr auto kBertChinese = std::to_array<CodeRange>({{0x3400, 0x4DBF},
                                                        {0x4E00, 0x9FFF},
                                                        {0xF900, 0xFAFF},
                                                        {0x20000, 0x2A6DF},
                                                        {0x2A700, 0x2B81F},
                                                        {0x2B920, 0x2CEAF},
                                                        {0x2F800, 0x2FA1F}});

/// The ranges are sorted.
template <class Range, std::size_t kCount>
const Range* range_holding(const std::array<Range, kCount>& ranges, char32_t code) {
  if (code < ranges.front().first) return nullptr;
  const auto found = std::ranges::lower_bound(ranges, code, {}, &CodeRange::last);
  return found != ranges.end() && found->holds(code) ? &*found : nullptr;
}

utf8proc_int32_t as_signed(char32_t code) { return static_cast<utf8proc_int32_t>(code); }

std::string_view bert_category(char32_t code) {
  // These have since moved to other categories.
  if (code == 0x166D || code == 0x111C9) return "Po";
  if (code == 0x1734 || code == 0x1171E) return "Mn";
  if (range_holding(kUnknownToBert, code) || range_holding(kCategoriesOfUnicode16, code)) {
    return "Cn";
  }
  return kCategoryNames[category_of(code)];
}

bool is_left_by_normal_forms(char32_t code) {
  if (code < 0xC0 || range_holding(kUnknownToNormalForms, code)) return true;
  return range_holding(kCategoriesOfUnicode16, code) != nullptr;
}

int combining_class_of(char32_t character) { return combining_class(code_of(character)); }

/// Stably. utf8proc's own sort takes quadratic time.
void sort_by_class(std::span<char32_t> marks) {
  std::map<int, Text> marks_of_class;
  for (const char32_t mark : marks) {
    marks_of_class[combining_class_of(mark)] += mark;
  }
  auto place = marks.begin();
  for (const auto& [order, group] : marks_of_class) {
    place = std::ranges::copy(group, place).out;
  }
}

void sort_marks(Text& text) {
  const auto is_mark = [](char32_t character) { return combining_class_of(character) != 0; };
  for (auto start = text.begin(); start != text.end();) {
    start = std::find_if(start, text.end(), is_mark);
    const auto end = std::find_if_not(start, text.end(), is_mark);
    if (end - start > 1) sort_by_class({start, end});
    start = end;
  }
}

std::optional<char32_t> composite_of(char32_t starter, char32_t next) {
  // utf8proc takes this vowel for an empty final consonant.
  constexpr char32_t kBeforeHangulFinals = 0x11A7;
  if (next == kBeforeHangulFinals || is_left_by_normal_forms(next)) return std::nullopt;
  std::array pair{as_signed(starter), as_signed(next)};
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  if (utf8proc_normalize_utf32(pair.data(), 2, options) != 1) return std::nullopt;
  const auto composite = static_cast<char32_t>(pair[0]);
  if (is_left_by_normal_forms(composite)) return std::nullopt;
  return composite;
}

}  // namespace

int category_of(char32_t code) {
  const CategoryChange* change = range_holding(kCategoriesOfUnicode16, code);
  return change ? change->category : utf8proc_category(as_signed(code));
}

std::uint32_t categories_named(std::string_view name) {
  std::uint32_t categories = 0;
  for (int category = 0; category < kCategoryCount; ++category) {
    if (!name.empty() && kCategoryNames[category].starts_with(name)) categories |= 1U << category;
  }
  return categories;
}

bool is_whitespace(char32_t code) { return range_holding(kWhitespace, code) != nullptr; }

bool is_word_character(char32_t code) {
  const std::string_view name = kCategoryNames[category_of(code)];
  if (name[0] == 'L' || name[0] == 'M' || name == "Nd" || name == "Nl" || name == "Pc") return true;
  return range_holding(kOtherWordCharacters, code) != nullptr;
}

bool is_bert_control(char32_t code) {
  if (code == '\t' || code == '\n' || code == '\r') return false;
  const std::string_view name = bert_category(code);
  return name == "Cc" || name == "Cf" || name == "Co" || code == 0xFFFD;
}

bool is_bert_accent(char32_t code) { return bert_category(code) == "Mn"; }

bool is_bert_punctuation(char32_t code) {
  return range_holding(kAsciiPunctuation, code) || bert_category(code)[0] == 'P';
}

bool is_bert_chinese(char32_t code) { return range_holding(kBertChinese, code) != nullptr; }

Text to_lower_case(TextView text) {
  constexpr char32_t kCapitalDottedI = 0x130;
  constexpr char32_t kDotAbove = 0x307;
  Text lower;
  for (const char32_t character : text) {
    const utf8proc_int32_t code = as_signed(code_of(character));
    const CaseChange* change = range_holding(kCasesOfUnicode17, code_of(character));
    const utf8proc_int32_t small = change ? code + change->to_lower : utf8proc_tolower(code);
    lower += static_cast<char32_t>(small) | flags_of(character);
    if (code_of(character) == kCapitalDottedI) lower += kDotAbove | flags_of(character);
  }
  return lower;
}

int combining_class(char32_t code) {
  if (is_left_by_normal_forms(code)) return 0;
  return utf8proc_get_property(as_signed(code))->combining_class;
}

Text to_nfd(TextView text) {
  Text decomposed;
  for (const char32_t character : text) {
    if (is_left_by_normal_forms(code_of(character))) {
      decomposed += character;
      continue;
    }
    std::array<utf8proc_int32_t, 4> parts{};
    const utf8proc_ssize_t count = utf8proc_decompose_char(
        as_signed(code_of(character)), parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
    for (utf8proc_ssize_t index = 0; index < count; ++index) {
      decomposed += static_cast<char32_t>(parts.at(index)) | flags_of(character);
    }
  }
  sort_marks(decomposed);
  if (!text.empty()) decomposed.front() |= text.front() & kFirst;
  return decomposed;
}

Text to_nfc(TextView text) {
  Text composed;
  std::size_t starter = Text::npos;
  int last_class = 0;
  for (const char32_t character : to_nfd(text)) {
    const int own_class = combining_class_of(character);
    if (starter != Text::npos && (last_class == 0 || last_class < own_class)) {
      if (const auto composite = composite_of(code_of(composed[starter]), code_of(character))) {
        composed[starter] = *composite | flags_of(composed[starter] | character);
        continue;
      }
    }
    if (own_class == 0) starter = composed.size();
    last_class = own_class;
    composed += character;
  }
  return composed;
}

}  // namespace dojo::tokenizer
