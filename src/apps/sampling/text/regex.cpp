#include "apps/sampling/text/regex.h"

#include <utf8proc.h>

namespace dojo::sampling {
namespace {

constexpr int kDeepestGroup = 64;
constexpr std::uint32_t kMostRepeats = 100'000;

struct CharacterClass {
  /// In every dialect.
  CharacterSet sure;
  /// In some dialect.
  CharacterSet possible;

  static CharacterClass of(CharacterRange range) {
    const CharacterSet set = intersection_of({range}, all_characters());
    return {set, set};
  }
  CharacterClass opposite() const { return {complement_of(possible), complement_of(sure)}; }
};

CharacterSet of_categories(utf8proc_category_t first, utf8proc_category_t last) {
  // Beyond this there are only tags, selectors and characters for private use.
  constexpr char32_t kEndOfScripts = 0x40000;
  CharacterSet set;
  for (char32_t character = 0; character < kEndOfScripts; ++character) {
    const utf8proc_category_t category =
        utf8proc_category(static_cast<utf8proc_int32_t>(character));
    if (category < first || category > last) continue;
    if (set.empty() || set.back().last + 1 != character) set.push_back({character, character});
    set.back().last = character;
  }
  return set;
}

CharacterClass digit_class() {
  static const CharacterSet any = of_categories(UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_ND);
  return {{{'0', '9'}}, any};
}

CharacterClass word_class() {
  // Letters, marks, numbers and connecting punctuation.
  static const CharacterSet any = of_categories(UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_PC);
  return {{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}, any};
}

CharacterClass space_class() {
  const CharacterSet sure{{'\t', '\r'},     {' ', ' '},       {0xA0, 0xA0},
                          {0x1680, 0x1680}, {0x2000, 0x200A}, {0x2028, 0x2029},
                          {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}};
  return {sure, union_of(sure, {{0x1C, 0x1F}, {0x85, 0x85}, {0xFEFF, 0xFEFF}})};
}

class RegexParser {
 public:
  RegexParser(std::string_view pattern, Budget& budget)
      : text_(characters_of(pattern)), budget_(budget) {}

  Regex parse() {
    Regex regex = alternatives(0);
    if (!is_at_end()) refuse("a ')' that closes nothing");
    return regex;
  }

 private:
  [[noreturn]] void refuse(std::string_view what) const {
    fail("it has {}, near character {}", what, std::max<std::size_t>(position_, 1));
  }

  bool is_at_end() const { return position_ == text_.size(); }
  bool is_at(std::u32string_view text) const {
    return std::u32string_view(text_).substr(position_).starts_with(text);
  }

  bool accept(std::u32string_view text) {
    if (!is_at(text)) return false;
    position_ += text.size();
    return true;
  }

  char32_t take() {
    if (is_at_end()) refuse("an unfinished group, class or escape");
    return text_[position_++];
  }

  Regex alternatives(int depth) {
    if (depth > kDeepestGroup) refuse(fmt::format("groups more than {} deep", kDeepestGroup));
    Regex regex{.kind = Regex::Kind::kAlternatives};
    do {
      Regex& sequence = regex.parts.emplace_back();
      while (!is_at_end() && !is_at(U"|") && !is_at(U")")) {
        sequence.parts.push_back(repeated(atom(depth)));
      }
    } while (accept(U"|"));
    return regex;
  }

  Regex atom(int depth) {
    if (accept(U"^")) return {.kind = Regex::Kind::kStart};
    if (accept(U"$")) return {.kind = Regex::Kind::kEnd};
    if (accept(U"(")) return group(depth);
    if (repeats()) refuse("a quantifier with nothing to repeat");
    Regex regex{.kind = Regex::Kind::kCharacter};
    if (accept(U".")) {
      regex.characters = complement_of({{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}});
    } else {
      regex.characters = (accept(U"[") ? bracketed_class() : class_member()).sure;
    }
    budget_.spend(8 + regex.characters.size());
    return regex;
  }

  Regex group(int depth) {
    if (is_at(U"?=") || is_at(U"?!") || is_at(U"?<=") || is_at(U"?<!")) {
      refuse("a lookahead or lookbehind, which is not supported");
    }
    if (accept(U"?<") || accept(U"?P<")) {
      while (take() != '>') {
      }
    } else if (!accept(U"?:") && is_at(U"?")) {
      refuse("flags or a special group, which are not supported");
    }
    Regex regex = alternatives(depth + 1);
    take();
    return regex;
  }

