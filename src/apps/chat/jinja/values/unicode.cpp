#include "apps/chat/jinja/values/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

constexpr char32_t kSharpS = 0xDF;
constexpr char32_t kDottedCapitalI = 0x130;
constexpr char32_t kDotAbove = 0x307;
constexpr char32_t kIotaBelow = 0x345;
constexpr char32_t kCapitalSigma = 0x3A3;
constexpr char32_t kIota = 0x3B9;
constexpr char32_t kFinalSigma = 0x3C2;

// Unicode's Other_Lowercase and Other_Uppercase, which utf8proc lacks, as pairs of first and last.
constexpr std::u32string_view kOtherLowercase =
    U"\xAA\xAA\xBA\xBA\x2B0\x2B8\x2C0\x2C1\x2E0\x2E4\x345\x345\x37A\x37A\x1D2C\x1D6A\x1D78\x1D78"
    U"\x1D9B\x1DBF\x2071\x2071\x207F\x207F\x2090\x209C\x2170\x217F\x24D0\x24E9\x2C7C\x2C7D"
    U"\xA69C\xA69D\xA770\xA770\xA7F8\xA7F9\xAB5C\xAB5F\x10780\x10780\x10783\x10785\x10787\x107B0"
    U"\x107B2\x107BA";
constexpr std::u32string_view kOtherUppercase =
    U"\x2160\x216F\x24B6\x24CF\x1F130\x1F149\x1F150\x1F169\x1F170\x1F189";
/// The punctuation that may stand inside a word.
constexpr std::u32string_view kInsideWords =
    U"'.:\xB7\x387\x55F\x5F4\x2018\x2019\x2024\x2027\xFE13\xFE52\xFE55\xFF07\xFF0E\xFF1A";

bool is_in_ranges(char32_t code, std::u32string_view ranges) {
  for (std::size_t first = 0; first < ranges.size() && ranges[first] <= code; first += 2) {
    if (code <= ranges[first + 1]) return true;
  }
  return false;
}

/// As `Lu` or `Nd`.
std::string_view category(char32_t code) {
  return {utf8proc_category_string(static_cast<utf8proc_int32_t>(code)), 2};
}

char32_t mapped(utf8proc_int32_t (*mapping)(utf8proc_int32_t), char32_t code) {
  return static_cast<char32_t>(mapping(static_cast<utf8proc_int32_t>(code)));
}

bool is_lower(char32_t code) {
  return category(code) == "Ll" || is_in_ranges(code, kOtherLowercase);
}
bool is_upper(char32_t code) {
  return category(code) == "Lu" || is_in_ranges(code, kOtherUppercase);
}
bool is_cased(char32_t code) { return is_lower(code) || is_upper(code) || category(code) == "Lt"; }

bool is_case_ignorable(Char character) {
  Budget::spend();
  const std::string_view kind = category(character.code);
  return kind == "Mn" || kind == "Me" || kind == "Cf" || kind == "Lm" || kind == "Sk" ||
         kInsideWords.find(character.code) != std::u32string_view::npos;
}

bool ends_word(TextView text, std::size_t position) {
  const TextView before = text.first(position);
  const TextView after = text.subspan(position + 1);
  const auto previous = std::find_if_not(before.rbegin(), before.rend(), is_case_ignorable);
  const auto next = std::find_if_not(after.begin(), after.end(), is_case_ignorable);
  return previous != before.rend() && is_cased(previous->code) &&
         (next == after.end() || !is_cased(next->code));
}

/// The letters that a small one stands for, as `ss` for `ß`. Such a letter has no single capital.
std::u32string expansion(char32_t code) {
  if (code < kSharpS || is_upper(code)) return {code};
  std::array<utf8proc_int32_t, 4> folded{};
  const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code), folded.data(),
                                             folded.size(), UTF8PROC_CASEFOLD, nullptr);
  if (count < 2) return {code};
  return {folded.begin(), folded.begin() + count};
}

void append_lower(Text& result, TextView text, std::size_t position) {
  const Char character = text[position];
  const bool is_final = character.code == kCapitalSigma && ends_word(text, position);
  const char32_t code = is_final ? kFinalSigma : mapped(utf8proc_tolower, character.code);
  result.push_back({code, character.is_from_data});
  if (character.code == kDottedCapitalI) result.push_back({kDotAbove, character.is_from_data});
}

void append_title(Text& result, Char character) {
  const char32_t simple = mapped(utf8proc_totitle, character.code);
  std::u32string codes = expansion(character.code);
  if (codes.size() == 1 || category(simple) == "Lt") {
    codes = {simple};
  } else {
    char32_t& first_letter =
        *std::ranges::find_if(codes, [](char32_t code) { return category(code) == "Ll"; });
    first_letter = mapped(utf8proc_totitle, first_letter);
    if (codes.back() == kIota) codes.back() = kIotaBelow;
  }
  for (const char32_t code : codes) {
    result.push_back({code, character.is_from_data});
  }
}

/// In lower case, but for the positions that start a word.
template <class Test>
Text with_initials(TextView text, Test starts_word) {
  Budget::spend(text.size());
  Text result;
  for (std::size_t position = 0; position < text.size(); ++position) {
    if (starts_word(position)) {
      append_title(result, text[position]);
    } else {
      append_lower(result, text, position);
    }
  }
  return result;
}

bool has_only_case(TextView text, bool (*is_of_case)(char32_t)) {
  Budget::spend(text.size());
  bool has_letter = false;
  for (const Char character : text) {
    if (!is_cased(character.code)) continue;
    if (!is_of_case(character.code)) return false;
    has_letter = true;
  }
  return has_letter;
}

}  // namespace

bool is_space(char32_t code) {
  if (code < 0x80) return (code >= '\t' && code <= '\r') || (code >= 0x1C && code <= ' ');
  return code == 0x85 || category(code)[0] == 'Z';
}

bool is_line_break(char32_t code) {
  return is_in_ranges(code, U"\n\r\x1C\x1E\x85\x85\x2028\x2029");
}

bool is_printable(char32_t code) {
  return code == ' ' || (category(code)[0] != 'C' && category(code)[0] != 'Z');
}

bool is_alphabetic(char32_t code) { return category(code)[0] == 'L'; }
bool is_alphanumeric(char32_t code) { return is_alphabetic(code) || category(code)[0] == 'N'; }
bool is_decimal(char32_t code) { return category(code) == "Nd"; }

bool is_digit(char32_t code) {
  if (category(code) == "No") fail("isdigit of U+{:04X} is not supported", std::uint32_t{code});
  return is_decimal(code);
}

bool is_lower_case(TextView text) { return has_only_case(text, is_lower); }
bool is_upper_case(TextView text) { return has_only_case(text, is_upper); }

Text lower_cased(TextView text) {
  return with_initials(text, [](std::size_t) { return false; });
}

Text upper_cased(TextView text) {
  Budget::spend(text.size());
  Text result;
  for (const Char character : text) {
    for (const char32_t code : expansion(character.code)) {
      result.push_back({mapped(utf8proc_toupper, code), character.is_from_data});
    }
  }
  return result;
}

Text capitalised(TextView text) {
  return with_initials(text, [](std::size_t position) { return position == 0; });
}

Text title_cased(TextView text) {
  return with_initials(text, [text](std::size_t position) {
    return position == 0 || !is_cased(text[position - 1].code);
  });
}

}  // namespace dojo::chat::jinja
