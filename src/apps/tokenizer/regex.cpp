#include "apps/tokenizer/regex.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "support/error.h"

namespace dojo::tokenizer {
namespace {

constexpr std::size_t kMostClasses = 256;
constexpr std::size_t kMostInstructions = 4096;
constexpr std::size_t kMostStates = 4096;
constexpr std::size_t kMostCompilingSteps = 4'000'000;

/// The sets that a class of characters belongs to.
using Membership = std::bitset<kMostCharacterSets>;

void expect_simple(bool is_simple) {
  if (!is_simple) fail("the pattern is too complex");
}

std::vector<char32_t> interval_starts(const std::vector<CharacterSet>& sets) {
  std::set<char32_t> starts{0};
  for (const CharacterSet& set : sets) {
    for (const CodeRange& range : set.ranges) {
      starts.insert({range.first, range.last + 1});
    }
  }
  return {starts.begin(), starts.end()};
}

/// What a character would belong to, for each category that it might have.
std::array<Membership, kCategoryCount> memberships(const std::vector<CharacterSet>& sets,
                                                   char32_t code) {
  std::array<Membership, kCategoryCount> result;
  for (std::size_t index = 0; index < sets.size(); ++index) {
    const CharacterSet& set = sets[index];
    const bool is_listed =
        std::ranges::any_of(set.ranges, [&](CodeRange range) { return range.holds(code); });
    for (int category = 0; category < kCategoryCount; ++category) {
      const bool is_named = (set.categories >> category & 1) != 0;
      result[category][index] = (is_listed || is_named) != set.is_negated;
    }
  }
  return result;
}

/// Thompson's NFA, whose forks prefer their first branch.
class Nfa {
 public:
  /// Places in the NFA, the most preferred first.
  using Threads = std::vector<std::size_t>;

  explicit Nfa(const RegexNode& root) : start_(compile(root, add({Operation::kAccept}))) {}

  Threads start() const { return {start_}; }

  /// The threads after a character, and whether a match ends before it. Such a match cuts off the
  /// threads that are less preferred.
  std::pair<Threads, bool> advance(const Threads& threads, const Membership& character) {
    Threads after;
    Threads stack(threads.rbegin(), threads.rend());
    std::bitset<kMostInstructions> seen;
    while (!stack.empty()) {
      expect_simple(++steps_ <= kMostCompilingSteps);
      const std::size_t place = stack.back();
      stack.pop_back();
      if (seen[place]) continue;
      seen[place] = true;
      const auto& [operation, next, operand] = instructions_[place];
      switch (operation) {
        case Operation::kAccept: return {after, true};
        case Operation::kFork: stack.insert(stack.end(), {operand, next}); break;
        case Operation::kRead:
          if (character[operand]) after.push_back(next);
          break;
        case Operation::kRequire:
        case Operation::kForbid:
          if (character[operand] == (operation == Operation::kRequire)) stack.push_back(next);
          break;
      }
    }
    return {after, false};
  }

 private:
  enum class Operation { kAccept, kFork, kRead, kRequire, kForbid };

  struct Instruction {
    Operation operation;
    std::size_t next = 0;
    /// A fork's second branch, or else a set.
    std::size_t operand = 0;
  };

  std::size_t add(Instruction instruction) {
    expect_simple(instructions_.size() < kMostInstructions);
    instructions_.push_back(instruction);
    return instructions_.size() - 1;
  }

  /// Returns the start of instructions that match `node` and go on to `next`.
  std::size_t compile(const RegexNode& node, std::size_t next) {
    expect_simple(++steps_ <= kMostCompilingSteps);
    switch (node.kind) {
      case RegexNode::Kind::kCharacter: return add({Operation::kRead, next, node.set});
      case RegexNode::Kind::kLookahead:
        return add({node.is_negative ? Operation::kForbid : Operation::kRequire, next, node.set});
      case RegexNode::Kind::kSequence:
        for (std::size_t index = node.parts.size(); index-- > 0;) {
          next = compile(node.parts[index], next);
        }
        return next;
      case RegexNode::Kind::kChoice: return compile_choice(node.parts, next);
      case RegexNode::Kind::kRepeat: return compile_repeat(node, next);
    }
    internal_error("an unknown kind of pattern");
  }