  Regex repeated(Regex part) {
    const std::optional<Count> count = repeats();
    if (!count) return part;
    // Laziness changes which match is found, but not whether there is one.
    accept(U"?");
    Regex regex{.kind = Regex::Kind::kRepeat, .repeats = *count};
    regex.parts.push_back(std::move(part));
    return regex;
  }

  std::optional<Count> repeats() {
    if (accept(U"*")) return Count{0, kUnlimited};
    if (accept(U"+")) return Count{1, kUnlimited};
    if (accept(U"?")) return Count{0, 1};
    if (is_at(U"{,")) refuse("a count with no lower limit, on which dialects differ");
    const std::size_t start = position_;
    const std::optional<std::uint32_t> least = accept(U"{") ? number() : std::nullopt;
    if (least) {
      const std::uint32_t most = accept(U",") ? number().value_or(kUnlimited) : *least;
      if (most < *least) refuse("counts that are out of order");
      if (accept(U"}")) return Count{*least, most};
    }
    position_ = start;
    return std::nullopt;
  }

  std::optional<std::uint32_t> number() {
    const std::size_t start = position_;
    std::uint32_t value = 0;
    while (!is_at_end() && is_decimal_digit(text_[position_])) {
      value = value * 10 + (take() - '0');
      if (value > kMostRepeats) refuse(fmt::format("a count above {}", kMostRepeats));
    }
    return position_ == start ? std::nullopt : std::optional(value);
  }

  CharacterClass bracketed_class() {
    const bool is_negated = accept(U"^");
    if (is_at(U"]") || is_at(U"[:")) refuse("an empty or POSIX class, on which dialects differ");
    CharacterClass all;
    while (!accept(U"]")) {
      const CharacterClass members = class_range();
      all = {union_of(all.sure, members.sure), union_of(all.possible, members.possible)};
      budget_.spend(all.possible.size());
    }
    return is_negated ? all.opposite() : all;
  }

  CharacterClass class_range() {
    if (std::optional<CharacterClass> named = named_class()) return *named;
    const char32_t first = character();
    const char32_t last = !is_at(U"-]") && accept(U"-") ? character() : first;
    if (last < first) refuse("a range that is out of order");
    return CharacterClass::of({first, last});
  }

  CharacterClass class_member() {
    if (std::optional<CharacterClass> named = named_class()) return *named;
    const char32_t only = character();
    return CharacterClass::of({only, only});
  }

  std::optional<CharacterClass> named_class() {
    if (accept(U"\\d")) return digit_class();
    if (accept(U"\\D")) return digit_class().opposite();
    if (accept(U"\\w")) return word_class();
    if (accept(U"\\W")) return word_class().opposite();
    if (accept(U"\\s")) return space_class();
    if (accept(U"\\S")) return space_class().opposite();
    return std::nullopt;
  }

  char32_t character() {
    if (!accept(U"\\")) return take();
    if (accept(U"x")) return hexadecimal(2);
    if (accept(U"u")) return unicode_escape();
    const char32_t letter = take();
    constexpr std::u32string_view kLetters = U"tnvfr";
    if (const std::size_t found = kLetters.find(letter); found != std::u32string_view::npos) {
      return static_cast<char32_t>('\t' + found);
    }
    const bool is_letter = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
    if (is_letter || is_decimal_digit(letter)) {
      refuse(fmt::format("\\{}, which is not supported there", static_cast<char>(letter)));
    }
    return letter;
  }

  char32_t unicode_escape() {
    const char32_t unit = hexadecimal(4);
    if (unit >= 0xD800 && unit <= 0xDFFF) refuse("a surrogate, on which dialects differ");
    return unit;
  }

  char32_t hexadecimal(int digits) {
    char32_t value = 0;
    for (int count = 0; count < digits; ++count) {
      const std::optional<char32_t> digit = hexadecimal_digit(take());
      if (!digit) refuse(fmt::format("an escape that needs {} hexadecimal digits", digits));
      value = value * 16 + *digit;
    }
    return value;
  }

  std::u32string text_;
  std::size_t position_ = 0;
  Budget& budget_;
};

}  // namespace

Regex parse_regex(std::string_view pattern, Budget& budget) {
  return RegexParser(pattern, budget).parse();
}

}  // namespace dojo::sampling
