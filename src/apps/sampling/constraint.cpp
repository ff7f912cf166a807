#include "apps/sampling/constraint.h"

#include "apps/sampling/schema/compile.h"
#include "apps/sampling/schema/read.h"
#include "support/error.h"

namespace dojo::sampling {
namespace {

constexpr std::size_t kMostMasks = 64;

}  // namespace

Schema Schema::parse(std::string_view json_text, const std::string& name) {
  try {
    Budget budget;
    const Document document = read_schema(json_text, budget);
    return Schema(std::make_shared<const Grammar>(compile_schema(document, budget)));
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
}

Constraint::Constraint(Schema schema, std::shared_ptr<const Vocabulary> vocabulary)
    : vocabulary_(std::move(vocabulary)),
      matcher_(std::move(schema.grammar_)),
      state_(matcher_.start()) {}

bool Constraint::may_end_token_at(StateId state) const {
  return vocabulary_->has_all_continuation_bytes() || !matcher_.is_within_utf8(state);
}

StateId Constraint::state_after(Token token) const {
  if (token < 0 || static_cast<std::size_t>(token) >= vocabulary_->size()) return kRefused;
  if (vocabulary_->is_end(token)) return matcher_.end(state_);
  const std::string& bytes = vocabulary_->bytes_of(token);
  if (bytes.empty()) return kRefused;

  StateId state = state_;
  for (const char byte : bytes) {
    state = matcher_.next(state, byte);
    if (state == kRefused) return kRefused;
  }
  return may_end_token_at(state) ? state : kRefused;
}

bool Constraint::allows(Token token) const { return state_after(token) != kRefused; }

void Constraint::add_allowed(const TokenTrie& trie, TokenMask& mask) const {
  std::vector<StateId> state_at_depth(trie.longest + 1, state_);
  for (std::size_t position = 0; position < trie.nodes.size();) {
    const TokenTrie::Node& node = trie.nodes[position];
    const StateId state = matcher_.next(state_at_depth[node.depth], node.byte);
    if (state == kRefused) {
      position = node.after;
      continue;
    }
    state_at_depth[node.depth + 1] = state;
    ++position;
    if (!may_end_token_at(state)) continue;
    for (std::size_t ending = node.first_token; ending < node.end_token; ++ending) {
      add_to_mask(mask, trie.tokens[ending]);
    }
  }
}

const TokenMask& Constraint::allowed() const {
  if (const auto known = masks_.find(state_); known != masks_.end()) return known->second;

  TokenMask mask((vocabulary_->size() + kTokensInWord - 1) / kTokensInWord);
  if (const std::optional<std::size_t> room = matcher_.room_for_any_text(state_)) {
    mask = vocabulary_->plain_tokens_up_to(*room);
  } else {
    add_allowed(vocabulary_->plain_trie(), mask);
  }
  add_allowed(vocabulary_->other_trie(), mask);
  if (is_complete()) {
    for (const Token token : vocabulary_->end_tokens()) {
      add_to_mask(mask, token);
    }
  }
  if (masks_.size() == kMostMasks) masks_.clear();
  return masks_[state_] = std::move(mask);
}

void Constraint::advance(Token token) {
  const StateId state = state_after(token);
  if (state == kRefused) fail("the schema does not allow token {} here", token);
  state_ = state;
  if (matcher_.is_crowded()) {
    state_ = matcher_.forget_all_but(state_);
    masks_.clear();
  }
}

bool Constraint::is_complete() const { return matcher_.end(state_) != kRefused; }

bool Constraint::is_finished() const {
  if (!is_complete()) return false;
  // Only a number can go on when it is complete.
  for (char byte = ' '; byte <= '~'; ++byte) {
    if (matcher_.next(state_, byte) != kRefused) return false;
  }
  return true;
}

}  // namespace dojo::sampling