  std::size_t compile_choice(const std::vector<RegexNode>& parts, std::size_t next) {
    std::size_t start = compile(parts.back(), next);
    for (std::size_t index = parts.size() - 1; index-- > 0;) {
      start = add({Operation::kFork, compile(parts[index], next), start});
    }
    return start;
  }

  std::size_t compile_repeat(const RegexNode& node, std::size_t next) {
    const RegexNode& part = node.parts.front();
    std::size_t start = next;
    if (!node.most) {
      start = add({Operation::kFork, 0, next});
      const std::size_t body = compile(part, start);
      instructions_[start].next = body;
    }
    for (int count = node.least; count < node.most.value_or(0); ++count) {
      start = add({Operation::kFork, compile(part, start), next});
    }
    for (int count = 0; count < node.least; ++count) {
      start = compile(part, start);
    }
    return start;
  }

  std::vector<Instruction> instructions_;
  std::size_t steps_ = 0;
  std::size_t start_;
};

std::vector<std::uint16_t> subset_construction(Nfa nfa, const std::vector<Membership>& classes) {
  std::vector<Nfa::Threads> states{Nfa::Threads{}, nfa.start()};
  std::map<Nfa::Threads, std::size_t> numbers{{states[0], Regex::kDeadState},
                                              {states[1], Regex::kStartState}};
  std::vector<std::uint16_t> transitions;
  for (std::size_t state = 0; state < states.size(); ++state) {
    for (const Membership& character : classes) {
      const auto [threads, matches] = nfa.advance(states[state], character);
      const auto [entry, is_new] = numbers.try_emplace(threads, states.size());
      if (is_new) states.push_back(threads);
      expect_simple(states.size() <= kMostStates);
      transitions.push_back(static_cast<std::uint16_t>(2 * entry->second + (matches ? 1 : 0)));
    }
  }
  return transitions;
}

}  // namespace

Regex::Regex(const RegexSyntax& syntax) : interval_starts_(interval_starts(syntax.sets)) {
  // The end of the text is in no set.
  std::vector<Membership> classes(1);
  std::unordered_map<Membership, std::size_t> numbers{{classes[0], kEndClass}};
  for (const char32_t start : interval_starts_) {
    auto place = classes_.emplace_back().begin();
    for (const Membership& membership : memberships(syntax.sets, start)) {
      const auto [entry, is_new] = numbers.try_emplace(membership, classes.size());
      if (is_new) classes.push_back(membership);
      expect_simple(classes.size() <= kMostClasses);
      *place++ = static_cast<std::uint8_t>(entry->second);
    }
  }
  for (char32_t code = 0; code < 0x80; ++code) {
    ascii_classes_.push_back(static_cast<std::uint8_t>(class_of(code)));
  }
  class_count_ = classes.size();
  transitions_ = subset_construction(Nfa(syntax.root), classes);
}

unsigned Regex::class_of(char32_t code) const {
  if (code < ascii_classes_.size()) return ascii_classes_[code];
  const auto after = std::ranges::upper_bound(interval_starts_, code);
  return classes_[after - interval_starts_.begin() - 1][category_of(code)];
}

Regex::Match Regex::match(TextView text) const {
  Match match;
  for (unsigned state = kStartState; state != kDeadState; ++match.characters_read) {
    const std::size_t index = match.characters_read;
    const unsigned character = index < text.size() ? class_of(code_of(text[index])) : kEndClass;
    const unsigned transition = transitions_[state * class_count_ + character];
    if (transition % 2 == 1) match.length = index;
    state = transition / 2;
  }
  return match;
}

}  // namespace dojo::tokenizer
