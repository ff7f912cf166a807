#include "apps/tokenizer/regex_syntax.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace dojo::tokenizer {
namespace {

constexpr std::size_t kLongestPattern = 2000;
constexpr int kDeepestGroup = 32;
constexpr int kMostRepeats = 1000;

using NodeKind = RegexNode::Kind;

bool is_among(char32_t code, TextView codes) { return codes.find(code) != TextView::npos; }
bool is_ascii_letter(char32_t code) { return CodeRange{'a', 'z'}.holds(code | 0x20); }

bool can_be_empty(const RegexNode& node) {
  switch (node.kind) {
    case NodeKind::kCharacter: return false;
    case NodeKind::kLookahead: return true;
    case NodeKind::kSequence: return std::ranges::all_of(node.parts, can_be_empty);
    case NodeKind::kChoice: return std::ranges::any_of(node.parts, can_be_empty);
    case NodeKind::kRepeat: return node.least == 0;
  }
  internal_error("an unknown kind of pattern");
}

void add_all_but_whitespace(CharacterSet& set) {
  char32_t next = 0;
  for (const CodeRange& range : kWhitespace) {
    set.ranges.push_back({next, range.first - 1});
    next = range.last + 1;
  }
  set.ranges.push_back({next, kLastCode});
}

void add_other_cases(CharacterSet& set) {
  constexpr char32_t kLongS = 0x17F;
  constexpr char32_t kKelvin = 0x212A;
  Text others;
  for (char32_t small = 'a'; small <= 'z'; ++small) {
    const char32_t capital = small - 0x20;
    const auto has_letter = [&](CodeRange range) {
      return range.holds(small) || range.holds(capital);
    };
    if (std::ranges::none_of(set.ranges, has_letter)) continue;
    others += {small, capital};
    if (small == 's') others += kLongS;
    if (small == 'k') others += kKelvin;
  }
  for (const char32_t code : others) {
    set.ranges.push_back({code, code});
  }
}

class RegexParser {
 public:
  explicit RegexParser(TextView pattern) : pattern_(pattern) {}

  RegexSyntax parse() && {
    RegexNode root = choice(0);
    if (take(U")")) refuse("an unmatched ')'");
    if (can_be_empty(root)) fail("a pattern that matches empty text is not supported");
    return {std::move(root), std::move(sets_)};
  }

 private:
  [[noreturn]] void refuse(std::string_view what) const {
    fail("{} is not supported, at character {} of the pattern", what, position_);
  }
  [[noreturn]] void refuse_since(std::size_t start) const {
    refuse(in_quotes(to_utf8(pattern_.substr(start, position_ - start))));
  }

  bool is_at_end() const { return position_ == pattern_.size(); }
  bool is_at_any(TextView codes) const {
    return !is_at_end() && is_among(pattern_[position_], codes);
  }
  bool is_at(TextView text) const { return pattern_.substr(position_).starts_with(text); }

  bool take(TextView text) {
    if (!is_at(text)) return false;
    position_ += text.size();
    return true;
  }

  char32_t next() {
    if (is_at_end()) fail("the pattern is cut short");
    return pattern_[position_++];
  }

  RegexNode choice(int depth) {
    if (depth > kDeepestGroup) refuse(fmt::format("nesting over {} deep", kDeepestGroup));
    RegexNode node{NodeKind::kChoice};
    do {
      RegexNode sequence{NodeKind::kSequence};
      while (!is_at_end() && !is_at_any(U"|)")) {
        sequence.parts.push_back(repeated(take(U"(") ? group(depth) : character()));
      }
      node.parts.push_back(std::move(sequence));
    } while (take(U"|"));
    return node;
  }

  RegexNode group(int depth) {
    const std::size_t start = position_ - 1;
    if (is_at(U"?!") || is_at(U"?=")) return lookahead();
    const bool ignored_case = ignores_case_;
    if (take(U"?i:")) {
      ignores_case_ = true;
    } else if (!take(U"?:") && take(U"?")) {
      next();
      refuse_since(start);
    }
    RegexNode node = choice(depth + 1);
    next();
    ignores_case_ = ignored_case;
    return node;
  }

  RegexNode lookahead() {
    const bool is_negative = is_at(U"?!");
    position_ += 2;
    RegexNode node = character();
    if (!take(U")")) refuse("a lookahead of more than one character");
    node.kind = NodeKind::kLookahead;
    node.is_negative = is_negative;
    return node;
  }

  RegexNode repeated(RegexNode part) {
    if (!is_at_any(U"?*+{")) return part;
    RegexNode node{NodeKind::kRepeat};
    const char32_t sign = next();
    if (sign == '?') node.most = 1;
    if (sign == '+') node.least = 1;
    if (sign == '{') read_bounds(node);
    if (is_at_any(U"?*+{")) refuse("a lazy or possessive repeat");
    if (can_be_empty(part)) refuse("a repeat of what can be empty");
    node.parts.push_back(std::move(part));
    return node;
  }

