#include "apps/sampling/matcher.h"

#include <algorithm>
#include <ranges>

#include "apps/sampling/candidates.h"
#include "apps/sampling/text/spelling.h"

namespace dojo::sampling {
namespace {

constexpr std::size_t kUsualWeight = std::size_t{4} << 20;
constexpr std::size_t kIndentOfLevel = 4;
constexpr std::size_t kDeepestIndent = 128;

std::size_t hash_of(const State& state) {
  std::size_t hash = std::hash<std::string>()(state.pending);
  const auto mix = [&hash](std::size_t value) { hash = (hash ^ value) * 0x9E3779B97F4A7C15U; };
  mix(state.parent);
  mix(static_cast<std::size_t>(state.phase));
  for (const Candidate& candidate : state.candidates) {
    mix(candidate.rule);
    mix(candidate.count);
    mix(candidate.node);
    mix(candidate.expected);
  }
  return hash;
}

/// The same value in another phase, with the candidates that `update` keeps, as it leaves them.
template <class Update>
State moved_to(Phase phase, const State& state, const Update& update) {
  State moved{.parent = state.parent, .depth = state.depth, .phase = phase};
  for (Candidate candidate : state.candidates) {
    if (update(candidate)) moved.candidates.push_back(candidate);
  }
  return moved;
}

State moved_to(Phase phase, const State& state) {
  return {state.parent, state.depth, phase, "", state.candidates};
}

Phase phase_begun_by(char byte) {
  if (byte == '{') return Phase::kBeforeFirstKey;
  if (byte == '[') return Phase::kBeforeFirstItem;
  if (byte == '"') return Phase::kInString;
  return byte == '-' || is_decimal_digit(byte) ? Phase::kInNumber : Phase::kInWord;
}

bool is_white_space(char byte) { return byte == ' ' || byte == '\n' || byte == '\t'; }

}  // namespace

Matcher::Matcher(std::shared_ptr<const Grammar> grammar)
    : grammar_(std::move(grammar)), steps_(kSteps), most_weight_(kUsualWeight) {}

StateId Matcher::start() { return number_of({.candidates = {{.expected = grammar_->root}}}); }

StateId Matcher::number_of(State state) {
  if (state.candidates.empty()) return kRefused;
  const std::size_t hash = hash_of(state);
  for (auto [known, last] = states_by_hash_.equal_range(hash); known != last; ++known) {
    if (states_[known->second] == state) return known->second;
  }
  const auto id = static_cast<StateId>(states_.size());
  weight_ += 2 * sizeof(State) + state.candidates.size() * sizeof(Candidate);
  states_.push_back(std::move(state));
  states_by_hash_.emplace(hash, id);
  return id;
}

StateId Matcher::forget_all_but(StateId id) {
  std::vector<State> stack;
  for (; id != kRefused; id = stack.back().parent) {
    stack.push_back(std::move(states_[id]));
  }
  *this = Matcher(grammar_);
  for (State& state : std::views::reverse(stack)) {
    state.parent = id;
    id = number_of(std::move(state));
  }
  most_weight_ += 2 * weight_;
  return id;
}

StateId Matcher::work_out_next(StateId from, char byte) {
  const State& state = states_[from];
  switch (state.phase) {
    case Phase::kDone: return kRefused;
    case Phase::kInKey:
    case Phase::kInString: return read_in_quotes(state, byte);
    case Phase::kInWord:
    case Phase::kInNumber: {
      if (!is_white_space(byte) && byte != ',' && byte != ']' && byte != '}') {
        return read_scalar(state, byte);
      }
      const StateId outside = end_value(state);
      return outside == kRefused ? kRefused : work_out_next(outside, byte);
    }
    default:
      return is_white_space(byte) ? read_white_space(state, byte) : read_punctuation(state, byte);
  }
}

/// A gap is one space, or a line break and an indent that suits the depth.
StateId Matcher::read_white_space(const State& state, char byte) {
  const std::size_t longest_indent = std::min(kIndentOfLevel * (state.depth + 1), kDeepestIndent);
  const bool is_indent = state.pending.starts_with('\n') && byte != '\n';
  if (is_indent ? state.pending.size() > longest_indent : !state.pending.empty()) return kRefused;
  State longer = state;
  longer.pending += byte == '\n' ? '\n' : ' ';
  return number_of(std::move(longer));
}

StateId Matcher::read_punctuation(const State& state, char byte) {
  const Grammar& grammar = *grammar_;
  const auto next_item = [&](Candidate& array) { return expect_item(grammar, array); };
  const auto next_key = [&](Candidate& object) { return expect_key(grammar, object); };
  switch (state.phase) {
    case Phase::kBeforeFirstItem:
      if (byte == ']') return end_value(state);
      return begin_value(moved_to(Phase::kBeforeValue, state, next_item), byte);
    case Phase::kBeforeFirstKey:
      if (byte == '}') return end_value(state);
      return byte == '"' ? number_of(moved_to(Phase::kInKey, state, next_key)) : kRefused;
    case Phase::kBeforeKey:
      return byte == '"' ? number_of(moved_to(Phase::kInKey, state)) : kRefused;
    case Phase::kBeforeColon:
      return byte == ':' ? number_of(moved_to(Phase::kBeforeValue, state)) : kRefused;
    case Phase::kAfterValue: {
      const Rule& rule = grammar.rules[state.candidates.front().rule];
      const bool is_array = std::holds_alternative<ArrayRule>(rule);
      if (byte == (is_array ? ']' : '}')) return end_value(state);
      if (byte != ',') return kRefused;
      return number_of(is_array ? moved_to(Phase::kBeforeValue, state, next_item)
                                : moved_to(Phase::kBeforeKey, state, next_key));
    }
    default: return begin_value(state, byte);
  }
}

StateId Matcher::begin_value(const State& state, char byte) {
  if (std::string_view("{[\"-0123456789tfn").find(byte) == std::string_view::npos) return kRefused;
  State value{.depth = state.depth + 1, .phase = phase_begun_by(byte)};
  value.candidates = candidates_begun_by(*grammar_, state.candidates, byte);
  if (value.candidates.empty()) return kRefused;
  if (value.phase == Phase::kInNumber || value.phase == Phase::kInWord) value.pending = byte;
  value.parent = number_of(moved_to(Phase::kBeforeValue, state));
  return number_of(std::move(value));
}

StateId Matcher::read_scalar(const State& state, char byte) {
  // An enum may have thousands of numbers, which need not each be asked about a letter.
  const bool suits_number =
      std::string_view("0123456789.eE+-").find(byte) != std::string_view::npos;
  if (state.phase == Phase::kInNumber && !suits_number) return kRefused;
  const std::string text = state.pending + byte;
  State longer = moved_to(state.phase, state, [&](const Candidate& scalar) {
    return could_begin_with(grammar_->rules[scalar.rule], text);
  });
  longer.pending = text;
  return number_of(std::move(longer));
}

StateId Matcher::read_in_quotes(const State& state, char byte) {
  const Grammar& grammar = *grammar_;
  if (byte == '"' && state.pending.empty()) {
    if (state.phase == Phase::kInString) return end_value(state);
    return number_of(moved_to(Phase::kBeforeColon, state,
                              [&](Candidate& object) { return end_key(grammar, object); }));
  }
  const std::string bytes = state.pending + byte;
  const Spelling spelling = read_spelling(bytes);
  State longer = moved_to(state.phase, state, [&](Candidate& candidate) {
    if (!could_take_one_of(grammar, candidate, spelling.candidates)) return false;
    if (spelling.is_whole) take_character(grammar, candidate, spelling.candidates.front().first);
    return true;
  });
  if (!spelling.is_whole) longer.pending = bytes;
  return number_of(std::move(longer));
}

StateId Matcher::end_value(const State& state) {
  std::vector<RuleId> satisfied;
  for (const Candidate& candidate : state.candidates) {
    if (may_end(*grammar_, candidate, state.pending)) satisfied.push_back(candidate.rule);
  }
  const State& outer = states_[state.parent];
  const Phase phase = outer.parent == kRefused ? Phase::kDone : Phase::kAfterValue;
  return number_of(moved_to(phase, outer, [&](const Candidate& container) {
    return std::ranges::any_of(grammar_->choices[container.expected], [&](RuleId rule) {
      return std::ranges::binary_search(satisfied, rule);
    });
  }));
}

StateId Matcher::end(StateId from) {
  const State& state = states_[from];
  if (state.phase == Phase::kDone) return from;
  const bool is_scalar = state.phase == Phase::kInNumber || state.phase == Phase::kInWord;
  return is_scalar && state.depth == 1 ? end_value(state) : kRefused;
}

bool Matcher::is_within_utf8(StateId id) const {
  const std::string& pending = states_[id].pending;
  return !pending.empty() && static_cast<unsigned char>(pending.front()) >= 0x80;
}

std::optional<std::size_t> Matcher::room_for_any_text(StateId id) const {
  const State& state = states_[id];
  const bool is_in_quotes = state.phase == Phase::kInString || state.phase == Phase::kInKey;
  if (!is_in_quotes || !state.pending.empty()) return std::nullopt;
  return room_for_any_characters(*grammar_, state.candidates);
}

}  // namespace dojo::sampling