  void read_bounds(RegexNode& node) {
    node.least = number();
    if (!take(U",")) {
      node.most = node.least;
    } else if (!is_at(U"}")) {
      node.most = number();
    }
    if (!take(U"}") || node.most.value_or(node.least) < node.least) refuse("this form of '{'");
  }

  int number() {
    constexpr TextView kDigits = U"0123456789";
    if (!is_at_any(kDigits)) refuse("this form of '{'");
    int value = 0;
    while (is_at_any(kDigits)) {
      value = 10 * value + static_cast<int>(next() - '0');
      if (value > kMostRepeats) refuse(fmt::format("a count over {}", kMostRepeats));
    }
    return value;
  }

  RegexNode character() {
    CharacterSet set;
    if (take(U"[")) {
      set = bracketed_set();
    } else if (take(U".")) {
      set = {.ranges = {{'\n', '\n'}}, .is_negated = true};
    } else if (is_at_any(U"^$?*+{()|")) {
      refuse_since(position_++);
    } else if (!take_named_set(set)) {
      if (ignores_case_) refuse_ligature();
      const char32_t code = literal();
      set.ranges.push_back({code, code});
    }
    if (ignores_case_) ignore_case(set);
    if (sets_.size() == kMostCharacterSets) {
      refuse(fmt::format("having over {} characters and sets", kMostCharacterSets));
    }
    sets_.push_back(std::move(set));
    return {.kind = NodeKind::kCharacter, .set = sets_.size() - 1};
  }

  /// Oniguruma would match one character, such as ß, with these two.
  void refuse_ligature() const {
    const Text pair = to_lower_case(pattern_.substr(position_, 2));
    for (const TextView ligature : {U"ss", U"st", U"ff", U"fi", U"fl"}) {
      if (pair == ligature) refuse(fmt::format("ignoring the case of '{}'", to_utf8(pair)));
    }
  }

  void ignore_case(CharacterSet& set) const {
    const auto is_ascii = [](CodeRange range) { return range.last < 0x80; };
    if (set.is_negated || set.categories != 0 || !std::ranges::all_of(set.ranges, is_ascii)) {
      refuse("ignoring case beyond ASCII");
    }
    add_other_cases(set);
  }

  CharacterSet bracketed_set() {
    CharacterSet set;
    set.is_negated = take(U"^");
    do {
      if (take_named_set(set)) {
        if (is_at(U"-") && !is_at(U"-]")) refuse("a range that starts with a set");
        continue;
      }
      const char32_t first = bracketed_literal();
      const bool is_range = !is_at(U"-]") && take(U"-");
      const char32_t last = is_range ? bracketed_literal() : first;
      if (last < first) refuse("a range that runs backwards");
      set.ranges.push_back({first, last});
    } while (!take(U"]"));
    return set;
  }

  char32_t bracketed_literal() {
    const std::size_t start = position_;
    if (take(U"[") || take(U"]") || take(U"&&")) refuse_since(start);
    return literal();
  }

  bool take_named_set(CharacterSet& set) {
    if (take(U"\\s")) {
      set.ranges.insert(set.ranges.end(), kWhitespace.begin(), kWhitespace.end());
    } else if (take(U"\\S")) {
      add_all_but_whitespace(set);
    } else if (take(U"\\d")) {
      set.categories |= categories_named("Nd");
    } else if (take(U"\\D")) {
      set.categories |= ~categories_named("Nd");
    } else if (take(U"\\p{")) {
      set.categories |= property();
    } else if (take(U"\\P{")) {
      set.categories |= ~property();
    } else {
      return false;
    }
    return true;
  }

  std::uint32_t property() {
    const std::size_t start = position_ - 3;
    Text name;
    while (!take(U"}")) {
      name += next();
    }
    const std::uint32_t categories = categories_named(to_utf8(name));
    if (categories == 0) refuse_since(start);
    return categories;
  }

  char32_t literal() {
    const std::size_t start = position_;
    if (!take(U"\\")) return next();
    const char32_t code = next();
    const std::size_t control = TextView(U"tnvfr").find(code);
    if (control != TextView::npos) return static_cast<char32_t>('\t' + control);
    if (is_ascii_letter(code) || CodeRange{'0', '9'}.holds(code)) refuse_since(start);
    return code;
  }

  TextView pattern_;
  std::size_t position_ = 0;
  bool ignores_case_ = false;
  std::vector<CharacterSet> sets_;
};

}  // namespace

RegexSyntax parse_regex(TextView pattern) {
  if (pattern.size() > kLongestPattern) {
    fail("the pattern has more than {} characters", kLongestPattern);
  }
  return RegexParser(pattern).parse();
}

RegexSyntax literal_regex(TextView text) {
  Text pattern;
  for (const char32_t code : text) {
    if (is_among(code, U"\\^$.|?*+()[]{}")) pattern += '\\';
    pattern += code;
  }
  return parse_regex(pattern);
}

}  // namespace dojo::tokenizer
